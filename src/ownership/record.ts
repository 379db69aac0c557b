import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { type FieldsEntry, type LiveMetadata, nameOf } from '../objects/kubernetes.js';
import { RECORD, RELEASE_NAME, RELEASE_NAMESPACE } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { Failure } from '../util/errors.js';
import { dig, isMap, tryParseJson } from '../util/json.js';

export const RECORD_VERSION = 1;
export const UNKNOWN_IDENTITY = 'unknown';

const AttributionSchema = v.object({
  /** The user name that the API server reported. */
  by: v.string(),
  at: v.string(),
  reason: v.optional(v.string()),
});
export type Attribution = v.InferOutput<typeof AttributionSchema>;

/** For each key that the stamp changed: what it held and what we wrote. Null stands for no such key. */
const ReplacedSchema = v.record(v.string(), v.object({ was: v.nullable(v.string()), set: v.nullable(v.string()) }));
export type Replaced = v.InferOutput<typeof ReplacedSchema>;

/** Whose `keep` guards the object: one that we added, one that was live already, the chart's own, or none. */
const GuardSchema = v.picklist(['ours', 'user', 'chart', 'off']);
export type Guard = v.InferOutput<typeof GuardSchema>;

/** A manager that the object was taken from, and that has to let go of it. */
const FormerSchema = v.object({
  manager: v.string(),
  resource: v.optional(
    v.object({ group: v.string(), kind: v.string(), namespace: v.optional(v.string()), name: v.string() }),
  ),
});
export type Former = v.InferOutput<typeof FormerSchema>;

/** The `kubectl-adopt/record` annotation. Users store this: every later release must read version 1. */
const RecordSchema = v.object({
  version: v.literal(RECORD_VERSION),
  ...AttributionSchema.entries,
  release: v.object({ name: v.string(), namespace: v.string() }),
  from: v.optional(v.array(v.string())),
  /** Records of earlier releases lack this. It is never rewritten: the cluster and the user's mark show what is done. */
  formers: v.optional(v.array(FormerSchema)),
  guard: GuardSchema,
  unguarded: v.optional(AttributionSchema),
  /** Helm erased the record of the adoption: `by` and `at` are those of the run that wrote this one. */
  restored: v.optional(v.literal(true)),
  /** Helm changed none of the objects of this adoption, so no revision "as found" was stored. */
  unchanged: v.optional(v.literal(true)),
  labels: ReplacedSchema,
  annotations: ReplacedSchema,
  /** The `managedFields` entries that the stamp removed or took fields from; a string is their gzip in base64. */
  managedFields: v.optional(v.union([v.array(v.custom<FieldsEntry>(isMap)), v.string()])),
  /** They did not fit the size limit. */
  managedFieldsOmitted: v.optional(v.literal(true)),
  /** The record is in the release's manifest too, so the render must repeat it or Helm would remove it. */
  inManifest: v.optional(v.literal(true)),
});
export type AdoptionRecord = v.InferOutput<typeof RecordSchema>;

const COMPRESS_ABOVE = 4096;
const MAX_UNPACKED = 16 * 1024 * 1024;

export function packFields(entries: FieldsEntry[]): FieldsEntry[] | string {
  const json = JSON.stringify(entries);
  return json.length > COMPRESS_ABOVE ? gzipSync(json).toString('base64') : entries;
}

/** Undefined when the packed text is damaged. */
export function unpackFields({ managedFields = [] }: AdoptionRecord): FieldsEntry[] | undefined {
  let entries: unknown = managedFields;
  if (typeof managedFields === 'string') {
    try {
      entries = JSON.parse(
        gunzipSync(Buffer.from(managedFields, 'base64'), { maxOutputLength: MAX_UNPACKED }).toString(),
      );
    } catch {
      return undefined;
    }
  }
  return Array.isArray(entries) && entries.every(isMap) ? entries : undefined;
}

/** Deciding about one object asks for its record several times in a row. */
let lastRead: { text: string; record: Readonly<AdoptionRecord> } | undefined;

/** The record, undefined when there is none, or what is wrong with it. */
export function readRecord(
  ref: ObjectRef,
  metadata: Pick<LiveMetadata, 'annotations'>,
): Readonly<AdoptionRecord> | Failure | undefined {
  const text = metadata.annotations?.[RECORD];
  if (text === undefined) return undefined;
  if (lastRead?.text === text) return lastRead.record;
  const value = tryParseJson(text);
  const version = dig(value, 'version');
  if (typeof version === 'number' && version > RECORD_VERSION) {
    return new Failure(
      `the ${RECORD} annotation of ${nameOf(ref)} has version ${version}, newer than this kubectl-adopt knows`,
      'Upgrade kubectl-adopt.',
    );
  }
  if (v.is(RecordSchema, value) && unpackFields(value)) {
    lastRead = { text, record: value };
    return value;
  }
  return new Failure(
    `the ${RECORD} annotation of ${nameOf(ref)} is damaged`,
    'Restore the annotation from a backup, or remove it and edit the labels and annotations by hand.',
  );
}

export function requireRecord(ref: ObjectRef, metadata: LiveMetadata): AdoptionRecord | undefined {
  const record = readRecord(ref, metadata);
  if (record instanceof Failure) throw record;
  return record;
}

/** The record, or undefined when the object has none or it cannot be read. */
export function recordIfReadable(
  ref: ObjectRef,
  metadata: Pick<LiveMetadata, 'annotations'>,
): AdoptionRecord | undefined {
  const record = readRecord(ref, metadata);
  return record instanceof Failure ? undefined : record;
}

/** The release that the object's marks named before its adoption, if that was another. */
export function formerRelease({ from, release, annotations }: AdoptionRecord): Release | undefined {
  const [name, namespace] = [RELEASE_NAME, RELEASE_NAMESPACE].map((key) => annotations[key]?.was);
  if (!from || (!name && !namespace)) return undefined;
  return { name: name ?? release.name, namespace: namespace ?? release.namespace };
}
