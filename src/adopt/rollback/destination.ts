/** Which revision a rollback goes back to. */

import type { TargetRelease } from '../../helm/cluster.js';
import { isAsFound, unfinishedAdoption } from '../../helm/releases/as-found.js';
import { type History, hasSucceeded, type Records } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { readFormer } from '../../kube/read-many.js';
import { refOf } from '../../objects/kubernetes.js';
import { describeRelease, isOwnedBy } from '../../objects/marks.js';
import { isGuarded } from '../../ownership/guard.js';
import { UsageError } from '../../util/errors.js';
import { unchangedAdoption } from './unchanged.js';

/** A number, the state before the last adoption, the last success `upTo` a revision, or by default one back. */
export type Wanted = number | 'as-found' | { upTo: number } | undefined;

/** The revision may be one that Helm's history lacks, or has in another form. */
export async function destinationOf(
  target: TargetRelease,
  records: Records,
  history: History,
  wanted: Wanted,
): Promise<Revision> {
  const { release } = target;
  const { latest, revisions } = history;
  if (wanted === 'as-found') return asFoundIn(target, records, history);
  const upTo = typeof wanted === 'object' ? wanted.upTo : latest.number - 1;
  const unfinished = typeof wanted !== 'number' && unfinishedAdoption(history, upTo + 1);
  if (unfinished) return unfinished;
  // A rollback that fails marks the failed revision as superseded, so of the later ones only our own count.
  const lastSuccess = () =>
    revisions.find((one) => hasSucceeded(one) && (one.number <= upTo || one.found.length > 0 || one.isOnlyAsFound));
  const number = typeof wanted === 'object' ? lastSuccess()?.number : (wanted ?? upTo);
  const revision = revisions.find((stored) => stored.number === number);
  if (revision) return revision;
  const unchanged = !wanted && latest.number === 1 && (await unchangedAdoption(target, history, undefined));
  if (unchanged) return unchanged;
  throw new UsageError(
    `${describeRelease(release)} has no revision ${number ? number : 'before its first'}`,
    `Its revisions are: ${revisions
      .map((stored) => stored.number)
      .reverse()
      .join(', ')}.`,
  );
}

async function asFoundIn(target: TargetRelease, { asFound }: Records, history: History): Promise<Revision> {
  const inHistory = history.revisions.find(isAsFound);
  const stored =
    asFound && isAsFound(asFound) && (inHistory || (await isStillAdopted(target, asFound))) ? asFound : inHistory;
  const revision = (await unchangedAdoption(target, history, stored)) ?? stored;
  if (revision) return revision;
  throw new UsageError(
    `${describeRelease(target.release)} has no revision "as found"`,
    'It adopted nothing, or it did so with --no-guard or with an earlier kubectl-adopt. Name a revision of `helm history`.',
  );
}

/** Our copy outlasts an uninstall, and a later release of that name may have nothing to do with its objects. */
async function isStillAdopted({ cluster, release }: TargetRelease, copy: Revision): Promise<boolean> {
  const refs = copy.found.map((object) => refOf({ ...object, namespace: copy.namespaceOf(object) }));
  return (await readFormer(cluster, refs, 'metadata')).some(
    ({ live, ...ref }) => live && isOwnedBy(live.metadata, release) && isGuarded(ref, live.metadata),
  );
}
