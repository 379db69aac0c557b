import { guardMemory } from '../helm/releases/guard-memory.js';
import type { History } from '../helm/releases/history.js';
import type { FieldsEntry, LiveMetadata, StringMap } from '../objects/kubernetes.js';
import { managesKey } from '../objects/managed-fields.js';
import type { Rendered } from '../objects/manifests/objects.js';
import { FIELD_MANAGER, GUARD_MARKER, helmMarks, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { Failure } from '../util/errors.js';
import { asText, mapValues } from '../util/json.js';
import { type AdoptionRecord, type Attribution, RECORD_VERSION, readRecord } from './record.js';

/** We note the guard in three places. If Helm erases one, the next deploy restores it from another. */
export type GuardPart = 'live' | 'manifest' | 'record';

/**
 * Whether the object is to be kept from deletion. The record decides, not the live `keep`: Helm 3 removes that in any
 * upgrade that runs without us. Where Helm has erased the record, the marker and the history decide.
 */
export function isGuarded(ref: ObjectRef, metadata: LiveMetadata, history?: History): boolean {
  const record = readRecord(ref, metadata);
  // If the record cannot be read, assume a guard: that loses nothing.
  if (record instanceof Failure) return true;
  if (record) return record.guard !== 'off' && !record.unguarded;
  return showsGuard(metadata) || guardMemory(history)(ref) !== undefined;
}

/** What is left of a guard on an object that has lost its record: the marker, or a `keep` that the server credits to us. */
function showsGuard(metadata: LiveMetadata): boolean {
  const isOurKeep = (entry: FieldsEntry) =>
    entry.manager === FIELD_MANAGER && managesKey(entry, 'annotations', RESOURCE_POLICY);
  const ourKeep = sparedByUpgrade(metadata) && metadata.managedFields?.some(isOurKeep);
  return Boolean(ourKeep) || metadata.annotations?.[GUARD_MARKER] !== undefined;
}

/** We once wrote to the object, and its record is gone. */
export function lostRecord({ annotations, managedFields = [] }: LiveMetadata): boolean {
  return annotations?.[RECORD] === undefined && managedFields.some(({ manager }) => manager === FIELD_MANAGER);
}

/** The parts of its guard that an owned object lacks. `copies` are its documents in the release's current manifest. */
export function missingGuard(
  ref: ObjectRef,
  metadata: LiveMetadata,
  copies: Rendered[],
  history?: History,
): GuardPart[] {
  if (!isGuarded(ref, metadata, history)) return [];
  const whole: Record<GuardPart, boolean> = {
    live: sparedByUpgrade(metadata),
    manifest: copies.length > 0 && copies.every(({ keep }) => keep),
    record: metadata.annotations?.[RECORD] !== undefined,
  };
  return (['live', 'manifest', 'record'] as const).filter((part) => !whole[part]);
}

/** The annotations that the rendered copy of an owned object needs. `replacing` says that Helm overwrites it whole. */
export function renderedGuard(
  ref: ObjectRef,
  metadata: LiveMetadata,
  replacing: boolean,
  history?: History,
): StringMap {
  const read = readRecord(ref, metadata);
  const record = read instanceof Failure ? undefined : read;
  const usersKeep = record?.guard === 'user' && sparedByUpgrade(metadata);
  return {
    ...(isGuarded(ref, metadata, history) ? GUARD : usersKeep && { [RESOURCE_POLICY]: 'keep' }),
    ...(record && (replacing || record.inManifest) && { [RECORD]: JSON.stringify({ ...record, inManifest: true }) }),
  };
}

export const GUARD: StringMap = { [RESOURCE_POLICY]: 'keep', [GUARD_MARKER]: 'true' };

export interface GuardOptions {
  release: Release;
  attribution: Attribution;
  history: History | undefined;
  /** The chart sets `keep` itself. */
  chartKeeps: boolean;
}

/** The annotations that make a guarded object's live half whole again. */
export function restoredGuard(ref: ObjectRef, metadata: LiveMetadata, options: GuardOptions): StringMap {
  return {
    ...(!sparedByUpgrade(metadata) && { [RESOURCE_POLICY]: 'keep' }),
    ...(metadata.annotations?.[RECORD] === undefined && {
      [RECORD]: JSON.stringify(restoredRecord(ref, metadata, options)),
    }),
  };
}

/** The history's copy of an erased record, or else one that says what a plain adoption would have. */
export function restoredRecord(ref: ObjectRef, metadata: LiveMetadata, options: GuardOptions): AdoptionRecord {
  const { release, attribution, history, chartKeeps } = options;
  const saved = asText(guardMemory(history)(ref)?.annotations[RECORD]);
  const copy = saved === undefined ? undefined : readRecord(ref, { ...metadata, annotations: { [RECORD]: saved } });
  if (copy && !(copy instanceof Failure) && copy.guard !== 'off' && !copy.unguarded) return copy;
  const { labels, annotations } = helmMarks(release);
  const added = (keys: StringMap) => mapValues(keys, (set) => ({ was: null, set }));
  return {
    version: RECORD_VERSION,
    ...attribution,
    release,
    guard: chartKeeps ? 'chart' : 'ours',
    restored: true,
    labels: added(labels),
    annotations: added({ ...annotations, [RESOURCE_POLICY]: 'keep' }),
  };
}

const GUARD_GAPS: Record<GuardPart, string> = {
  live: 'the live object has no keep, so a rollback or a drop would delete it',
  manifest: "the release's manifest has no keep for it, so an uninstall would delete it",
  record: 'its record was erased',
};

export function sayMissingGuard(missing: GuardPart[]): string {
  return `its guard is incomplete: ${missing.map((part) => GUARD_GAPS[part]).join('; ')}`;
}
