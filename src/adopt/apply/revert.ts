/** Takes a swap back, from wherever it has stopped. */

import type { Cluster } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { listRevisions } from '../../kube/neighbours.js';
import { readObject } from '../../kube/objects.js';
import { controllerOf, type LiveObject, someNames, type Whole } from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import type { Plan, RevertSwap } from '../../plan/plan.js';
import type { Writer } from '../../plan/runner/writer.js';
import { Failure } from '../../util/errors.js';
import { journalledPlan, journalOf, readJournal, sayGiveUp } from '../replace/journal.js';
import { planPodTransfer } from '../replace/pod-transfer.js';
import type { Replacement, Swap } from '../replace/swap.js';

export const REVERT: RevertSwap = {
  type: 'revert-swap',
  summary: 'bring back the objects that were being replaced',
  objects: [],
};

export function isRevertible({ replacements }: Swap): boolean {
  return replacements.every(({ original }) => original);
}

/** Only the run that holds the lease may do this: any other journal is that of a run which is still at work. */
export async function revertSwap(writer: Writer, release: Release, run: (plan: Plan) => Promise<void>): Promise<void> {
  const { cluster } = writer;
  const journal = journalOf(release);
  const live =
    (writer.holdsLease || writer.lastWritten(journal)) &&
    (await readObject(cluster.client, journal, 'whole').catch(unlessForbidden));
  if (!live) return;
  const wording = wordingFor(cluster);
  const swap = readJournal({ ...journal, live }, wording);
  if (!isRevertible(swap))
    throw new Failure(
      `the journal holds no other form of the objects. If the cause stays, ${sayGiveUp(journal, wording)}`,
    );
  const replacements = (
    await Promise.all(swap.replacements.map((replacement) => reversed(cluster, replacement)))
  ).flat();
  const services = swap.services.map((service) => ({ ...service, from: service.to, to: service.from }));
  await run(journalledPlan(release, { replacements, services }, live));
  if (replacements.length > 0)
    cluster.context.inform?.(`Brought back ${someNames(replacements.map(({ target }) => target))}.`);
}

async function reversed(
  cluster: Cluster,
  { target, uid, body, original = {}, claims, pods }: Replacement,
): Promise<Replacement[]> {
  const live = await readObject(cluster.client, target, 'whole');
  if (live && live.metadata.uid === uid && !live.metadata.deletionTimestamp) return [];
  const back = { target, uid: live?.metadata.uid, body: original, claims };
  if (!pods) return [back];

  const all = await listRevisions(cluster, target, 'whole');
  const isOwn = ({ name, live: { metadata } }: Whole) =>
    pods.revisions.some((known) => known.target.name === name) ||
    (live && controllerOf(metadata)?.uid === live.metadata.uid);
  const deleted = pods.revisions.flatMap((known): Whole[] =>
    known.body && !all.some(({ name }) => name === known.target.name)
      ? [{ ...known.target, live: known.body as LiveObject }]
      : [],
  );
  const [heldBack] = pods.templates.length > 1 ? (pods.templates[0]?.revisions ?? []) : [];
  const from = { ...body, status: live?.status ?? { currentRevision: heldBack } };
  return [{ ...back, pods: planPodTransfer(target, from, original, [...all.filter(isOwn), ...deleted]) }];
}
