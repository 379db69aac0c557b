import type { Listing } from '../../helm/releases/history.js';
import type { LiveMetadata, StringMap } from '../../objects/kubernetes.js';
import { restoreManagedFields } from '../../objects/managed-fields.js';
import {
  GUARD_MARKER,
  isOwnedBy,
  isSameRelease,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { type GuardOptions, isGuarded, restoredRecord } from '../../ownership/guard.js';
import type { Manager } from '../../ownership/managers/manager.js';
import { isNothing, protectionBy } from '../../ownership/protection.js';
import { type Replaced, requireRecord, unpackFields } from '../../ownership/record.js';
import type { MetadataChange } from '../../plan/step.js';
import { type Finding, warning } from '../../util/findings.js';
import { without } from '../../util/json.js';

export const UNDO_STATES = ['restored', 'restorable', 'unchanged', 'absent', 'blocked', 'skipped'] as const;
export const UNGUARD_STATES = ['unguarded', 'guarded', 'unchanged', 'absent', 'blocked', 'skipped'] as const;
export type UndoState = (typeof UNDO_STATES)[number];
export type UnguardState = (typeof UNGUARD_STATES)[number];

export const KEEP_STAYS = warning(
  'kept',
  `is still in the release's stored manifest, so ${RESOURCE_POLICY}=keep stays, and the next upgrade takes it back unless it leaves the chart`,
);
const NOT_OWNED = { state: 'unchanged', reason: 'does not belong to this release' } as const;
const USERS_KEEP = `its keep is older than the adoption, and stays until you remove ${RESOURCE_POLICY}`;

export function undoChange(
  ref: ObjectRef,
  metadata: LiveMetadata,
  release: Release,
  listing: Listing,
  /** The former managers that would delete it without their protecting marks. */
  pruning: Manager[] = [],
): MetadataChange<UndoState> {
  if (!isOwnedBy(metadata, release)) return NOT_OWNED;
  const record = requireRecord(ref, metadata);
  if (!record || !isSameRelease(record.release, release))
    return { state: 'unchanged', reason: 'was not adopted into this release' };
  if (listing === 'deletable')
    return {
      state: 'blocked',
      reason: "is in the release's stored manifest without keep: helm uninstall would delete it",
    };

  const findings: Finding[] = [];
  const stay = protectionBy(pruning, metadata);
  if (!isNothing(stay))
    findings.push(
      warning(
        'kept',
        `has left the source of ${pruning.map(({ title }) => title).join(' and ')}, so the marks against pruning stay`,
      ),
    );
  const annotations = restore(metadata.annotations, without(record.annotations, Object.keys(stay.annotations)));
  annotations[RECORD] = record.annotations[RECORD]?.was ?? null;
  if (listing === 'unlisted' && annotations[RECORD] === null && metadata.annotations?.[GUARD_MARKER] !== undefined)
    annotations[GUARD_MARKER] = null;
  if (listing === 'kept') {
    // An upgrade that drops the object, or a rollback, looks at the live annotation only.
    delete annotations[RESOURCE_POLICY];
    if (!sparedByUpgrade(metadata)) annotations[RESOURCE_POLICY] = 'keep';
    findings.push(KEEP_STAYS);
  }
  if (record.managedFieldsOmitted)
    findings.push(warning('partial-record', 'the record had no room for its field managers: they are not restored'));
  const labels = restore(metadata.labels, without(record.labels, Object.keys(stay.labels)));
  const managedFields = restoreManagedFields(metadata.managedFields ?? [], unpackFields(record) ?? []);
  return {
    state: 'restorable',
    reason: `adopted by ${record.by} at ${record.at}`,
    findings,
    patch: { labels, annotations, managedFields },
  };
}

/** A key that no longer holds what we wrote was edited by someone else, and stays. */
function restore(current: StringMap | undefined, replaced: Replaced): Record<string, string | null> {
  const untouched = Object.entries(replaced).filter(([key, { set }]) => (current?.[key] ?? null) === set);
  return Object.fromEntries(untouched.map(([key, { was }]) => [key, was]));
}

export function unguardChange(
  ref: ObjectRef,
  metadata: LiveMetadata,
  options: GuardOptions,
): MetadataChange<UnguardState> {
  if (!isOwnedBy(metadata, options.release)) return NOT_OWNED;
  const live = requireRecord(ref, metadata);
  if (!isGuarded(ref, metadata, options.history))
    return {
      state: 'unchanged',
      reason: !live ? 'was not adopted by kubectl-adopt' : live.guard === 'user' ? USERS_KEEP : 'has no guard',
    };

  const record = live ?? restoredRecord(ref, metadata, options);
  const usersKeep = record.guard === 'user';
  const stays = usersKeep
    ? USERS_KEEP
    : (record.guard === 'chart' || options.chartKeeps) && "the chart's own keep stays";
  const annotations = {
    [RECORD]: JSON.stringify({ ...record, guard: usersKeep ? 'user' : 'off', unguarded: options.attribution }),
    [GUARD_MARKER]: null,
    ...(!stays && { [RESOURCE_POLICY]: null }),
  };
  return { state: 'guarded', reason: stays || 'Helm may delete it after the next upgrade', patch: { annotations } };
}
