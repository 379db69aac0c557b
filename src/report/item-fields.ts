/** A report holds an added or removed list item whole. People read it better field by field. */

import { isDeepStrictEqual } from 'node:util';
import { differences } from '../objects/compare/compare.js';
import { formatPath, type Path } from '../objects/compare/path.js';
import { asText, dig, isEmpty, isMap, toJson } from '../util/json.js';
import type { FieldChange } from './changes.js';

/** A value that is no longer than this reads well on one line. */
const SHORT = 72;
const LAST_ITEM = /\[[^[\]]*\]$/;

/** The path of a field inside an item. A bracket follows a bracket with no dot between them. */
const below = (item: string, field: Path) => `${item}.${formatPath(field)}`.replace('].[', '][');

/** For each change, the smaller ones that it consists of. A renamed item's are all with the one that goes. */
export function byField(changes: FieldChange[]): FieldChange[][] {
  const successors = successorsAmong(changes);
  const taken = new Set(successors.values());
  return changes.map((change) => {
    if (taken.has(change)) return [];
    const rendered = successors.get(change)?.rendered;
    if (rendered === undefined) return partsOf(change);
    const inner = differences(change.live, rendered).map(({ path, before, after }) => ({
      path: below(change.path, path),
      live: before,
      rendered: after,
    }));
    return byField(inner).flat();
  });
}

/** An item that goes and one that comes are the same item if they share a field. The most alike are paired first. */
function successorsAmong(changes: FieldChange[]): Map<FieldChange, FieldChange> {
  const items = changes.filter(({ path }) => LAST_ITEM.test(path));
  const listOf = ({ path }: FieldChange) => path.replace(LAST_ITEM, '');
  const coming = items.filter(({ live, rendered }) => live === undefined && isMap(rendered));
  const candidates = items
    .filter(({ live, rendered }) => isMap(live) && rendered === undefined)
    .flatMap((old) =>
      coming
        .filter((next) => listOf(next) === listOf(old))
        .map((next) => ({ old, next, shared: sharedFields(old.live, next.rendered) })),
    );
  const pairs = new Map<FieldChange, FieldChange>();
  for (const { old, next, shared } of candidates.sort((a, b) => b.shared - a.shared))
    if (shared > 0 && !pairs.has(old) && ![...pairs.values()].includes(next)) pairs.set(old, next);
  return pairs;
}

function sharedFields(a: unknown, b: unknown): number {
  return Object.entries(a as object).filter(([key, value]) => isDeepStrictEqual(value, dig(b, key))).length;
}

function partsOf(change: FieldChange): FieldChange[] {
  const { path, live, rendered } = change;
  const value = live ?? rendered;
  if (typeof value !== 'object' || [live, rendered].every((side) => toJson(side ?? '').length <= SHORT))
    return [change];
  const itemsOf = (list: unknown[], side: 'live' | 'rendered', others: unknown[] = []) =>
    list.flatMap((item, index) => {
      const name = asText(dig(item, 'name'));
      const isKept = others.some((other) => isDeepStrictEqual(item, other));
      return isKept ? [] : [{ path: `${path}[${name ? `name=${name}` : index}]`, [side]: item }];
    });
  if (Array.isArray(live) && Array.isArray(rendered)) {
    const items = [...itemsOf(live, 'live', rendered), ...itemsOf(rendered, 'rendered', live)];
    return items.length > 0 ? byField(items).flat() : [change];
  }
  if (live !== undefined && rendered !== undefined) return [change];
  const side = live === undefined ? 'rendered' : 'live';
  if (Array.isArray(value)) return itemsOf(value, side).flatMap(partsOf);
  if (!isMap(value) || isEmpty(value)) return [change];
  return Object.entries(value).flatMap(([key, field]) => partsOf({ path: below(path, [key]), [side]: field }));
}
