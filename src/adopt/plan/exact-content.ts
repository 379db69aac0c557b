import { labelBy } from '../../objects/compare/lists.js';
import { merge } from '../../objects/compare/merge.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { type HelmWrite, mergeRules } from '../../objects/compare/prediction.js';
import type { Schema } from '../../objects/compare/schema.js';
import type { FieldsEntry } from '../../objects/kubernetes.js';
import { isKubectl, isReleased, managersWhere, union, withStringDataAsData } from '../../objects/managed-fields.js';
import { EDIT_FIELD_MANAGER, FIELD_MANAGER, HELM_FIELD_MANAGER } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { podTemplateOf } from '../../objects/workloads/workloads.js';
import { recordIfReadable, unpackFields } from '../../ownership/record.js';
import { asList, asMap, dig, isEmpty, isMap, type JsonMap, toJson, tryParseJson } from '../../util/json.js';

/** A set of fields, in the form of `fieldsV1`. `true` is everything. */
type Fields = JsonMap | true | undefined;

/** What was allocated or bound, or decides the object's life, stays whoever set it. */
const NEVER_DROPPED: Record<string, string[]> = {
  PersistentVolumeClaim: ['spec'],
  PersistentVolume: ['spec'],
  Namespace: ['spec'],
  Job: ['spec.selector', 'spec.template'],
  Secret: ['type'],
  Service: ['spec.clusterIP', 'spec.clusterIPs', 'spec.ipFamilies'],
};

/** Without its replicas a workload would go down to one pod. */
function neverDropped({ kind }: ObjectRef): string[] {
  return ['metadata.finalizers', 'metadata.ownerReferences', 'spec.replicas', ...(NEVER_DROPPED[kind] ?? [])];
}

export function isNeverDropped(ref: ObjectRef, shape: string): boolean {
  return neverDropped(ref).some((kept) => `${shape}.`.startsWith(`${kept}.`));
}

/**
 * The object's content without the live fields that the chart does not set. What the server or another manager set stays.
 * `released` are the field managers that the stamp releases.
 */
export function exactContent(write: HelmWrite, released: string[]): JsonMap {
  const { ref, live } = write;
  const entries = live.metadata.managedFields ?? [];
  const formerAppliers = [...released, ...managersWhere(live.metadata, isKubectl)];
  // A server-side Helm removes what it owns and no longer sends.
  const isHelms = ({ manager, operation }: FieldsEntry) =>
    write.method === 'server' && manager === HELM_FIELD_MANAGER && operation === 'Apply';
  const isFormer = (entry: FieldsEntry) => isReleased(entry, formerAppliers) || isHelms(entry);
  // After an earlier stamp, the former applier's fields are in the record.
  const record = recordIfReadable(ref, live.metadata);
  const saved = (record && unpackFields(record)) ?? [];
  const others = entries.filter((entry) => !isFormer(entry) && entry.manager !== FIELD_MANAGER);
  const former = entries.length === 0 ? true : fieldsOf([...entries.filter(isFormer), ...saved]);
  return withoutFields(write, former, others);
}

/** The object as `write.desired` has it, with only those other fields that someone else has set since it was found. */
export function restoredContent(write: HelmWrite): JsonMap {
  const ours = [HELM_FIELD_MANAGER, FIELD_MANAGER, EDIT_FIELD_MANAGER];
  const others = (write.live.metadata.managedFields ?? []).filter(({ manager = '' }) => !ours.includes(manager));
  return withoutFields(write, true, others);
}

function withoutFields(write: HelmWrite, former: Fields, others: FieldsEntry[]): JsonMap {
  const { ref, live, schema } = write;
  const staying = neverDropped(ref).reduce(
    (fields, path) => union(fields, asFields(path.split('.'))),
    fieldsOf(others),
  );

  const [before, wanted] = [contentOf(ref, live), contentOf(ref, write.desired)];
  const pruned = asMap(prune(before, wanted, former, staying, schema));
  // The server fills in the account's name from this older field.
  const pod = asMap(podTemplateOf(ref, pruned).spec);
  if (pod.serviceAccountName === undefined) delete pod.serviceAccount;
  const previous = write.previous && contentOf(ref, write.previous);
  return merge(pruned, wanted, previous, mergeRules({ ...write, method: 'client' }));
}

const WHOLE = '*';

function asFields([key, ...rest]: string[]): JsonMap {
  return key === undefined ? { [WHOLE]: {} } : { [`f:${key}`]: asFields(rest) };
}

function fieldsOf(entries: FieldsEntry[]): JsonMap {
  return entries.map(withStringDataAsData).reduce<JsonMap>((all, { fieldsV1 = {} }) => union(all, fieldsV1), {});
}

/** `value` without what the former applier set, and neither the chart nor anyone else does. Undefined removes it. */
function prune(value: unknown, wanted: unknown, former: Fields, staying: unknown, schema: Schema): unknown {
  if (former === undefined || dig(staying, WHOLE) !== undefined) return value;
  if (staying === undefined && wanted === undefined) return undefined;
  // An owned field with nothing below it is the whole value, as on a selector. The merge then puts in the chart's.
  if (former !== true && isEmpty(former)) return staying === undefined && schema.isAtomic ? undefined : value;
  const within = (key: string) => (former === true ? true : (dig(former, key) as Fields));
  if (isMap(value)) {
    const fields = Object.entries(value).map(([key, field]) => [
      key,
      prune(field, dig(wanted, key) ?? undefined, within(`f:${key}`), dig(staying, `f:${key}`), schema.field(key)),
    ]);
    return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
  }
  const label = Array.isArray(value) && labelBy(schema.applyKeys, schema);
  if (!label) return value;
  const markOn = (fields: unknown, item: unknown) =>
    Object.keys(asMap(fields)).find((key) =>
      key.startsWith('k:') ? label(tryParseJson(key.slice(2))) === label(item) : key === `v:${toJson(item)}`,
    ) ?? '';
  return value.flatMap((item) => {
    const successor = asList(wanted).find((other) => label(other) === label(item));
    const rest = prune(
      item,
      successor,
      within(markOn(former, item)),
      dig(staying, markOn(staying, item)),
      schema.items,
    );
    // An item that another manager has a part of stays whole: without its name or its image it would be no item.
    return rest === undefined ? [] : [successor === undefined ? item : rest];
  });
}

/** `content` without the fields that these entries own and `wanted` lacks. */
export function withoutManaged(content: JsonMap, wanted: JsonMap, entries: FieldsEntry[], schema: Schema): JsonMap {
  return asMap(prune(content, wanted, fieldsOf(entries), undefined, schema));
}
