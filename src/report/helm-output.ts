/** Helm prints a release with its Secrets, its hooks and its values. This hides what is secret in each of its formats. */

import { isSecret } from '../objects/kubernetes.js';
import { tryParseYaml } from '../objects/manifests/head.js';
import { isPassword } from '../objects/secrets/password-text.js';
import { HIDDEN, identityOf, type Secrecy } from '../objects/secrets/secrecy.js';
import { secretValues } from '../objects/secrets/values.js';
import { asList, asMap, isMap, type JsonMap, mapValues, toJson, tryParseJson } from '../util/json.js';
import { withSecretHidden } from './plan.js';
import { asYaml } from './yaml.js';

const SECTION = /^((?:USER-SUPPLIED VALUES|COMPUTED VALUES|HOOKS|MANIFEST|NOTES):\n)/m;
const SEPARATOR = /^(---[ \t]*\r?\n)/m;
/** A shorter value is part of some Secret by chance. */
const SHORTEST_PART = 4;

export function hideInHelmOutput(text: string, format: string | undefined, secrecy: Secrecy): string {
  const printed = new PrintedRelease(secrecy);
  // A download may have printed lines before the release.
  const start = format === 'json' ? text.search(/^\{/m) : format === 'yaml' ? text.search(/^[a-z_]+:/m) : -1;
  const release = start === -1 ? undefined : (format === 'json' ? tryParseJson : tryParseYaml)(text.slice(start));
  if (!isMap(release)) return printed.table(text);
  const hidden = printed.document(release);
  return `${secrecy.hideInMessage(text.slice(0, start))}${format === 'json' ? toJson(hidden) : asYaml(hidden, 'literal')}\n`;
}

class PrintedRelease {
  /** All that its Secrets hold. A chart's value that stands in one is hidden, under any name. */
  private readonly held: string[] = [];

  constructor(private readonly secrecy: Secrecy) {}

  table(text: string): string {
    const parts = text.split(SECTION);
    const under = (title: RegExp, hide: (part: string) => string) => {
      for (const [index, part] of parts.entries())
        if (index % 2 === 0 && title.test(parts[index - 1] ?? '')) parts[index] = hide(part);
    };
    under(/^(?:HOOKS|MANIFEST)/, (part) => this.manifests(part));
    under(/VALUES/, (part) => `${asYaml(this.values(tryParseYaml(part) ?? {}), 'literal')}\n\n`);
    under(/^NOTES/, (part) => this.notes(part));
    under(/^$/, (part) => this.secrecy.hideInMessage(part));
    return parts.join('');
  }

  document(release: JsonMap): JsonMap {
    const manifest = this.manifests(String(release.manifest ?? ''));
    const hooks = asList(release.hooks)
      .map(asMap)
      .map((hook) => ({ ...hook, manifest: this.manifests(String(hook.manifest)) }));
    // A template or a file of the chart may spell a Secret out.
    const withoutData = (files: unknown) =>
      files && asList(files).map((file) => ({ ...asMap(file), data: btoa(HIDDEN) }));
    const { chart, info } = release;
    const replaced: JsonMap = {
      manifest,
      hooks,
      config: this.values(release.config),
      info: mapValues(asMap(info), (value) => (typeof value === 'string' ? this.notes(value) : value)),
      chart: mapValues(asMap(chart), (value, key) =>
        key === 'values' ? this.values(value) : key === 'templates' || key === 'files' ? withoutData(value) : value,
      ),
    };
    return mapValues(release, (value, key) => value && (replaced[key] ?? value));
  }

  /** Each is read before any is printed, since this render may have drawn its own random values. */
  private manifests(text: string): string {
    const documents = text.split(SEPARATOR).map((part) => {
      // Before Helm 3.17 an object that is to be adopted stands there as a comment.
      const isComment = /^# kind: /m.test(part) && !/^[^#\n]/m.test(part);
      const source = isComment ? part.replace(/^#(?: (?:Source:|To be adopted).*| ?)/gm, '') : part;
      return { part, isComment, content: SEPARATOR.test(part) ? undefined : tryParseYaml(source) };
    });
    const itemsOf = (content: JsonMap) => (Array.isArray(content.items) ? content.items.map(asMap) : [content]);
    for (const object of documents.flatMap(({ content }) => (isMap(content) ? itemsOf(content) : []))) {
      this.secrecy.learn(identityOf(object), object);
      if (isSecret(identityOf(object))) this.held.push(...secretValues(object).map(([, bytes]) => bytes.toString()));
    }
    return documents
      .map(({ part, isComment, content }) => {
        if (!isMap(content)) return this.secrecy.hideInMessage(part);
        const items = itemsOf(content).map((object) => this.object(object));
        const hidden = Array.isArray(content.items) ? { ...content, items } : items[0];
        if (toJson(hidden) === toJson(content)) return part.replace(/#.*/g, (comment) => this.notes(comment));
        const yaml = asYaml(hidden, 'literal');
        return `${part.match(/^# (?:Source:|To be adopted).*\n/gm)?.join('') ?? ''}${isComment ? yaml.replace(/^/gm, '# ') : yaml}\n`;
      })
      .join('');
  }

  private object(object: JsonMap): JsonMap {
    if (!isSecret(identityOf(object))) return this.secrecy.hide(object);
    // The chart's own annotations stay, and so a hook is still seen to be one.
    return { ...withSecretHidden(object), metadata: this.secrecy.hide(object.metadata) };
  }

  private values(values: unknown): unknown {
    const visit = (value: unknown, key: string): unknown => {
      if (Array.isArray(value)) return value.map((item) => visit(item, key));
      if (isMap(value)) return mapValues(value, visit);
      if (value === null || value === undefined || typeof value === 'boolean' || value === '') return value;
      const text = String(value);
      const forms = [text, Buffer.from(text, 'base64').toString()].filter(({ length }) => length >= SHORTEST_PART);
      const isHeld = this.held.some((held) => held === text || forms.some((form) => held.includes(form)));
      return isHeld || isPassword(key, text) ? HIDDEN : value;
    };
    return this.secrecy.hide(visit(values, ''));
  }

  private notes(text: string): string {
    return this.secrecy.hide(text);
  }
}
