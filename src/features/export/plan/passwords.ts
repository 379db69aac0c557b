/**
 * A password outside a Secret is treated as a Secret's value is. The chart holds a stand-in, `(password:OBJECT.NAME)`, and
 * fills it from the values or else from the live object. So the render is the live text, and adopting replaces no pod.
 */

import { isCrd, isSecret } from '../../../objects/kubernetes.js';
import type { Span } from '../../../objects/secrets/password-text.js';
import { type FieldPath, holdsNames, nameAt } from '../../../objects/secrets/passwords.js';
import { covered, type Secrecy } from '../../../objects/secrets/secrecy.js';
import { asMap, asText, dig, type JsonMap, mapValues, toJson } from '../../../util/json.js';
import type { ExistingChart } from './existing.js';
import { definesOf, keysUnder } from './existing.js';
import { identifier, namer } from './names.js';
import { passwordHelpers } from './password-helpers.js';
import { patternFor } from './password-pattern.js';
import { Lines, quoted } from './template.js';
import { type Each, fieldOf, isSame, present, type Values } from './values.js';
import type { Aligned, Environment, Variant } from './variants.js';

/** A password, and where the chart finds it in the cluster. */
interface Found {
  value: string;
  apiVersion: string;
  kind: string;
  /** Empty for the release's. */
  namespace: string;
  name: string;
  /** An item of a list stands there by its name, if it has one. */
  path: FieldPath;
  pattern: string;
}

interface SecretText {
  path: FieldPath;
  spans: Span[];
}

const SOURCE_FIELDS = ['apiVersion', 'kind', 'namespace', 'name', 'path', 'pattern'];
const standIn = (id: string) => `(password:${id})`;

export class Passwords {
  /** By `OBJECT.NAME`. */
  private readonly found = new Map<string, Each<Found>>();
  private readonly ids = new Map<Aligned, Each<string[]>>();
  /** Patterns for the lines of YAML that hold the passwords. */
  readonly lines = new Set<string>();
  private readonly objectName;
  /** Of the named templates, which hold a table of these passwords alone. */
  private readonly prefix: string;

  constructor(
    private readonly chart: string,
    private readonly values: Values,
    private readonly environments: Environment[],
    private readonly secrecy: Secrecy,
    existing: ExistingChart,
  ) {
    this.objectName = namer(keysUnder(existing, 'passwords'));
    const prefixes = definesOf(existing).flatMap((name) => /^(.*)\.livePasswords$/.exec(name)?.[1] ?? []);
    this.prefix = namer(prefixes, '.')(chart);
  }

  get used(): boolean {
    return this.found.size > 0;
  }

  /** Puts stand-ins in the place of the object's passwords. `key` is where its values stand. */
  takeFrom(object: Aligned, key: string[]): void {
    if (isSecret(object) || isCrd(object)) return;
    const owner = this.objectName(identifier(key.join('-')));
    const ids: Each<string[]> = object.variants.map((variant) => variant && []);
    object.variants = object.variants.map((variant, index) => {
      if (!variant) return undefined;
      const texts = this.secretTexts(variant.manifest);
      if (texts.length === 0) return variant;
      const nameFor = namer([], '_');
      const manifest = structuredClone(variant.manifest);
      for (const { path, spans } of texts) {
        const holder = dig(manifest, ...path.slice(0, -1)) as JsonMap;
        const text = String(dig(variant.manifest, ...path));
        this.lines.add(linePattern(path, text));
        const { name } = nameAt(text, path, dig(variant.manifest, ...path.slice(0, -1)));
        holder[String(path.at(-1))] = covered(text, spans, (_, nth) => {
          const span = spans[nth] as Span;
          const words = (/^[\w.-]+$/.test(span.label) ? span.label : name).match(/[a-z\d]+/gi) ?? ['password'];
          const id = `${owner}.${nameFor(words.join('_'))}`;
          const each = this.found.get(id) ?? object.variants.map(() => undefined);
          this.found.set(id, each.with(index, sourceOf(variant, this.environments[index], texts, path, span)));
          ids[index]?.push(id);
          return standIn(id);
        });
      }
      return { ...variant, manifest };
    });
    if (present(ids).flat().length > 0) this.ids.set(object, ids);
  }

  has(object: Aligned): boolean {
    return this.ids.has(object);
  }

  /** The action that gives a value as JSON with its passwords, if it has any. */
  filling(value: string, each: Each): string | undefined {
    const ids = [...toJson(each).matchAll(/\(password:([\w.]+)\)/g)].map(([, id = '']) => id);
    return ids.some((id) => this.found.has(id))
      ? `include "${this.prefix}.withPasswords" (list $ ${value})`
      : undefined;
  }

  /** The line of an object's metadata that keeps a render without its passwords from being applied. */
  guard(object: Aligned, key: string[]): Lines {
    const each = this.ids.get(object) ?? [];
    const ids = isSame(each) ? goLiteral(present(each)[0]) : this.values.put(each, [...key, 'passwords']);
    return new Lines(
      `{{- with include "${this.prefix}.unlessPasswordsKnown" (list $ ${ids}) }}`,
      '{{ . }}',
      '{{- end }}',
    );
  }

  /** Every password, with the live values of this environment if one is given. */
  entries(environment?: number): JsonMap {
    const passwords: Record<string, JsonMap> = {};
    for (const [id, each] of this.found) {
      const [owner = '', name = ''] = id.split('.');
      const value = environment === undefined ? null : each[environment]?.value;
      if (value !== undefined) passwords[owner] = { ...asMap(dig(passwords, owner)), [name]: value };
    }
    return { passwords };
  }

  helper(): string | undefined {
    if (!this.used) return undefined;
    const sources = mapValues(Object.fromEntries(this.found), (each, id) => {
      const fields = SOURCE_FIELDS.map((field) => {
        const own = fieldOf(each, field);
        const path = ['livePasswords', ...id.split('.'), field];
        return `${quoted(field)} ${isSame(own) ? goLiteral(present(own)[0]) : this.values.put(own, path)}`;
      });
      return `(dict ${fields.join(' ')})`;
    });
    return passwordHelpers(this.chart, this.prefix, sources);
  }

  private secretTexts(manifest: JsonMap): SecretText[] {
    const texts: SecretText[] = [];
    const note = (text: string, spans: Span[], path: FieldPath) => {
      if (!holdsNames(path)) texts.push({ path, spans });
      return text;
    };
    this.secrecy.rewrite(manifest, note, { wordsAlone: true });
    return texts;
  }
}

/** One word stands on the line of its key. Any other text may be on lines of its own. */
function linePattern(path: FieldPath, text: string): string {
  const key = path.at(-1);
  return typeof key === 'string' && /^[\w.-]+$/.test(key) && /^[!-~]+$/.test(text) ? `${key}.?:` : '.';
}

function sourceOf(
  variant: Variant,
  home: Environment | undefined,
  texts: SecretText[],
  at: FieldPath,
  own: Span,
): Found {
  const { apiVersion, kind, name, namespace, manifest } = variant;
  // Arguments are searched as the lines of one text, so that they may be reordered.
  const path = typeof at.at(-1) === 'number' ? at.slice(0, -1) : at;
  const lines = [dig(manifest, ...path)].flat().map(String);
  const placed = texts
    .filter((text) => toJson(text.path.slice(0, path.length)) === toJson(path))
    .flatMap((text) => {
      const offset = lines
        .slice(0, Number(text.path[path.length] ?? 0))
        .reduce((sum, line) => sum + line.length + 1, 0);
      return text.spans.map((span) => ({ ...span, start: offset + span.start, isOwn: span === own }));
    });
  return {
    value: own.value,
    apiVersion,
    kind,
    name,
    namespace: namespace === home?.namespace ? '' : namespace,
    path: path.map((step, end) => (typeof step === 'number' && uniqueName(manifest, path.slice(0, end), step)) || step),
    pattern: patternFor(lines.join('\n'), placed, placed.find(({ isOwn }) => isOwn) as Span),
  };
}

function uniqueName(manifest: JsonMap, path: FieldPath, index: number): string | undefined {
  const names = (dig(manifest, ...path) as unknown[]).map((item) => asText(dig(item, 'name')));
  return names.filter((name) => name === names[index]).length === 1 ? names[index] : undefined;
}

function goLiteral(value: unknown): string {
  return Array.isArray(value) ? `(list ${value.map(goLiteral).join(' ')})` : toJson(value);
}
