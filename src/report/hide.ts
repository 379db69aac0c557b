/** Every report passes here before it is printed, saved or returned, so that no view can leak. */

import type { FieldPath } from '../objects/secrets/passwords.js';
import { type Cover, HIDDEN, type Secrecy } from '../objects/secrets/secrecy.js';
import type { Failure } from '../util/errors.js';
import { asText, dig, isMap, type JsonMap, mapValues } from '../util/json.js';

/** Stands for a password that the live field lacks, so that a change still shows. */
const HIDDEN_NEW = '(hidden, new)';

/** These name things, or are documents for Helm or kubectl that must stay whole. None holds a secret. */
const WHOLE =
  /^(?:apiVersion|kind|namespace|name|state|code|severity|type|uid|file|path|cluster|release|digests|values|items)$/;

export function hideInReport<R>(report: R, secrecy: Secrecy): R {
  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') return secrecy.hideInMessage(value);
    if (Array.isArray(value)) return value.map(visit);
    if (!isMap(value)) return value;
    const sides = hideSides(value, secrecy);
    const hidden = mapValues(value, (inner, key) => {
      if (Object.hasOwn(sides, key)) return sides[key];
      return WHOLE.test(key) ? inner : key === 'content' ? secrecy.hide(inner) : visit(inner);
    });
    // A scan may hold 100,000 objects, and a copy of each would double its memory.
    return Object.keys(value).every((key) => isUntouched(value[key], hidden[key])) ? value : hidden;
  };
  return visit(report) as R;
}

function isUntouched(before: unknown, after: unknown): boolean {
  return Array.isArray(before) ? before.every((item, index) => item === dig(after, index)) : before === after;
}

/** The two sides of a field's change. */
function hideSides({ path, live, rendered }: JsonMap, secrecy: Secrecy): JsonMap {
  const field = asText(path);
  if (field === undefined) return {};
  const old = new Set<string>();
  const hide = (value: unknown, cover: Cover) => {
    const [holder, ...keys] = inItsPlace(field, value);
    return dig(secrecy.hide(holder, cover), ...keys);
  };
  return {
    live: hide(live, (secret) => old.add(secret) && HIDDEN),
    rendered: hide(rendered, (secret) => (live === undefined || old.has(secret) ? HIDDEN : HIDDEN_NEW)),
  };
}

/** The value under the name that the end of its path gives it, and the keys that lead to it there. */
export function inItsPlace(path: string, value: unknown): [JsonMap, ...FieldPath] {
  const name = /\[name=([^\]]*)\]\.value$/.exec(path)?.[1];
  if (name !== undefined) return [{ name, value }, 'value'];
  const [, parent = '', plain, quoted] = /(?:([\w-]+)\.?)??(?:(?<![\w-])([\w-]+)|\["(.*)"\])$/.exec(path) ?? [];
  const key = plain ?? quoted ?? '';
  return [{ [parent]: { [key]: value } }, parent, key];
}

/** A library's caller logs the error itself, so it is changed in place. */
export function hideInFailure(failure: Failure, secrecy: Secrecy): Failure {
  const hide = (text: string | undefined) => text && secrecy.hideInMessage(text);
  // Only a terminal needs them, and the message says the same.
  delete failure.blocks;
  return Object.assign(failure, {
    stack: hide(failure.stack),
    message: hide(failure.message),
    remedy: hide(failure.remedy),
  });
}
