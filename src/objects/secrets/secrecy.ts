/** What a run knows to be secret. All that it prints or exports goes through here. */

import { append } from '../../util/collections.js';
import { asMap, asText, isMap, type JsonMap, mapValues } from '../../util/json.js';
import { isSecret } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { apart, isCredentialName, passwordsInText, type Span } from './password-text.js';
import { type FieldPath, passwordsAt, passwordsIn } from './passwords.js';
import { SHORTEST_SECRET, secretValues } from './values.js';

export const HIDDEN = '(hidden)';

/** What a Secret holds beside its passwords, and many other objects hold too. */
const PUBLIC_KEY =
  /(?:^|[-_.])(?:user|login|database|db|host|port|namespace|type|region|bucket|server|endpoint|address|email|env|environment|mode|level|domain|crt)$|name$/i;
/** Such a value is as often a word of a sentence, or the name of a program. */
const WORD = /^(?:[a-z]{1,15}|\d{1,15})$/i;
/** These say which object or image is meant. */
const IDENTITY = /^(?:apiVersion|kind|name|namespace|image|repository)$/;

/** Gives the text that stands for a secret one. */
export type Cover = (secret: string) => string;

export class Secrecy {
  /** By their first characters, so that a text is read once however many there are. */
  private readonly known = new Map<string, string[]>();
  private readonly names = new Set<string>();
  private readonly inNames = new Map<string, boolean>();

  /** Remembers a Secret's values, or the passwords of another object. */
  learn(ref: ObjectRef, object: JsonMap): void {
    this.learnName(ref);
    if (!isSecret(ref)) for (const { value } of passwordsIn(ref, object)) this.add(value);
    else if (object.type !== 'helm.sh/release.v1')
      for (const [key, bytes] of secretValues(object)) {
        const text = bytes.toString().trim();
        for (const { value } of passwordsInText(text)) this.add(value);
        if (isCredentialName(key) || !(PUBLIC_KEY.test(key) || WORD.test(text))) this.add(text, bytes);
      }
  }

  /** A password that is part of a name is shown in each report. To hide it there would give it away, and break remedies. */
  learnName({ name, namespace }: Pick<ObjectRef, 'name' | 'namespace'>): void {
    this.names.add(name).add(namespace);
    this.inNames.clear();
  }

  /** Whether a text holds a value that was learnt. */
  reveals(text: string): boolean {
    return this.knownIn(text).length > 0;
  }

  /** A message, of ours or of another program. A secret that is a plain word counts only in quotes there. */
  hideInMessage(text: string): string {
    const isQuoted = ({ start, value }: Span) =>
      /["']/.test(text[start - 1] ?? '') && /["'\\]/.test(text[start + value.length] ?? '');
    const known = this.knownIn(text).filter((span) => !WORD.test(span.value) || isQuoted(span));
    return covered(text, apart([...known, ...passwordsInText(text)]), () => HIDDEN);
  }

  /** An object, or any part of one or of a chart's values, with `cover` in the place of each secret. */
  hide<T>(value: T, cover: Cover = () => HIDDEN): T {
    return this.rewrite(value, (text, spans) => covered(text, spans, cover), { numbersToo: true });
  }

  /** The same structure, with each text that holds a secret changed. With `wordsAlone`, a plain word counts only as a whole text. */
  rewrite<T>(
    root: T,
    change: (text: string, spans: Span[], path: FieldPath) => string,
    { wordsAlone = false, numbersToo = false } = {},
  ): T {
    const visit = (value: unknown, path: FieldPath, parent: unknown): unknown => {
      if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index], value));
      if (isMap(value)) return mapValues(value, (inner, key) => visit(inner, [...path, key], value));
      const text = asText(value) ?? (numbersToo ? unquotedNumber(value, path) : undefined);
      if (text === undefined || isIdentity(text, path)) return value;
      const known = this.knownIn(text).filter((span) => !wordsAlone || !WORD.test(span.value) || span.value === text);
      const spans = apart([...passwordsAt(text, path, parent), ...known]);
      return spans.length > 0 ? change(text, spans, path) : value;
    };
    return visit(root, [], undefined) as T;
  }

  private add(text: string, bytes: Buffer = Buffer.from(text)): void {
    if (text.length < SHORTEST_SECRET) return;
    const inJson = JSON.stringify(text).slice(1, -1);
    const inGo = inJson.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
    const inUrl = /^[ -~]*$/.test(text) ? encodeURIComponent(text) : text;
    for (const form of [text, inJson, inGo, inUrl, bytes.toString('base64'), Buffer.from(text).toString('base64')]) {
      const start = form.slice(0, SHORTEST_SECRET);
      if (!this.known.get(start)?.includes(form)) append(this.known, start, form);
    }
  }

  private knownIn(text: string): Span[] {
    const spans: Span[] = [];
    for (let start = 0; this.known.size > 0 && start + SHORTEST_SECRET <= text.length; start++)
      for (const value of this.known.get(text.slice(start, start + SHORTEST_SECRET)) ?? []) {
        if (!text.startsWith(value, start) || this.isInName(value)) continue;
        const beside = (text[start - 1] ?? '') + (text[start + value.length] ?? '');
        if (!WORD.test(value) || !/[a-z\d]/i.test(beside)) spans.push({ start, value, label: '' });
      }
    return spans;
  }

  private isInName(value: string): boolean {
    const found = this.inNames.get(value) ?? [...this.names].some((name) => name.includes(value));
    this.inNames.set(value, found);
    return found;
  }
}

/** A template may have left a password of digits without quotes, where a variable, an argument or a key takes a text. */
function unquotedNumber(value: unknown, path: FieldPath): string | undefined {
  const takesText = path.at(-1) === 'value' || ['args', 'command', 'data'].includes(String(path.at(-2)));
  return takesText && (typeof value === 'number' || typeof value === 'bigint') ? String(value) : undefined;
}

function isIdentity(text: string, path: FieldPath): boolean {
  return IDENTITY.test(String(path.at(-1))) && path.at(-2) !== 'data' && !text.includes('://');
}

export function covered(text: string, spans: Span[], cover: (secret: string, index: number) => string): string {
  const ends = [0, ...spans.map(({ start, value }) => start + value.length)];
  const parts = spans.map(({ start, value }, index) => text.slice(ends[index], start) + cover(value, index));
  return parts.join('') + text.slice(ends.at(-1));
}

/** Who an object says that it is. An item of a list says no kind, so that may be given. */
export function identityOf(object: JsonMap, kind = object.kind, apiVersion = object.apiVersion): ObjectRef {
  const { name, namespace } = asMap(object.metadata);
  const text = (value: unknown) => asText(value) ?? '';
  return { apiVersion: text(apiVersion), kind: text(kind), namespace: text(namespace), name: text(name) };
}
