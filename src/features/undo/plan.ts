import type { LiveMetadata, StringMap } from '../../model/kubernetes.js';
import { GUARD_MARKER, isOwnedBy, isSameRelease, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../../model/marks.js';
import { restoreClaims } from '../../ownership/field-claims.js';
import { type Change, type GuardOptions, isGuarded, restoredRecord } from '../../ownership/guard.js';
import type { Note } from '../../ownership/reason.js';
import { type Replaced, requireRecord, unpackFields } from '../../ownership/record.js';
import { decided } from '../../plan/plan.js';
import type { Listing } from '../../releases/history.js';
import type { ObjectRef, Release } from '../../report/schema.js';

export function undoChange(
  ref: ObjectRef,
  metadata: LiveMetadata,
  release: Release,
  listing: Listing,
): Change<UndoState> {
  if (!isOwnedBy(metadata, release)) return decided('unchanged', { code: 'not-owned' });
  const record = requireRecord(ref, metadata);
  if (!record || !isSameRelease(record.release, release)) return decided('unchanged', { code: 'adopted-elsewhere' });
  if (listing === 'deletable') return decided('blocked', { code: 'deletable' });

  const notes: Note[] = [];
  const annotations = restore(metadata.annotations, record.annotations);
  annotations[RECORD] = record.annotations[RECORD]?.was ?? null;
  if (listing === 'unlisted' && annotations[RECORD] === null && metadata.annotations?.[GUARD_MARKER] !== undefined)
    annotations[GUARD_MARKER] = null;
  if (listing === 'kept') {
    // An upgrade that drops the object, or a rollback, looks at the live annotation only.
    delete annotations[RESOURCE_POLICY];
    if (!sparedByUpgrade(metadata)) annotations[RESOURCE_POLICY] = 'keep';
    notes.push({ code: 'keep-stays' });
  }
  if (record.managedFieldsOmitted) notes.push({ code: 'claims-not-restored' });
  return {
    ...decided('restorable', { code: 'adopted-by', by: record.by, at: record.at }, ...notes),
    patch: {
      labels: restore(metadata.labels, record.labels),
      annotations,
      managedFields: restoreClaims(metadata.managedFields ?? [], unpackFields(record) ?? []),
    },
  };
}

/** A key that no longer holds what we wrote was edited by someone else, and stays. */
function restore(current: StringMap | undefined, replaced: Replaced): Record<string, string | null> {
  const untouched = Object.entries(replaced).filter(([key, { set }]) => (current?.[key] ?? null) === set);
  return Object.fromEntries(untouched.map(([key, { was }]) => [key, was]));
}

export function unguardChange(ref: ObjectRef, metadata: LiveMetadata, options: GuardOptions): Change<UnguardState> {
  if (!isOwnedBy(metadata, options.release)) return decided('unchanged', { code: 'not-owned' });
  const live = requireRecord(ref, metadata);
  if (!isGuarded(ref, metadata, options.history)) {
    const why = !live ? 'not-adopted' : live.guard === 'user' ? 'users-keep' : 'no-guard';
    return decided('unchanged', { code: why });
  }
  const record = live ?? restoredRecord(ref, metadata, options);
  const stays =
    record.guard === 'user' ? 'users-keep' : record.guard === 'chart' || options.chartKeeps ? 'charts-keep' : undefined;
  const annotations = {
    [RECORD]: JSON.stringify({
      ...record,
      guard: stays === 'users-keep' ? 'user' : 'off',
      unguarded: options.attribution,
    }),
    [GUARD_MARKER]: null,
    ...(!stays && { [RESOURCE_POLICY]: null }),
  };
  return { ...decided('guarded', { code: stays ?? 'guard-ends' }), patch: { annotations } };
}

export const UNDO_STATES = ['restored', 'restorable', 'unchanged', 'absent', 'blocked', 'skipped'] as const;

export const UNGUARD_STATES = ['unguarded', 'guarded', 'unchanged', 'absent', 'blocked', 'skipped'] as const;

export type UndoState = (typeof UNDO_STATES)[number];

export type UnguardState = (typeof UNGUARD_STATES)[number];
