/** Pairs the items of a rendered list with those of a live one. */

import { metadataOf } from '../../../objects/typed.js';
import { programOf } from '../../../objects/workloads/images.js';
import { append } from '../../../util/collections.js';
import { asMap, asText, dig, isMap, toJson } from '../../../util/json.js';
import { isBlank, leavesOf } from './settings.js';

/** Says whether a rendered text with markers fits a live one. Undefined when it has no marker. */
export type Fits = (rendered: unknown, live: unknown) => boolean | undefined;

/** For each rendered item's index, the live item's. `field` is the list's name. */
export function align(
  rendered: unknown[],
  live: unknown[],
  field: string,
  fits: Fits = () => undefined,
): Map<number, number> {
  const pairs = new Map<number, number>();
  const taken = new Set<number>();
  const pair = (index: number, other: number | undefined) =>
    other !== undefined && taken.add(other) && pairs.set(index, other);
  const left = () => [...rendered.keys()].filter((index) => !pairs.has(index) && rendered[index] !== undefined);
  const free = () => [...live.keys()].filter((index) => !taken.has(index));
  const pairBy = (identify: (item: unknown) => string | undefined) => {
    const waiting = new Map<string | undefined, number[]>();
    for (const index of free()) {
      const id = identify(live[index]);
      if (id !== undefined) append(waiting, id, index);
    }
    for (const index of left()) pair(index, waiting.get(identify(rendered[index]))?.shift());
  };

  pairBy(canonical);
  pairBy((item) => (isMap(item) ? asText(item.mountPath ?? item.name ?? metadataOf(item).name) : flagOf(item)));
  for (const index of left().filter((one) => !isMap(rendered[one]))) {
    const fitting = free().filter((other) => fits(rendered[index], live[other]));
    pair(
      index,
      fitting.find((other) => other > (pairs.get(index - 1) ?? -1)),
    );
  }
  // Two variables of different names have nothing to do with each other, whatever their values.
  if (field === 'env') return pairs;
  const likely = left().flatMap((index) =>
    isMap(rendered[index])
      ? free().map((other) => ({ index, other, share: shareOf(rendered[index], live[other], fits) }))
      : [],
  );
  for (const { index, other, share } of likely.sort((a, b) => b.share - a.share))
    if (share >= (field === 'containers' ? 0 : 0.5) && !pairs.has(index) && !taken.has(other)) pair(index, other);
  if (rendered.length === 1 && live.length === 1 && left().length === 1 && !/args|^command$/.test(field)) pair(0, 0);
  return pairs;
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  return isMap(value)
    ? `{${Object.keys(value)
        .sort()
        .map((key) => `${key}:${canonical(value[key])}`)}}`
    : toJson(value);
}

/** What names an argument or a line of configuration: all before its value. */
function flagOf(item: unknown): string | undefined {
  return typeof item === 'string'
    ? /^(?:\s*[^\s=:]+\s*(?:=|:\s)|\s*[a-z][\w.-]*\s|-[\w.-]+$)/i.exec(item)?.[0].replace(/=$/, '')
    : undefined;
}

/** The part of a rendered item's fields that the live item has too. */
function shareOf(rendered: unknown, live: unknown, fits: Fits): number {
  const fields = leavesOf(asMap(rendered)).filter(({ value }) => !isBlank(value));
  const same = fields.filter(({ path, value }) => {
    const other = dig(live, ...path);
    return other !== undefined && (fits(value, other) ?? canonical(value) === canonical(other));
  });
  const [wanted, running] = [rendered, live].map((item) => programOf({ image: asText(asMap(item).image) }));
  const isSameProgram = running && wanted === running;
  return same.length / Math.max(1, fields.length) + (isSameProgram ? 1 : 0);
}
