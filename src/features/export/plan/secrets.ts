import { isUtf8 } from 'node:buffer';
import { LIVE_VALUE } from '../../../objects/secrets/values.js';
import { dig, type JsonMap } from '../../../util/json.js';
import { END } from './actions.js';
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

  get helper(): string | undefined {
    if (!this.used) return undefined;
    return `{{/*
One value of a Secret, in base64: from .Values.secrets, .Values.secretsBase64, or else the live Secret.
Takes a list of the root context, the Secret's name (or NAMESPACE/NAME), the key, and the live name if that is another.

Without a cluster, as under "helm template", it gives a text that is not base64. The API server refuses to store that,
so applying such a render cannot overwrite the live Secret.
*/}}
{{- define "${this.chart}.secretValue" -}}
{{- $root := index . 0 -}}
{{- $id := index . 1 -}}
{{- $key := index . 2 -}}
{{- $text := index (index ($root.Values.secrets | default dict) $id | default dict) $key -}}
{{- $base64 := index (index ($root.Values.secretsBase64 | default dict) $id | default dict) $key -}}
{{- if kindIs "float64" $text -}}
  {{- fail (printf "secrets.%s.%s was read as a number: put it in quotes" $id $key) -}}
{{- else if not (kindIs "invalid" $text) -}}
  {{- $text | toString | b64enc | quote -}}
{{- else if not (kindIs "invalid" $base64) -}}
  {{- $base64 | quote -}}
{{- else -}}
  {{- $namespace := ternary (dir $id) $root.Release.Namespace (contains "/" $id) -}}
  {{- $name := gt (len .) 3 | ternary (last .) (base $id) -}}
  {{- $live := (lookup "v1" "Secret" $namespace $name).data | default dict -}}
  {{- if hasKey $live $key -}}
    {{- get $live $key | quote -}}
  {{- else if not (lookup "v1" "Secret" $namespace "") -}}
    {{- /* A cluster answers this with a list, even an empty one. */ -}}
    {{- quote "${LIVE_VALUE}" -}}
  {{- else -}}
    {{- $path := printf "secrets.%s.%s" (replace "." "\\\\." $id) (replace "." "\\\\." $key) -}}
    {{- fail (printf "no value for key %s of Secret %s/%s: pass --set-string '%s=VALUE', or create the Secret" $key $namespace $name $path) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
`;
  }
}
