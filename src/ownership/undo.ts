import type { LiveMetadata, StringMap } from '../model/kubernetes.js';
import { GUARD_MARKER, isOwnedBy, isSameRelease, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import { decided } from '../model/plan.js';
import type { Note } from '../model/reason.js';
import type { ObjectRef, Release } from '../model/report.js';
import type { UndoState } from '../model/states.js';
import type { Listing } from '../releases/history.js';
import { restoreClaims } from './field-claims.js';
import type { Change } from './guard.js';
import { type Replaced, requireRecord, unpackFields } from './record.js';

export function undo(ref: ObjectRef, metadata: LiveMetadata, release: Release, listing: Listing): Change<UndoState> {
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
