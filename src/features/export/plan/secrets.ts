import { isUtf8 } from 'node:buffer';
import { GIVEN } from '../../../objects/marks.js';
import { dig, type JsonMap } from '../../../util/json.js';
import { END } from './actions.js';
import { secretHelpers } from './secret-helpers.js';
import { Expression, Lines, linesKey, quoted } from './template.js';
import { type Each, keysOf, type Values } from './values.js';

/** A chart's Secret values: where they come from at install time, and their entries in the values files. */
export class SecretValues {
  /** By the Secret's id, its `data` in each environment. */
  private readonly data = new Map<string, Each<JsonMap>>();

  constructor(
    private readonly chart: string,
    private readonly values: Values,
  ) {}

  get used(): boolean {
    return this.data.size > 0;
  }

  /**
   * The `data` of a template. `id` is the Secret's name, after `NAMESPACE/` when that is not the release's. `liveName` is
   * the action that gives the name where that is another.
   */
  template(id: string, each: Each<JsonMap>, home: string[], liveName: string | undefined): JsonMap {
    this.data.set(id, each);
    const entries = keysOf(each).flatMap((key): [string, unknown][] => {
      const words = ['$', quoted(id), quoted(key), ...(liveName ? [liveName] : [])];
      const entry: [string, unknown] = [
        key,
        new Expression(`include "${this.chart}.secretValue" (list ${words.join(' ')})`),
      ];
      const has = each.map((data) => (data ? Object.hasOwn(data, key) : undefined));
      if (!has.includes(false)) return [entry];
      const enabled = this.values.put(has, [...home, 'keys', key]);
      return [[linesKey(`if ${key}`), new Lines(`{{- if ${enabled} }}`)], entry, [linesKey(`end ${key}`), END]];
    });
    return Object.fromEntries(entries);
  }

  /** Every key, with the live values of this environment if one is given. */
  entries(environment?: number): JsonMap {
    const [text, binary]: [JsonMap, JsonMap] = [{}, {}];
    for (const [id, each] of this.data) {
      const data = environment === undefined ? undefined : each[environment];
      if (environment !== undefined && !data) continue;
      const bytes = (key: string) => Buffer.from(String(dig(data, key) ?? ''), 'base64');
      const keys = data ? Object.keys(data) : keysOf(each);
      const raw = keys.filter((key) => !isUtf8(bytes(key)));
      text[id] = Object.fromEntries(
        keys.filter((key) => !raw.includes(key)).map((key) => [key, data ? bytes(key).toString() : null]),
      );
      if (raw.length > 0) binary[id] = Object.fromEntries(raw.map((key) => [key, bytes(key).toString('base64')]));
    }
    return { secrets: text, secretsBase64: binary };
  }

  /** The line of a Secret's annotations that records which values it was given. */
  annotation(id: string, each: Each<JsonMap>, liveName: string | undefined): Lines {
    const words = ['$', quoted(id), `(list ${keysOf(each).map(quoted).join(' ')})`, ...(liveName ? [liveName] : [])];
    return new Lines(
      `{{- with include "${this.chart}.givenDigests" (list ${words.join(' ')}) }}`,
      `${GIVEN}: {{ quote . }}`,
      '{{- end }}',
    );
  }

  get helpers(): string[] {
    return this.used ? secretHelpers(this.chart) : [];
  }
}
