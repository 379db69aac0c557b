import { gunzipSync, gzipSync } from 'node:zlib';
import { Failure } from '../model/errors.js';
import { dig, isMap, tryParseJson } from '../model/json.js';
import { type FieldsEntry, type LiveMetadata, nameOf } from '../model/kubernetes.js';
import { RECORD } from '../model/marks.js';
import type { ObjectRef, Release } from '../model/report.js';

export const RECORD_VERSION = 1;
export const UNKNOWN_IDENTITY = 'unknown';

export interface Attribution {
  /** The user name that the API server reported. */
  by: string;
  at: string;
  reason?: string;
}

/** For each key that the stamp changed: what it held and what we wrote. Null stands for no such key. */
export type Replaced = Record<string, { was: string | null; set: string | null }>;

/** Whose `keep` guards the object: one that we added, one that was live already, the chart's own, or none. */
export type Guard = 'ours' | 'user' | 'chart' | 'off';
const GUARDS: unknown[] = ['ours', 'user', 'chart', 'off'];

/** The `kubectl-adopt/record` annotation. Users store this: every later release must read version 1. */
export interface AdoptionRecord extends Attribution {
  version: typeof RECORD_VERSION;
  release: Release;
  from?: string[];
  guard: Guard;
  unguarded?: Attribution;
  labels: Replaced;
  annotations: Replaced;
  /** The `managedFields` entries that the stamp removed or took fields from; a string is their gzip in base64. */
  managedFields?: FieldsEntry[] | string;
  /** They did not fit the size limit. */
  managedFieldsOmitted?: true;
  /** The record is in the release's manifest too, so the render must repeat it or Helm would remove it. */
  inManifest?: true;
}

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

/** The record, undefined when there is none, or what is wrong with it. */
export function readRecord(ref: ObjectRef, metadata: LiveMetadata): AdoptionRecord | Failure | undefined {
  const text = metadata.annotations?.[RECORD];
  if (text === undefined) return undefined;
  const value = tryParseJson(text);
  const version = dig(value, 'version');
  if (typeof version === 'number' && version > RECORD_VERSION) {
    return new Failure(
      `the ${RECORD} annotation of ${nameOf(ref)} has version ${version}, newer than this kubectl-adopt knows`,
      'Upgrade kubectl-adopt.',
    );
  }
  if (isRecord(value) && unpackFields(value)) return value;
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

function isRecord(value: unknown): value is AdoptionRecord {
  const isText = (field: unknown) => typeof field === 'string';
  const isChange = (change: unknown) => [dig(change, 'was'), dig(change, 'set')].every((v) => v === null || isText(v));
  const isReplaced = (field: unknown) => isMap(field) && Object.values(field).every(isChange);
  return (
    isMap(value) &&
    value.version === RECORD_VERSION &&
    [value.by, value.at, dig(value, 'release', 'name'), dig(value, 'release', 'namespace')].every(isText) &&
    GUARDS.includes(value.guard) &&
    isReplaced(value.labels) &&
    isReplaced(value.annotations)
  );
}
