import { unique } from '../util/collections.js';
import { asMap, dig, isEmpty, isMap, type JsonMap } from '../util/json.js';
import type { FieldsEntry, LiveMetadata } from './kubernetes.js';
import { FIELD_MANAGER, RECORD } from './marks.js';

/** `before-first-apply` is the server's name for whoever wrote an object that has no `managedFields`. */
export function isKubectl(manager: string): boolean {
  return manager !== FIELD_MANAGER && /^(?:kubectl(?:$|-|\.exe$)|before-first-apply$)/.test(manager);
}

/** Those of the object's field managers that pass the test. */
export function managersWhere({ managedFields = [] }: LiveMetadata, test: (manager: string) => boolean): string[] {
  return unique([...managedFields.map(({ manager = '' }) => manager), 'before-first-apply']).filter(test);
}

export function isReleased(entry: FieldsEntry, released: string[]): boolean {
  return entry.subresource !== 'status' && released.includes(entry.manager ?? '');
}

export function managesKey(entry: FieldsEntry, section: 'labels' | 'annotations', key: string): boolean {
  return dig(entry.fieldsV1, 'f:metadata', `f:${section}`, `f:${key}`) !== undefined;
}

/**
 * An entry that keeps the list from being empty. With an empty list the server stops tracking, and at the next apply
 * gives every field to `before-first-apply`: the conflict would be back.
 */
export function ownEntry(apiVersion: string, ...annotations: string[]): FieldsEntry {
  const keys = annotations.length > 0 ? annotations : [RECORD];
  return {
    manager: FIELD_MANAGER,
    operation: 'Update',
    apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:metadata': { 'f:annotations': Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) } },
  };
}

export function orOwnEntry(entries: FieldsEntry[], apiVersion: string): FieldsEntry[] {
  return entries.length > 0 ? entries : [ownEntry(apiVersion)];
}

/** The current entries with the saved ones back. A manager that wrote again since keeps both sets of fields. */
export function restoreManagedFields(current: FieldsEntry[], saved: FieldsEntry[]): FieldsEntry[] {
  const identity = (entry: FieldsEntry) =>
    [entry.manager, entry.operation, entry.operation === 'Apply' ? '' : entry.apiVersion, entry.subresource].join('\n');
  const entries = new Map(saved.map((entry) => [identity(entry), entry]));
  for (const entry of current) {
    if (entry.manager === FIELD_MANAGER) continue;
    const earlier = entries.get(identity(entry));
    entries.set(identity(entry), { ...entry, fieldsV1: union(earlier?.fieldsV1 ?? {}, entry.fieldsV1 ?? {}) });
  }
  // The server ignores an empty list; one empty entry clears it.
  return entries.size > 0 ? [...entries.values()] : [{}];
}

export function union(a: JsonMap, b: JsonMap): JsonMap {
  const merged = { ...a };
  for (const [key, inner] of Object.entries(b)) merged[key] = union(asMap(a[key]), asMap(inner));
  return merged;
}

/** The fields of `a` that are not in `b`, and not below one that `b` has whole. */
export function difference(a: JsonMap, b: JsonMap): JsonMap {
  const entries = Object.entries(a).flatMap(([key, inner]) => {
    const lost = b[key];
    if (!isMap(lost)) return [[key, inner]];
    const rest = isEmpty(lost) ? {} : difference(asMap(inner), lost);
    return isEmpty(rest) ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries);
}

/** An apply of a Secret owns the `stringData` that it sent, not the `data` that this became. */
export function withStringDataAsData(entry: FieldsEntry): FieldsEntry {
  const { fieldsV1 = {} } = entry;
  return fieldsV1['f:stringData']
    ? { ...entry, fieldsV1: union(fieldsV1, { 'f:data': fieldsV1['f:stringData'] }) }
    : entry;
}
