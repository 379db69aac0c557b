/** What `--exact` writes before Helm, so that Helm's own write then gives the exact object. */

import { asList, asMap, dig, isEmpty, isMap, type JsonMap, toJson } from '../../util/json.js';
import { servicePortsOf } from '../workloads/pods.js';
import { isService } from '../workloads/workloads.js';
import { sameScalar } from './equal.js';
import { labelBy, sameItem } from './lists.js';
import type { Effect } from './prediction.js';
import type { Schema } from './schema.js';

/**
 * The fields that `to` lacks, or that go back to a default because the `chart` lacks them, in the form of `fieldsV1`. A
 * server-side apply removes what its manager has and does not send.
 */
export function droppedFields(from: unknown, to: unknown, schema: Schema, chart: unknown): JsonMap {
  const owned = (key: string, value: unknown, successor: unknown, inner: Schema, sent: unknown) => {
    const isReset = sent === undefined && typeof value !== 'object' && !sameScalar(value, successor, inner);
    if (successor === undefined || successor === null || isReset) return [[key, {}]];
    const fields = droppedFields(value, successor, inner, sent);
    return isEmpty(fields) ? [] : [[key, fields]];
  };
  if (isMap(from) && !schema.isAtomic)
    return Object.fromEntries(
      Object.entries(from).flatMap(([key, value]) =>
        owned(`f:${key}`, value, dig(to, key), schema.field(key), dig(chart, key)),
      ),
    );
  const keys = schema.applyKeys;
  const label = Array.isArray(from) && labelBy(keys, schema);
  if (!label || !keys) return {};
  const keyOfItem = (item: unknown) =>
    keys.length === 0
      ? `v:${toJson(item)}`
      : `k:${toJson(Object.fromEntries(keys.toSorted().map((key) => [key, dig(item, key) ?? schema.items.field(key).default])))}`;
  return Object.fromEntries(
    from.flatMap((item) =>
      owned(
        keyOfItem(item),
        item,
        asList(to).find((other) => label(other) === label(item)),
        schema.items,
        sameItem(chart, item, schema),
      ),
    ),
  );
}

/**
 * Where no revision can list the fields for a client-side Helm: the object with its old values, less the fields that `exact`
 * lacks. The second choice is for an object that is invalid that way: `exact`, with a Service's old target ports.
 */
export function clearedContents({ write: { ref, schema }, before, after: exact }: Effect): [JsonMap, JsonMap] {
  const second = structuredClone(exact);
  for (const port of isService(ref) ? asList(asMap(second.spec).ports).map(asMap) : []) {
    port.targetPort = servicePortsOf(before).find(({ name }) => name === port.name)?.targetPort ?? port.targetPort;
  }
  return [asMap(common(before, exact, schema)), second];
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
