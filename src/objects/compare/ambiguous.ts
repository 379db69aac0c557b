/**
 * A client-side Helm matches the items of a list by one key. Where that does not tell them apart, as with one port for TCP
 * and UDP or a variable that stands twice, its patch changes or deletes the wrong item. It does leave such a list alone
 * when both its manifests have the same one, and that is live.
 */

import { isDeepStrictEqual } from 'node:util';
import { asList, asMap, dig, isMap, type JsonMap } from '../../util/json.js';
import { isCustomResource } from '../kubernetes.js';
import { differences } from './compare.js';
import { labelBy } from './lists.js';
import { contentOf } from './normalise.js';
import type { Effect } from './prediction.js';
import type { Schema } from './schema.js';

/** `target`, with the list of `source` in the place of each such list. */
export function withAmbiguousLists({ write, before }: Effect, target: JsonMap, source: JsonMap): JsonMap {
  const { ref, method, desired, previous = desired } = write;
  if (method !== 'client' || isCustomResource(ref)) return target;

  const visit = (into: unknown, from: unknown, sides: unknown[], schema: Schema): unknown => {
    const [live, old, next] = sides;
    // What only one side has, Helm sends or removes whole.
    if (next === undefined || next === null || (live ?? old) === undefined) return into;
    if (isMap(next)) {
      const fields = Object.keys(next).flatMap((key) => {
        const inner = (holder: unknown) => dig(holder, key);
        const field = visit(inner(into), inner(from), sides.map(inner), schema.field(key));
        return field === inner(into) ? [] : [[key, field]];
      });
      return fields.length > 0 ? { ...asMap(into), ...Object.fromEntries(fields) } : into;
    }
    if (!Array.isArray(next) || !schema.patchKeys?.length) return into;
    const label = labelBy(schema.patchKeys, schema, asList(live), asList(old), next);
    if (!label) return from;
    const items = asList(into).map((item) => {
      const same = (list: unknown) => asList(list).find((other) => label(other) === label(item));
      return visit(item, same(from), sides.map(same), schema.items);
    });
    return items.some((item, index) => item !== dig(into, index)) ? items : into;
  };
  return asMap(visit(target, source, [before, contentOf(ref, previous), contentOf(ref, desired)], write.schema));
}

/** The live content with those lists as they will be. Undefined where that changes nothing. */
export function withListsAhead(effect: Effect, content = effect.before): JsonMap | undefined {
  const ahead = withAmbiguousLists(effect, content, effect.after);
  return differences(content, ahead, effect.write.schema).length > 0 ? ahead : undefined;
}

/** Helm's two manifests differ in such a list. */
export function changesAmbiguousList(effect: Effect): boolean {
  const { ref, desired, previous = desired } = effect.write;
  const old = contentOf(ref, previous);
  return !isDeepStrictEqual(old, withAmbiguousLists(effect, old, contentOf(ref, desired)));
}
