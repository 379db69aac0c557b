/**
 * Reads JSON by a shape, so that its type is true. No server has validated a render: a field may be null, or of another
 * type. A scalar reads as what was meant, so that `version: 2` still narrows a selector. Any other such field reads as
 * unset, and such an item of a list is left out.
 */

import { asText, isMap, type JsonMap, mapValues } from '../util/json.js';

type Leaf<T> = (value: unknown) => T | undefined;

/** Some of the fields of a `T`. A list is written as `[ITEM]`. */
export type Shape<T> =
  | Leaf<T>
  | (T extends (infer Item)[]
      ? [Shape<Item>]
      : T extends object
        ? { [K in keyof T]?: Shape<NonNullable<T[K]>> }
        : never);

/** What a shape reads. The fields that it does not name are still there, and have no type. */
export type View<S> =
  S extends Leaf<infer T> ? T : S extends readonly (infer Item)[] ? View<Item>[] : { [K in keyof S]?: View<S[K]> };

export const text: Leaf<string> = (value) =>
  ['string', 'number', 'bigint', 'boolean'].includes(typeof value) ? String(value) : undefined;
export const number: Leaf<number> = (value) =>
  typeof value === 'number' || /^\d+$/.test(asText(value) ?? '') ? Number(value) : undefined;
export const flag: Leaf<boolean> = (value) => (typeof value === 'boolean' ? value : undefined);
export const anyMap: Leaf<JsonMap> = (value) => (isMap(value) ? value : undefined);
export const intOrText: Leaf<number | string> = (value) => (typeof value === 'number' ? value : text(value));

/** Go reads a null in a map of strings as an empty one. */
export const texts: Leaf<Record<string, string>> = (map) =>
  isMap(map) ? mapValues(map, (value) => text(value) ?? '') : undefined;
/** The server takes a quantity as a number too, and a null for none. */
export const amounts: Leaf<Record<string, string>> = (map) =>
  isMap(map) ? texts(Object.fromEntries(Object.entries(map).filter(([, value]) => text(value)))) : undefined;

/** Reads one part of an object, such as its `spec`, or else the object itself. The result is a copy. */
export function reader<const S extends JsonMap>(shape: S, part?: string): (object: JsonMap | undefined) => View<S> {
  return (object) => (read(shape, part ? object?.[part] : object) ?? {}) as View<S>;
}

function read(shape: unknown, value: unknown): unknown {
  if (typeof shape === 'function') return shape(value);
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return undefined;
    return value.map((item) => read(shape[0], item)).filter((item) => item !== undefined);
  }
  if (!isMap(shape) || !isMap(value)) return undefined;
  const view = { ...value };
  for (const key of Object.keys(view).filter((one) => Object.hasOwn(shape, one))) {
    view[key] = read(shape[key], view[key]);
    if (view[key] === undefined) delete view[key];
  }
  return view;
}
