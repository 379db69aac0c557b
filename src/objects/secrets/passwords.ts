/** The passwords that stand in an object which is no Secret. Refusals, reports and exported charts all go by this. */

import { asText, isMap, type JsonMap } from '../../util/json.js';
import { isCrd, isSecret } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { isPasswordFlag, passwordsUnder, type Span } from './password-text.js';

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

export const holdsNames = (path: FieldPath) => path[0] !== 'data' && path.some((key) => SKIPPED.test(String(key)));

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

function inText(text: string, at: Position, parent: unknown): LocatedPassword[] {
  return passwordsAt(text, at.path, parent).map(({ start, value, label }) => {
    const where = placeOf(nameAt(text, at.path, parent), at);
    return { place: label === '' ? where : `${label} in ${where}`, value, path: at.path, start };
  });
}

interface Name {
  role: 'argument' | 'variable' | 'value' | 'key' | 'annotation' | 'field';
  name: string;
  /** Where the value starts, after a flag in the same argument. */
  from: number;
}

/** The name under which a text stands in an object. */
export function nameAt(text: string, path: FieldPath, parent: unknown): Name {
  const key = path.at(-1) ?? '';
  if (typeof key === 'number') {
    // A flag and its value may be two arguments, or one: both have the same name.
    const before = Array.isArray(parent) && !text.startsWith('-') ? asText(parent[key - 1]) : undefined;
    const [prefix = '', own] = /^(--?[\w.-]+)=/.exec(text) ?? [];
    return { role: 'argument', name: own ?? /^--?[\w.-]+$/.exec(before ?? '')?.[0] ?? '', from: prefix.length };
  }
  const variable = key === 'value' && isMap(parent) ? asText(parent.name) : undefined;
  if (variable) return { role: path.at(-3) === 'env' ? 'variable' : 'value', name: variable, from: 0 };
  const role = path.at(-2) === 'data' ? 'key' : path.at(-2) === 'annotations' ? 'annotation' : 'field';
  return { role, name: key, from: 0 };
}

/** The passwords in one text of an object. `parent` is the map or list that holds it. */
export function passwordsAt(text: string, path: FieldPath, parent: unknown): Span[] {
  const { role, name, from } = nameAt(text, path, parent);
  const isField = role === 'annotation' || (role === 'field' && !/^[A-Z\d_]+$/.test(name));
  const meaning = Array.isArray(parent) && isPasswordFlag(name, parent) ? 'password' : name;
  return passwordsUnder(meaning, text.slice(from), isField).map((span) => ({ ...span, start: from + span.start }));
}

function placeOf({ role, name }: Name, { field, container }: Position): string {
  if (role === 'key' || role === 'annotation') return `the ${role} ${name}`;
  if (role === 'field') return `the field ${field}`;
  const isContainers = container !== undefined && !/(?:Probe|lifecycle)\./.test(field);
  const owner = isContainers ? `of container "${container}"` : `in ${field.replace(/(?:\.value|\[\])$/, '')}`;
  return /^-*\w?$/.test(name) && role === 'argument' ? `an argument ${owner}` : `the ${role} ${name} ${owner}`;
}
