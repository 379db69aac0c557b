/** The passwords that stand in an object which is no Secret. Refusals, reports and exported charts all go by this. */

import { asText, isMap, type JsonMap } from './json.js';
import { isCrd, isSecret } from './kubernetes.js';
import { passwordsUnder } from './password-text.js';
import type { ObjectRef } from './refs.js';

export type FieldPath = (string | number)[];

export interface Password {
  /** The same in each version of the object, and fit for a message: `the variable DB_PASSWORD of container "app"`. */
  place: string;
  value: string;
}

export interface LocatedPassword extends Password {
  /** The text that holds it, and where it starts there. */
  path: FieldPath;
  start: number;
}

/** These hold names, or a copy of the object. */
const SKIPPED =
  /^(?:status|managedFields|labels|matchLabels|selector|nodeSelector|openAPIV3Schema|.*\/last-applied-configuration)$/;

interface Position {
  path: FieldPath;
  /** The path with names in the place of numbers, since a list may be reordered. */
  field: string;
  container?: string;
}

export function passwordsIn(ref: ObjectRef, object: JsonMap): Password[] {
  return locatePasswords(ref, object).map(({ place, value }) => ({ place, value }));
}

export function locatePasswords(ref: ObjectRef, object: JsonMap): LocatedPassword[] {
  if (isSecret(ref) || isCrd(ref)) return [];
  const seen = new Map<string, number>();
  return search(object, { path: [], field: '' }, undefined).map((found) => {
    const nth = (seen.get(found.place) ?? 0) + 1;
    seen.set(found.place, nth);
    return nth === 1 ? found : { ...found, place: `${found.place} (number ${nth})` };
  });
}

function search(value: unknown, at: Position, parent: unknown): LocatedPassword[] {
  if (typeof value === 'string') return inText(value, at, parent);
  if (Array.isArray(value))
    return value.flatMap((item, index) => {
      const name = isMap(item) ? asText(item.name) : undefined;
      const container = /containers$/i.test(at.field) ? name : at.container;
      return search(item, { path: [...at.path, index], field: `${at.field}[${name ?? ''}]`, container }, value);
    });
  return Object.entries(isMap(value) ? value : {})
    .filter(([key]) => !SKIPPED.test(key) || at.field === 'data')
    .flatMap(([key, inner]) =>
      search(inner, { ...at, path: [...at.path, key], field: at.field ? `${at.field}.${key}` : key }, value),
    );
}

function inText(text: string, { path, field, container }: Position, parent: unknown): LocatedPassword[] {
  const key = path.at(-1) ?? '';
  const of = container === undefined ? `in ${field.replace(/(?:\.value|\[\])$/, '')}` : `of container "${container}"`;
  const found = (name: string, where: string, isField = false, from = 0) =>
    passwordsUnder(name, text.slice(from), isField).map(({ start, value, label }) => ({
      place: label === '' ? where : `${label} in ${where}`,
      value,
      path,
      start: from + start,
    }));

  if (typeof key === 'number') {
    // A flag and its value may be two arguments, or one: both have the same place.
    const before = Array.isArray(parent) ? asText(parent[key - 1]) : undefined;
    const flag = text.startsWith('-') ? undefined : /^--?[\w.-]+$/.exec(before ?? '')?.[0];
    const [prefix = '', own] = /^(--?[\w.-]+)=/.exec(text) ?? [];
    const name = own ?? flag ?? '';
    const owner = /\.(?:args|command)\[\]$/.test(field) && !field.includes('.exec.') ? of : `in ${field.slice(0, -2)}`;
    const where = /^-*\w$|^$/.test(name) ? `an argument ${owner}` : `the argument ${name} ${owner}`;
    return found(name, where, false, prefix.length);
  }
  const variable = key === 'value' && isMap(parent) ? asText(parent.name) : undefined;
  if (variable) return found(variable, `the ${path.at(-3) === 'env' ? 'variable' : 'value'} ${variable} ${of}`);
  if (path.length === 2 && path[0] === 'data') return found(key, `the key ${key}`);
  if (path.at(-2) === 'annotations') return found(key, `the annotation ${key}`, true);
  return found(key, `the field ${field}`, !/^[A-Z\d_]+$/.test(key));
}
