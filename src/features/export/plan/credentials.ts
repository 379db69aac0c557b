/** Finds passwords outside Secrets. The chart has to hold them as they are, so the user must know before committing it. */

import { unique } from '../../../model/collections.js';
import { asText, isMap, type JsonMap } from '../../../model/json.js';
import { isCrd } from '../../../model/kubernetes.js';
import type { ObjectRef } from '../../../model/refs.js';

/** The name ends in the word, so `PASSWORD_FILE`, `TOKEN_TTL` and `secretName` do not count. */
const NAME =
  '(?:passw(?:or)?d|(?<!by|com|proxy_)pass(?:phrase)?|pwd|secret|token|(?:api|access|secret|private|license)[-_.]?key)';
const IS_CREDENTIAL = new RegExp(`${NAME}$`, 'i');
const ASSIGNMENT = new RegExp(String.raw`${NAME}["']?[ \t]*[=:][ \t]*["']?([^\s"',;&]+)`, 'gi');
const IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
/** A switch, a path, or a reference to a variable. */
const NO_SECRET = /^(?:true|false|yes|no|on|off|null|[01]|[|>]-?)$|^[/${%<]/i;

/** The names of the variables, keys and fields that seem to hold one. */
export function credentialsIn(ref: ObjectRef, manifest: JsonMap, secrets: string[]): string[] {
  const holds = (name: string, text: string) => {
    const inside = [ASSIGNMENT, IN_URL].flatMap((pattern) =>
      [...text.matchAll(pattern)].map(([, value = '']) => value),
    );
    const suspects = [...(IS_CREDENTIAL.test(name) ? [text] : []), ...inside];
    return (
      suspects.some((value) => value !== '' && !NO_SECRET.test(value)) ||
      secrets.some((secret) => text.includes(secret))
    );
  };
  const search = (value: unknown, name: string): string[] => {
    if (typeof value === 'string') return holds(name, value) ? [name] : [];
    // A flag and its value may be two arguments.
    const flagBefore = (list: unknown[], index: number) => /^--[\w.-]+$/.exec(asText(list[index - 1]) ?? '')?.[0];
    if (Array.isArray(value)) return value.flatMap((item, index) => search(item, flagBefore(value, index) ?? name));
    if (!isMap(value)) return [];
    return Object.entries(value).flatMap(([key, inner]) =>
      search(inner, (key === 'value' && asText(value.name)) || key),
    );
  };
  return isCrd(ref) ? [] : unique(search(manifest, ''));
}
