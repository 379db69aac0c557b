/** Pairs the items of a list across environments. */

import { unique } from '../../../util/collections.js';
import type { JsonMap } from '../../../util/json.js';
import { asList, asText, dig, isMap } from '../../../util/json.js';
import { type Each, fieldOf, isOptional, isSame, present } from './values.js';

export function hasUniqueNames(lists: Each): boolean {
  return present(lists)
    .map(asList)
    .every((list) => unique(list.flatMap((item) => asText(dig(item, 'name')) ?? [])).length === list.length);
}

/**
 * The items of the variants of a list, paired by name or else by position. Undefined where no one order suits all, or where
 * the list holds plain values that differ: a person would rather see that list whole.
 */
export function itemsOf(lists: Each, mayBeBare = false): { name: string; item: Each }[] | undefined {
  const found = present(lists).map(asList);
  if (!hasUniqueNames(lists)) {
    const [first = []] = found;
    const isPaired =
      found.every(({ length }) => length === first.length) && (mayBeBare || isSame(lists) || first.every(isMap));
    return isPaired ? first.map((_, index) => ({ name: String(index), item: fieldOf(lists, index) })) : undefined;
  }
  const orders = found.map((list) => list.map((item) => String(dig(item, 'name'))));
  const order: string[] = [];
  for (const names of orders) {
    for (const [index, name] of names.entries()) {
      const next = names.slice(index).find((later) => order.includes(later));
      if (next !== name) order.splice(next === undefined ? order.length : order.indexOf(next), 0, name);
    }
  }
  if (!orders.every((names) => order.filter((name) => names.includes(name)).join() === names.join())) return undefined;
  const items = order.map((name) => ({
    name,
    item: lists.map((list) =>
      Array.isArray(list) ? (list.find((item) => dig(item, 'name') === name) ?? null) : undefined,
    ),
  }));
  // With no item in common, some environment would render the key with nothing under it.
  return mayBeBare || items.length === 0 || items.some(({ item }) => !isOptional(item)) ? items : undefined;
}

export interface Section {
  comment?: string;
  values: JsonMap;
}

export interface ChartFile {
  path: string;
  text: string;
  /** It holds Secret values. */
  confidential?: boolean;
  /** For a values file: its sections, from which `--update` adds to the file that is there. */
  sections?: Section[];
}
