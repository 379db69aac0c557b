/** Where a merge puts the live-only items of a list among the chart's. */

import { groupBy } from '../../util/collections.js';
import { dig } from '../../util/json.js';
import type { Label } from './lists.js';

/** In a strategic merge, the chart's items keep its order. A live-only item goes before the first of them that it preceded. */
export function interleave(liveOnly: unknown[], merged: unknown[], current: unknown[], label: Label): unknown[] {
  const order = new Map(current.map((item, index) => [label(item), index]));
  const place = (item: unknown) => order.get(label(item)) ?? -1;
  const waiting = [...liveOnly];
  const placed = merged.flatMap((item) => {
    const later = waiting.findIndex((other) => place(other) > place(item));
    return [...waiting.splice(0, later === -1 ? waiting.length : later), item];
  });
  return [...placed, ...waiting];
}

/**
 * Unless a list has just the chart's keys in the chart's order, a strategic merge puts the items that share one side by
 * side. Helm pairs those from the end, and patches the first. So live-only ones go in front, unless the chart's one is first.
 */
export function inKeyOrder(
  items: unknown[],
  wanted: unknown[],
  key: string | undefined,
  liveOnly: unknown[] = [],
): unknown[] {
  if (key === undefined || items.length === wanted.length) return items;
  const placeOf = (item: unknown) => wanted.findIndex((other) => dig(other, key) === dig(item, key));
  const sorted = items.filter((item) => placeOf(item) !== -1).sort((a, b) => placeOf(a) - placeOf(b));
  const placed = items.map((item) => (placeOf(item) === -1 ? item : sorted.shift()));
  return groupBy(placed, (item) => String(dig(item, key))).flatMap((twins) => {
    const own = twins.filter((item) => !liveOnly.includes(item));
    return own.length === 1 && own[0] === twins[0] ? twins : [...twins.filter((item) => !own.includes(item)), ...own];
  });
}

/** An apply walks both lists. It takes a live-only item when it comes to it, and passes over a shared one that is not due yet. */
export function inApplyOrder(liveOnly: unknown[], merged: unknown[], current: unknown[], label: Label): unknown[] {
  const isLive = new Set(current.map(label));
  const waiting = [...merged];
  const placed = current.flatMap((item) => {
    if (liveOnly.includes(item)) return [item];
    const due = waiting.findIndex((other) => isLive.has(label(other)));
    return due !== -1 && label(waiting[due]) === label(item) ? waiting.splice(0, due + 1) : [];
  });
  return [...placed, ...waiting];
}
