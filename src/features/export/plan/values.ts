/** A chart's values: what all environments share goes into values.yaml, and the rest into the file of each. */

import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../../util/collections.js';
import { dig, isMap, type JsonMap } from '../../../util/json.js';
import { identifier } from './names.js';
import { quoted } from './template.js';

/** One value for each environment. It is null where the field is absent, and undefined where what would hold it is. */
export type Each<T = unknown> = (T | null | undefined)[];

export const present = <T>(each: Each<T>) => each.filter((value): value is T => value !== undefined && value !== null);
export const fieldOf = (each: Each, key: string | number): Each =>
  each.map((holder) => (holder === undefined || holder === null ? undefined : (dig(holder, key) ?? null)));
export const keysOf = (each: Each) => unique(each.filter(isMap).flatMap(Object.keys));
export const isOptional = (each: Each) => each.includes(null);

export function isSame(each: Each): boolean {
  const [first, ...rest] = each.filter((value) => value !== undefined);
  return rest.every((value) => isDeepStrictEqual(value, first));
}

/** Whether `known` has what `each` needs, in every environment where it needs anything. */
export function covers(known: Each, each: Each): boolean {
  return each.every((value, index) => value === undefined || isDeepStrictEqual(value, known[index]));
}

/** A user's key may be "__proto__". */
const newMap = (): JsonMap => Object.create(null);

export class Values {
  readonly defaults = newMap();
  readonly overlays: JsonMap[];
  /** The values that every environment has, each its own. They have no default. */
  readonly required: string[][] = [];
  private readonly held = new Map<string, Each>();

  /** `existing` are the values that the chart has already, in each environment. None of them is changed. */
  constructor(
    environments: number,
    private readonly existing: JsonMap[] = [],
  ) {
    this.overlays = Array.from({ length: environments }, newMap);
  }

  /** Stores a value at the first of the paths that is free or holds the same, and gives how a template reads it. */
  put(each: Each, ...wishes: string[][]): string {
    const last = wishes.at(-1) ?? [];
    const flat = (number: number) => [
      ...(last.length > 1 ? [[...last.slice(0, 1), identifier(`${last.slice(1).join('-')}-${number}`)]] : []),
      [identifier(`${last.join('-')}-${number}`)],
    ];
    let path = wishes.find((wish) => this.fits(each, wish));
    for (let number = 2; !path; number++) path = flat(number).find((wish) => this.fits(each, wish));
    if (!this.held.has(idOf(path)) && !this.exists(path)) {
      this.held.set(idOf(path), each);
      // A template cannot look into a map that values.yaml lacks.
      setAt(this.defaults, path, null);
      this.write(path, each);
    }
    return referenceTo(path);
  }

  /** Makes sure that a map is there, for other values to go into. */
  map(path: string[]): string {
    if (dig(this.defaults, ...path) === undefined) setAt(this.defaults, path, newMap());
    return referenceTo(path);
  }

  /** The chart has a value there, or above it one that is no map. */
  private exists(path: string[]): boolean {
    const isLeaf = (value: unknown) => value !== undefined && !isMap(value);
    return this.existing.some(
      (values) =>
        dig(values, ...path) !== undefined || path.some((_, end) => isLeaf(dig(values, ...path.slice(0, end)))),
    );
  }

  private fits(each: Each, path: string[]): boolean {
    if (this.exists(path))
      return covers(
        each.map((_, index) => dig(this.existing[index], ...path)),
        each,
      );
    const known = this.held.get(idOf(path));
    if (known) return covers(known, each);
    return dig(this.defaults, ...path) === undefined && !path.some((_, end) => this.held.has(idOf(path.slice(0, end))));
  }

  /** Helm merges an environment's maps into the defaults, so a default may hold only the keys that all of them have. */
  private write(path: string[], each: Each, isCommon = !isOptional(each)): void {
    const [first] = present(each);
    if (isCommon && isSame(each)) {
      setAt(this.defaults, path, structuredClone(first));
    } else if (isCommon && present(each).every(isMap)) {
      setAt(this.defaults, path, newMap());
      for (const key of keysOf(each)) this.write([...path, key], fieldOf(each, key));
    } else {
      if (isCommon) setAt(this.defaults, path, null);
      if (isCommon && !each.includes(undefined)) this.required.push(path);
      for (const [index, overlay] of this.overlays.entries())
        if (each[index] !== undefined && each[index] !== null) setAt(overlay, path, each[index]);
    }
  }
}

const idOf = (path: string[]) => path.join('\0');

function setAt(root: JsonMap, [key = '', ...rest]: string[], value: unknown): void {
  if (rest.length === 0) root[key] = value;
  else {
    root[key] ??= newMap();
    setAt(root[key] as JsonMap, rest, value);
  }
}

export function referenceTo(path: string[]): string {
  const odd = path.findIndex((key) => !/^[a-z_]\w*$/i.test(key));
  const dotted = ['.Values', ...(odd === -1 ? path : path.slice(0, odd))].join('.');
  return odd === -1 ? dotted : `(index ${dotted} ${path.slice(odd).map(quoted).join(' ')})`;
}
