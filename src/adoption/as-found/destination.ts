/** Which revision a rollback goes back to. */

import type { TargetRelease } from '../../cluster/cluster.js';
import { readFormer } from '../../cluster/observe.js';
import { UsageError } from '../../model/errors.js';
import { dig } from '../../model/json.js';
import { refOf, someNames } from '../../model/kubernetes.js';
import { describeRelease } from '../../model/marks.js';
import { recordIfReadable } from '../../ownership/record.js';
import type { FoundObject } from '../../releases/as-found.js';
import { blankRevision, unfinishedAdoption, withFound } from '../../releases/as-found.js';
import { editedRevision } from '../../releases/codec.js';
import type { History, Records } from '../../releases/history.js';
import { hasSucceeded, listedObjects } from '../../releases/history.js';
import type { Revision } from '../../releases/revision.js';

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
  const lastSuccess = () => revisions.find((one) => hasSucceeded(one) && (one.number <= upTo || one.found.length > 0));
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
  const hasAdopted = (revision: Revision | undefined) => revision?.found.some((copy) => copy.asFound === 'adopted');
  const stored = [asFound, ...history.revisions].find(hasAdopted);
  const revision = (await unchangedAdoption(target, history, stored)) ?? stored;
  if (revision) return revision;
  throw new UsageError(
    `${describeRelease(target.release)} has no revision "as found"`,
    'It adopted nothing, or it did so with --no-guard or with an earlier kubectl-adopt. Name a revision of `helm history`.',
  );
}

/**
 * An adoption that changes no object stores nothing, since the revision that deployed them has them as they were. Undefined
 * when the last adoption is no such one, or is the `stored` one.
 */
async function unchangedAdoption(
  { cluster, release }: TargetRelease,
  history: History,
  stored: Revision | undefined,
): Promise<Revision | undefined> {
  const storedAt = Date.parse(String(dig(stored?.body, 'info', 'last_deployed'))) || 0;
  const objects = await readFormer(cluster, listedObjects([history.latest], { hooks: false }).map(refOf), 'metadata');
  const later = objects.flatMap(({ live, ...ref }) => {
    const record = live && recordIfReadable(ref, live.metadata);
    const isLater = record && !record.restored && Date.parse(record.at) > storedAt && !stored?.copiesOf(ref).length;
    return live && isLater ? [{ ref, record, uid: live.metadata.uid }] : [];
  });
  const at = later
    .map(({ record }) => record.at)
    .sort()
    .at(-1);
  const adopted = later.filter(({ record }) => record.at === at);
  const first = history.revisions.findLast(
    (revision) => !revision.isDamaged && adopted.some(({ ref }) => revision.copiesOf(ref).length > 0),
  );
  if (!first) return undefined;
  const earlier = history.revisions.filter(({ number }) => number < first.number);
  if (!adopted.every(({ record }) => record.unchanged) || (earlier.length === 0 && first.number > 1))
    throw new UsageError(
      `no revision of ${describeRelease(release)} has ${someNames(adopted.map(({ ref }) => ref))} as they were before their adoption`,
      'They were adopted with --no-guard or with an earlier kubectl-adopt, or --history-max has removed that revision. Name a revision of `helm history`.',
    );
  const base = earlier.find(hasSucceeded) ?? blankRevision(history.release, history.driver, 0, at ?? '');
  const found = adopted.flatMap(({ ref, uid }) =>
    first
      .copiesOf(ref)
      .slice(-1)
      .map(
        (copy): FoundObject => ({
          ...refOf(ref),
          asFound: 'adopted',
          keep: true,
          listed: copy.content(),
          details: { version: 1, uid },
        }),
      ),
  );
  return editedRevision(base, { manifest: withFound(base, found), serverSide: first.serverSide || undefined });
}
