/** What `--exact` writes before Helm, so that Helm's own write then gives the exact object. */

import type { JsonMap } from '../model/json.js';
import { asList, asMap, dig, isEmpty, isMap, toJson } from '../model/json.js';
import { renamedContainers } from './containers.js';
import { labelBy } from './lists.js';
import type { Effect } from './prediction.js';
import type { Schema } from './schema.js';
import { containersOf, isService } from './workloads.js';

/** The fields that `to` lacks, in the form of `fieldsV1`. A server-side apply removes what its manager has and does not send. */
export function droppedFields(from: unknown, to: unknown, schema: Schema): JsonMap {
  const claim = (key: string, value: unknown, successor: unknown, inner: Schema) => {
    if (successor === undefined || successor === null) return [[key, {}]];
    const fields = droppedFields(value, successor, inner);
    return isEmpty(fields) ? [] : [[key, fields]];
  };
  if (isMap(from) && !schema.isAtomic)
    return Object.fromEntries(
      Object.entries(from).flatMap(([key, value]) => claim(`f:${key}`, value, dig(to, key), schema.field(key))),
    );
  const keys = schema.applyKeys;
  const label = Array.isArray(from) && labelBy(keys, schema, from, asList(to));
  if (!label || !keys) return {};
  const keyOfItem = (item: unknown) =>
    keys.length === 0
      ? `v:${toJson(item)}`
      : `k:${toJson(Object.fromEntries(keys.toSorted().map((key) => [key, dig(item, key)])))}`;
  return Object.fromEntries(
    from.flatMap((item) =>
      claim(
        keyOfItem(item),
        item,
        asList(to).find((other) => label(other) === label(item)),
        schema.items,
      ),
    ),
  );
}

/**
 * For a client-side Helm, which cannot remove what it never set: the object with its old values, less the fields that
 * `exact` lacks. The second choice is for an object that is invalid that way: `exact` with the old images and target ports.
 */
export function clearedContents({ write, before, after: exact }: Effect, merged: JsonMap): [JsonMap, JsonMap] {
  const { ref, schema } = write;
  const renamed = structuredClone(before);
  const containers = (object: JsonMap) =>
    ['containers', 'initContainers'].flatMap((list) => containersOf(ref, object, list));
  const names = renamedContainers({ write, before, after: merged, changes: [] });
  for (const container of containers(renamed))
    container.name = names.find(({ from }) => from === container.name)?.to ?? container.name;

  const second = structuredClone(exact);
  const keepOld = (items: unknown[], olds: unknown[], field: string) => {
    for (const item of items.map(asMap))
      item[field] =
        dig(
          olds.find((old) => dig(old, 'name') === item.name),
          field,
        ) ?? item[field];
  };
  keepOld(containers(second), containers(renamed), 'image');
  if (isService(ref)) keepOld(asList(dig(second, 'spec', 'ports')), asList(dig(before, 'spec', 'ports')), 'targetPort');
  return [asMap(common(renamed, exact, schema)), second];
}

function common(old: unknown, exact: unknown, schema: Schema): unknown {
  // Helm replaces a union whole when the chart picks another member, and a volume with no source would be an empty one.
  if (isMap(old) && !(schema.isUnion && Object.keys(asMap(exact)).some((key) => !(key in old)))) {
    const kept = Object.entries(old).filter(([key]) => (dig(exact, key) ?? undefined) !== undefined);
    return Object.fromEntries(kept.map(([key, value]) => [key, common(value, dig(exact, key), schema.field(key))]));
  }
  const label = Array.isArray(old) && labelBy(schema.patchKeys, schema, old, asList(exact));
  if (!label) return old;
  return old.flatMap((item) => {
    const successor = asList(exact).find((other) => label(other) === label(item));
    return successor === undefined ? [] : [common(item, successor, schema.items)];
  });
}
