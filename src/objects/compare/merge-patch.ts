import { isDeepStrictEqual } from 'node:util';
import { dig, isMap, type JsonMap } from '../../util/json.js';

/** The JSON merge patch that turns one object into the other. */
export function mergePatch(from: JsonMap, to: JsonMap): JsonMap {
  const fields = Object.keys({ ...from, ...to }).flatMap((key) => {
    const [before, after] = [dig(from, key), dig(to, key)];
    if (isDeepStrictEqual(before, after)) return [];
    return [[key, isMap(before) && isMap(after) ? mergePatch(before, after) : (after ?? null)]];
  });
  return Object.fromEntries(fields);
}
