/** The values that can be probed under the present ones. */

import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../../util/collections.js';
import { dig, isEmpty, isMap, type JsonMap } from '../../../util/json.js';
import { dotted, leavesOf } from './settings.js';
import type { Declared } from './sources.js';

/** `texts` is a list of strings, and `items` a list of maps. */
export type Shape = 'text' | 'version' | 'number' | 'switch' | 'map' | 'texts' | 'items';

export interface ValueKey extends Declared {
  name: string;
  /** What the templates see now. */
  value: unknown;
  /** What it may hold, the likeliest first. */
  shapes: Shape[];
  /** It stands in a block whose `enabled` is false. */
  isOff: boolean;
}

const BY_TYPE: Record<string, Shape> = {
  string: 'text',
  integer: 'number',
  number: 'number',
  boolean: 'switch',
  object: 'map',
};
const MAP_NAME =
  /(?:annotations|labels|selector|resources|affinity|context|config|probe|strategy|lifecycle|budget|behavior)$/i;
const SWITCH_NAME = /^(?:enable|disable|create|use[A-Z]|host(?:Network|PID|IPC))|enabled$/i;
const TEXTS_NAME =
  /(?:args|arguments|flags|hosts|namespaces|ips|ranges|domains|command|classes|modes|names|sources|filters|families)$/i;

export function keysOf(values: JsonMap, declared: Declared[]): ValueKey[] {
  const known = new Map<string, Declared>();
  const add = (one: Declared) => {
    const earlier = known.get(dotted(one.path));
    known.set(dotted(one.path), {
      path: one.path,
      type: earlier?.type ?? one.type,
      choices: unique([...(earlier?.choices ?? []), ...(one.choices ?? [])]),
      isCount: earlier?.isCount || one.isCount,
    });
  };
  for (const one of [...leavesOf(values), ...declared]) {
    for (let length = 1; length < one.path.length; length++) add({ path: one.path.slice(0, length), type: 'object' });
    add(one);
  }
  return [...known].flatMap(([name, one]) => {
    const { path } = one;
    const parents = path.map((_, length) => dig(values, ...path.slice(0, length)));
    // Helm copies the globals into each subchart.
    const isCopy =
      path.indexOf('global') > 0 &&
      values.global !== undefined &&
      isDeepStrictEqual(dig(values, ...path), dig(values, ...path.slice(path.indexOf('global'))));
    if (isCopy || parents.some((parent) => parent !== undefined && parent !== null && !isMap(parent))) return [];
    const value = dig(values, ...path);
    const switches = path.at(-1) === 'enabled' ? parents.slice(0, -1) : parents;
    return [
      {
        ...one,
        name,
        value,
        shapes: shapesOf(one, value),
        isOff: switches.some((parent) => dig(parent, 'enabled') === false),
      },
    ];
  });
}

function shapesOf({ path, type, isCount }: Declared, value: unknown): Shape[] {
  const name = path.at(-1) ?? '';
  if (isCount && typeof value === 'number') return [];
  // Many charts compare the tag of an image with a version, and fail on any other text.
  if (/^tag$|(?:Tag|[vV]ersion)$/.test(name) && (typeof value === 'string' || value === undefined || value === null))
    return ['version', 'text'];
  const lists: Shape[] = TEXTS_NAME.test(name) ? ['texts', 'items'] : ['items', 'texts'];
  if (Array.isArray(value)) return value.length === 0 ? lists : [isMap(value[0]) ? 'items' : 'texts'];
  if (isMap(value)) return isEmpty(value) ? ['map', ...lists.slice(0, 1)] : ['map'];
  const shape = BY_TYPE[value === undefined || value === null ? (type ?? '') : typeof value];
  if (shape) return shape === 'text' && !value ? ['text', 'number'] : [shape];
  if (type === 'array') return lists;
  if (SWITCH_NAME.test(name)) return ['switch'];
  if (MAP_NAME.test(name)) return ['map', 'text'];
  return /[^s]s$/.test(name) && !/(?:seconds|replicas|bytes)$/i.test(name)
    ? [...lists, 'text', 'map']
    : ['text', 'number', 'map'];
}

/** It may decide what an object is called. */
export function isNaming({ path }: Pick<ValueKey, 'path'>): boolean {
  return /^(?:name|fullname)$|name(?:override|prefix|suffix)$/i.test(path.at(-1) ?? '');
}
