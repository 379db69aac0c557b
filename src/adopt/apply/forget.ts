/** Takes objects that are not adopted after all out of the revisions "as found". Helm takes whatever a revision lists. */

import type { Cluster } from '../../helm/cluster.js';
import { renderedIn, unfinishedAdoption } from '../../helm/releases/as-found.js';
import { hasSucceeded, type Records } from '../../helm/releases/history.js';
import { leaseAnnotation, leaseOn } from '../../helm/releases/lease.js';
import { readFormer } from '../../kube/read-many.js';
import { refOf, uniqueByKey } from '../../objects/kubernetes.js';
import { omitObjects, quote } from '../../objects/manifests/edit.js';
import { isOwnedBy } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import type { Action } from '../../plan/action.js';
import { deleteHistory, deleteRecord, rewrite } from '../../plan/history.js';
import { endLease } from '../../plan/lease.js';
import { type Plan, withoutIdle, writeStage } from '../../plan/plan.js';
import type { Writer } from '../../plan/runner/writer.js';

export function forgetFound({ history, asFound }: Records, refs: ObjectRef[]): Plan {
  const stage = (actions: Action[]) =>
    writeStage('history', actions, { summary: 'take the objects out of the revision "as found"' });
  const edits = [...(history?.revisions ?? []), ...(asFound ? [asFound] : [])].flatMap((revision) => {
    const gone =
      revision.found.length > 0
        ? refs.flatMap((ref) => revision.copiesOf(ref)).filter((copy) => copy.asFound === 'adopted')
        : [];
    if (gone.length === 0) return [];
    const displaced = gone.flatMap((copy) => renderedIn(copy) ?? []).map((content) => `---\n${quote(content)}\n`);
    const manifest = omitObjects(revision.manifest, revision.objects, gone) + displaced.join('');
    return [{ revision, manifest, isEmptied: gone.length === revision.found.length }];
  });
  const rewriting = (among: typeof edits) =>
    stage(
      among.map(({ revision, manifest, isEmptied }) =>
        revision === asFound && isEmptied ? deleteRecord(revision) : rewrite(revision, { manifest }),
      ),
    );

  const last = edits.find(({ revision, isEmptied }) => revision === history?.latest && isEmptied);
  if (!history || !last) return withoutIdle([rewriting(edits)]);
  const others = rewriting(edits.filter((edit) => edit !== last));
  const { revision, manifest } = last;
  if (revision.isOnlyAsFound) {
    // With no chart that has ever been deployed, there is no release, as after a failed atomic install.
    if (history.revisions.every((one) => one.isOnlyAsFound || one.status === 'failed'))
      return deleteHistory({ ...history, asFound });
    return withoutIdle([
      others,
      stage([
        rewrite(revision, { manifest, info: { status: 'uninstalled' }, annotations: leaseAnnotation(undefined) }),
      ]),
    ]);
  }
  const before = history.revisions.find((one) => one !== revision && hasSucceeded(one));
  if (before?.manifest.trim() !== manifest.trim()) return withoutIdle([rewriting(edits)]);
  return withoutIdle([
    others,
    stage([rewrite(before, { info: { status: 'deployed' } })]),
    stage([deleteRecord(revision)]),
  ]);
}

/** For a run that has stopped between its revision and its last stamp. */
export async function forgetUnstamped(cluster: Cluster, release: Release, records: Records): Promise<Plan> {
  const { history } = records;
  const listed = [history?.latest, history?.deployed, unfinishedAdoption(history)].flatMap(
    (revision) => revision?.found.map((copy) => refOf({ ...copy, namespace: revision.namespaceOf(copy) })) ?? [],
  );
  const objects = await readFormer(cluster, uniqueByKey(listed), 'metadata');
  return forgetFound(
    records,
    objects.filter(({ live }) => live && !isOwnedBy(live.metadata, release)),
  );
}

/** Ends this run's lease, wherever the run has stopped. A lease that another run has taken since is left alone. */
export async function settle(writer: Writer, release: Release, run: (plan: Plan) => Promise<void>): Promise<void> {
  const { cluster } = writer;
  if (!writer.hasWrittenLease) return;
  await writer.stopLease();
  const read = async () => {
    const records = await cluster.storage.records({ ...release, namespace: cluster.namespace });
    const latest = records.history?.latest;
    const [stored, written] = [latest?.record.live, latest && writer.lastWritten(latest.record)].map(
      (live) => live && leaseOn(live.metadata),
    );
    return latest && stored && stored.run === written?.run ? { records, latest } : undefined;
  };
  const before = await read();
  if (!before) return;
  const forgetting = await forgetUnstamped(cluster, release, before.records);
  await run(forgetting);
  const now = forgetting.length > 0 ? await read() : before;
  if (!now) return;
  const isDeployed = leaseOn(now.latest.record.live.metadata)?.status === 'deployed';
  const others =
    now.records.history?.revisions.filter((one) => isDeployed && one !== now.latest && one.status === 'deployed') ?? [];
  await run([
    endLease(now.latest),
    writeStage(
      'history',
      others.map((one) => rewrite(one, { info: { status: 'superseded' } })),
    ),
  ]);
}
