/** Which part of an object a stored revision lists, so that Helm's own merge leads from it to the chart and back. */

import { asList, asMap, dig, isMap, type JsonMap, mapValues } from '../../util/json.js';
import { isServerDefault } from '../defaults.js';
import type { ObjectRef } from '../refs.js';
import { differences } from './compare.js';
import { labelBy } from './lists.js';
import type { MergeRules } from './merge.js';
import type { Path } from './path.js';
import type { Schema } from './schema.js';

export interface Projection extends Pick<MergeRules, 'schema' | 'strategy'> {
  /** The manifests on the other side of Helm's merge. A field that they set and this one lacks would be removed on the way back. */
  manifests: JsonMap[];
  /** The live content, and what the run makes of it. */
  before: JsonMap;
  after: JsonMap;
  /** Take every other field too, with the value that it has `before`. */
  withRest?: boolean;
  /** Name every item of a list whose order has changed, since Helm places only the items that it is given. */
  restoresOrder?: boolean;
}

/**
 * The fields of `found` that the manifests set, or that the run changes or removes. A client-side Helm removes each listed
 * field that the chart lacks, so a live-only field that is to stay must not be among them.
 */
export function project(found: JsonMap, projection: Projection): JsonMap {
  const { strategy, withRest, restoresOrder } = projection;

  const pick = (value: unknown, others: unknown[], before: unknown, after: unknown, schema: Schema): unknown => {
    if (after === undefined) return value;
    const set = others.filter((other) => other !== undefined);
    const keepsEmpty = set.length > 0 || withRest;
    if (isMap(value) && !(strategy === 'apply' && schema.isAtomic)) {
      const fields = mapValues(value, (field, key) => {
        const inner = (holder: unknown) => dig(holder, key);
        return pick(field, set.map(inner), inner(before), inner(after), schema.field(key));
      });
      const picked = Object.entries(fields).filter(([, field]) => field !== undefined);
      return picked.length > 0 || keepsEmpty ? Object.fromEntries(picked) : undefined;
    }
    const keys = mergeKeys({ schema, strategy });
    const label = Array.isArray(value) && labelBy(keys, schema, value, asList(after));
    if (label) {
      const names = value.map(label);
      const isMoved =
        restoresOrder &&
        String(
          asList(before)
            .map(label)
            .filter((name) => names.includes(name)),
        ) !== String(names);
      const items = value.flatMap((item) => {
        const same = (list: unknown) => asList(list).find((other) => label(other) === label(item));
        // The server may change a live-only item, as it takes a port's node port. Helm would delete the item for that.
        if (!withRest && !isMoved && same(after) !== undefined && !set.some((list) => same(list) !== undefined))
          return [];
        const named = isMap(item) ? {} : item;
        const picked =
          pick(item, set.map(same), same(before), same(after), schema.items) ?? (isMoved ? named : undefined);
        if (picked === undefined) return [];
        return [isMap(picked) ? { ...only(asMap(item), keys), ...picked } : picked];
      });
      return items.length > 0 || keepsEmpty ? items : undefined;
    }
    if (set.length > 0 || differences(before, after, schema).length > 0) return value;
    return withRest ? before : undefined;
  };

  const { manifests, before, after, schema } = projection;
  return asMap(pick(found, manifests, before, after, schema));
}

/**
 * A client-side Helm removes a whole map or list that the old manifest has and the new one lacks, also what others have
 * put in it. This gives `next` an empty one wherever that would take more than `old` lists.
 */
export function withParents(
  ref: ObjectRef,
  manifests: { old: JsonMap; next: JsonMap },
  live: JsonMap,
  rules: Pick<MergeRules, 'schema' | 'strategy'>,
): JsonMap {
  const fill = (next: unknown, old: unknown, now: unknown, schema: Schema, path: Path): unknown => {
    const holdsMore = () =>
      differences(now, old, schema, path).some(
        (field) => field.after === undefined && !isServerDefault(ref, live, field.path),
      );
    const label = Array.isArray(old) && labelBy(mergeKeys({ ...rules, schema }), schema, old, asList(now));
    if (!(isMap(old) || label) || next === null || (next === undefined && !holdsMore())) return next;
    if (label)
      return asList(next).map((item) => {
        const same = (list: unknown) => asList(list).find((other) => label(other) === label(item));
        const index = asList(now).indexOf(same(now));
        return fill(item, same(old), same(now), schema.items, [...path, { index, label: label(item) }]);
      });
    const fields = mapValues(asMap(old), (field, key) =>
      fill(dig(next, key), field, dig(now, key), schema.field(key), [...path, key]),
    );
    return { ...asMap(next), ...Object.fromEntries(Object.entries(fields).filter(([, field]) => field !== undefined)) };
  };
  return asMap(fill(manifests.next, manifests.old, live, rules.schema, []));
}

function mergeKeys({ schema, strategy }: Pick<MergeRules, 'schema' | 'strategy'>): string[] | undefined {
  return strategy === 'apply' ? schema.applyKeys : strategy === 'strategic' ? schema.patchKeys : undefined;
}

function only(item: JsonMap, keys: string[] = []): JsonMap {
  return Object.fromEntries(Object.entries(item).filter(([key]) => keys.includes(key)));
}
