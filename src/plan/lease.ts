/** A pending revision keeps plain Helm and other runs of ours from starting, for as long as a run's writes are half done. */

import { randomUUID } from 'node:crypto';
import { editedRevision } from '../helm/releases/codec.js';
import { leaseAnnotation, leaseOn } from '../helm/releases/lease.js';
import type { Revision } from '../helm/releases/revision.js';
import { deleteRecord, rewrite, store } from './history.js';
import { type WriteStage, writeStage } from './plan.js';

export type PendingStatus = 'pending-install' | 'pending-upgrade' | 'pending-rollback';

/** The revision under this run's mark. It has the status `meanwhile`, and `afterwards` once the mark is gone. */
export function underLease(revision: Revision, meanwhile: string, afterwards: string | undefined): Revision {
  const annotations = leaseAnnotation({ run: randomUUID(), status: afterwards, renewals: 0 });
  return editedRevision(revision, { info: { status: meanwhile }, annotations });
}

export function takeLease(leased: Revision, stored: Revision | undefined, summary: string): WriteStage {
  return writeStage('history', [store(leased, stored)], { summary, lease: 'take' });
}

/** Gives the revision the status that its mark names. */
export function endLease(leased: Revision): WriteStage {
  const status = leaseOn(leased.record.live.metadata)?.status;
  const action = status
    ? rewrite(leased, { info: { status }, annotations: leaseAnnotation(undefined) })
    : deleteRecord(leased);
  return writeStage('history', [action], { summary: 'let Helm work on the release again', lease: 'end' });
}

/** Makes the latest revision pending, and then as it was. A release that has none gets one for that time. */
export function leaseOnLatest(
  latest: Revision | undefined,
  blank: () => Revision,
  status: PendingStatus,
): [take: WriteStage, end: WriteStage] {
  const leased = underLease(latest ?? blank(), status, latest?.status);
  return [takeLease(leased, latest, 'make the release pending, so that no other run starts'), endLease(leased)];
}
