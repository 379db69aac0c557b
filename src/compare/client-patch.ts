import { isDeepStrictEqual } from 'node:util';
import { asList, asMap, dig, isEmpty, isMap, type JsonMap } from '../model/json.js';
import { labelBy, mergeKeyOf } from './lists.js';
import { type Path, shapeOf } from './path.js';

/** Unions: setting one member clears the others, as when a volume changes its source. */
const RETAIN_KEYS = /^spec\.strategy$|\.(?:volumes|resourceClaims)$/;

/**
 * The patch that client-side Helm computes: what `desired` changes in `live`, and the removal of what only `previous`
 * set. It is a strategic merge patch for built-in kinds, and a JSON merge patch otherwise.
 */
export function clientPatch(live: JsonMap, desired: JsonMap, previous: JsonMap, strategic: boolean): JsonMap {
  const mapPatch = (current: JsonMap, wanted: JsonMap, earlier: JsonMap, path: Path): JsonMap => {
    const fields: [string, unknown][] = Object.keys(earlier)
      .filter((key) => !Object.hasOwn(wanted, key))
      .map((key) => [key, null]);
    for (const [key, value] of Object.entries(wanted)) {
      const [now, before, inner] = [dig(current, key), dig(earlier, key), [...path, key]];
      const mergeKey = strategic ? mergeKeyOf(inner) : undefined;
      if (isMap(value) && isMap(now)) {
        const patch = mapPatch(now, value, asMap(before), inner);
        if (!isEmpty(patch)) fields.push([key, patch]);
      } else if (mergeKey && Array.isArray(value) && Array.isArray(now)) {
        fields.push(...listPatch(now, value, asList(before), inner, mergeKey));
      } else if (!isDeepStrictEqual(value, now)) fields.push([key, value]);
    }
    const hasOthers = Object.keys(current).some((key) => !Object.hasOwn(wanted, key));
    if (strategic && RETAIN_KEYS.test(shapeOf(path)) && (fields.length > 0 || hasOthers)) {
      const retained = Object.keys(wanted).filter((key) => wanted[key] !== null);
      if (retained.length > 0) fields.push(['$retainKeys', retained.sort()]);
    }
    return Object.fromEntries(fields);
  };

  const listPatch = (
    current: unknown[],
    wanted: unknown[],
    earlier: unknown[],
    path: Path,
    key: string,
  ): [string, unknown][] => {
    if (isDeepStrictEqual(current, wanted)) return [];
    const label = labelBy(key, current, wanted) ?? ((item: unknown) => String(dig(item, key)));
    const match = (list: unknown[], item: unknown) => list.find((other) => label(other) === label(item));
    const identity = (item: unknown) => ({ [key]: dig(item, key) });
    const changed = wanted.flatMap((item) => {
      const now = match(current, item);
      if (!now) return [item];
      const patch = mapPatch(asMap(now), asMap(item), asMap(match(earlier, item)), path);
      return isEmpty(patch) ? [] : [{ ...identity(item), ...patch }];
    });
    const removed = earlier
      .filter((item) => !match(wanted, item))
      .map((item) => ({ ...identity(item), $patch: 'delete' }));
    const items = [...changed, ...removed];
    const field = String(path.at(-1));
    const order: [string, unknown] = [`$setElementOrder/${field}`, wanted.map(identity)];
    return items.length > 0 ? [order, [field, items]] : [order];
  };

  return mapPatch(live, desired, previous, []);
}
