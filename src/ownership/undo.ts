import type { LiveMetadata, StringMap } from '../model/kubernetes.js';
import { isOwnedBy, isSameRelease, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import type { ObjectRef, Release, UndoState } from '../model/report.js';
import { restoreClaims } from './field-claims.js';
import { type Change, unchanged } from './guard.js';
import { type Replaced, requireRecord, unpackFields } from './record.js';

/** How a release's stored manifest lists an object: not at all, with `keep`, or so that uninstall deletes it. */
export type Listing = 'unlisted' | 'kept' | 'deletable';

export function undo(ref: ObjectRef, metadata: LiveMetadata, release: Release, listing: Listing): Change<UndoState> {
  if (!isOwnedBy(metadata, release)) return unchanged('does not belong to this release');
  const record = requireRecord(ref, metadata);
  if (!record || !isSameRelease(record.release, release)) return unchanged('was not adopted into this release');
  if (listing === 'deletable') {
    const reason = "is in the release's stored manifest without keep: helm uninstall would delete it";
    return { state: 'blocked', reason, warnings: [] };
  }

  const warnings: string[] = [];
  const annotations = restore(metadata.annotations, record.annotations);
  annotations[RECORD] = record.annotations[RECORD]?.was ?? null;
  if (listing === 'kept') {
    // An upgrade that drops the object, or a rollback, looks at the live annotation only.
    delete annotations[RESOURCE_POLICY];
    if (!sparedByUpgrade(metadata)) annotations[RESOURCE_POLICY] = 'keep';
    warnings.push(
      `is still in the release's stored manifest, so ${RESOURCE_POLICY}=keep stays; take it out of the chart, or the next upgrade takes it back`,
    );
  }
  if (record.managedFieldsOmitted)
    warnings.push('the record had no room for its field managers: they are not restored');
  return {
    state: 'restorable',
    reason: `adopted by ${record.by} at ${record.at}`,
    warnings,
    patch: {
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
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
