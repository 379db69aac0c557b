import { asList, dig, isMap, toJson } from '../../util/json.js';
import type { Schema } from './schema.js';

export type Label = (item: unknown) => string;

/**
 * Names the items of these lists by `keys`, or is undefined when that does not tell them apart. A further key shows only
 * where it is not its default: `port=53`, and `port=53/UDP`. With no keys, an item is its own name.
 */
export function labelBy(keys: string[] | undefined, schema: Schema, ...lists: unknown[][]): Label | undefined {
  if (keys === undefined) return undefined;
  const [first, ...others] = keys;
  if (first === undefined) return toJson;
  const { items } = schema;
  const defaults = others.map((key) => [key, items.field(key).default] as const);
  const label = (item: unknown) => {
    const further = defaults.flatMap(([key, usual]) => ((dig(item, key) ?? usual) === usual ? [] : [dig(item, key)]));
    return [`${first}=${dig(item, first)}`, ...further].join('/');
  };
  const distinct = (list: unknown[]) =>
    list.every((item) => isMap(item) && item[first] !== undefined) && new Set(list.map(label)).size === list.length;
  return lists.every(distinct) ? label : undefined;
}

/** The item of a merged list that stands for the same thing. Of several, the last one counts. */
export function sameItem(list: unknown, item: unknown, schema: Schema): unknown {
  const label = labelBy(schema.applyKeys, schema);
  return label && asList(list).findLast((other) => label(other) === label(item));
}
