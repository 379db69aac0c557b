/** Deletes what the chart supersedes. An object is in the revisions that a rollback goes to before it is deleted. */

import { isAsFound } from '../../helm/releases/as-found.js';
import { hasSucceeded, isBusy } from '../../helm/releases/history.js';
import { leaseOn } from '../../helm/releases/lease.js';
import { listKind } from '../../kube/neighbours.js';
import { readMany } from '../../kube/read-many.js';
import { referencesOf } from '../../objects/apps/references.js';
import { creatable } from '../../objects/compare/immutable.js';
import { contentOf } from '../../objects/compare/normalise.js';
import type { LiveObject, Whole } from '../../objects/kubernetes.js';
import { keyOf, locatedOf, nameOf, someNames } from '../../objects/kubernetes.js';
import { quote } from '../../objects/manifests/edit.js';
import { describeRelease, RESOURCE_POLICY } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { hasEnded } from '../../objects/workloads/pods.js';
import { readyPodsOf, rolloutProblem } from '../../objects/workloads/rollout.js';
import { isWorkload } from '../../objects/workloads/workloads.js';
import { ownerOf } from '../../ownership/classify.js';
import { GUARD } from '../../ownership/guard.js';
import type { Action } from '../../plan/action.js';
import { rewrite } from '../../plan/history.js';
import type { Prune, Pruned, StorePruned } from '../../plan/plan.js';
import { writeStage } from '../../plan/plan.js';
import type { Writer } from '../../plan/runner/writer.js';
import { pollUntil } from '../../system/async.js';
import { unique } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { asMap, canonical, overlay, without } from '../../util/json.js';
import { indent } from '../../util/text.js';

export async function prune(writer: Writer, operation: Prune): Promise<void> {
  const { objects } = operation;
  await awaitHealthy(writer, operation, true);
  const workloads = objects.filter(isWorkload);
  await storeAndDelete(writer, operation, workloads);
  const rest = objects.filter((object) => !workloads.includes(object));
  await awaitUnused(writer, rest, operation.timeoutMs);
  await storeAndDelete(writer, operation, rest);
}

/** For what cannot stand beside its successor. `helm` says whether Helm has succeeded, and is undefined while Helm runs. */
export async function pruneBeside(writer: Writer, operation: Prune, helm: () => boolean | undefined): Promise<void> {
  const { cluster } = writer;
  const workloads = operation.objects.filter(isWorkload);
  // Helm creates the successors after its hooks, under a revision of its own.
  const isDue = async () => {
    const latest = (await recordsOf(writer, operation)).history?.latest;
    if (!latest || !isBusy({ latest }) || leaseOn(latest.record.live.metadata)) return false;
    const successors = workloads.map(({ successor }) => successor);
    return (await readMany(cluster.client, successors, 'metadata')).size === successors.length;
  };
  await pollUntil(Number.POSITIVE_INFINITY, async () => helm() !== undefined || (workloads.length > 0 && isDue()));
  if (helm() === false) return;
  await storeAndDelete(writer, operation, workloads);
  await pollUntil(Number.POSITIVE_INFINITY, async () => helm() !== undefined);
  if (!helm()) return;
  await awaitHealthy(writer, operation, workloads.length === 0);
  await storeAndDelete(
    writer,
    operation,
    operation.objects.filter((object) => !workloads.includes(object)),
  );
}

async function awaitHealthy(
  writer: Writer,
  { workloads, objects, timeoutMs }: Prune,
  isUntouched: boolean,
): Promise<void> {
  const { client, context } = writer.cluster;
  // A DaemonSet that no node fits has rolled out too.
  const mustRun = new Set(objects.filter(({ live }) => readyPodsOf(live) > 0).map(({ successor }) => keyOf(successor)));
  let problems: string[] = [];
  context.progress('Waiting for the new version to be healthy');
  const isHealthy = await pollUntil(timeoutMs, async () => {
    const found = await readMany(client, workloads, 'whole');
    problems = workloads.flatMap((workload) => {
      const live = found.get(workload);
      const isIdle = mustRun.has(keyOf(workload)) && readyPodsOf(live) === 0 && 'it has no ready pod';
      const problem = live ? (rolloutProblem(workload, live) ?? isIdle) : 'it does not exist';
      return problem ? [`${nameOf(workload)}: ${problem}`] : [];
    });
    return problems.length === 0;
  });
  if (isHealthy) return;
  throw new Failure(
    `the new version did not get healthy in time${isUntouched ? `, so --prune has left ${someNames(objects)}` : ''}:\n\n${indent(problems)}`,
    'See why with `kubectl describe`, or raise --timeout. Then run the same command again.',
  );
}

/** A pod that is ending still needs its configuration, its account and its rights. */
async function awaitUnused({ cluster }: Writer, objects: Pruned[], timeoutMs: number): Promise<void> {
  const needed = objects.filter(({ kind }) => kind === 'ConfigMap' || kind === 'ServiceAccount');
  const keys = new Set(needed.map(keyOf));
  let users: Whole[] = [];
  const isUnused = await pollUntil(timeoutMs, async () => {
    const namespaces = unique(needed.map(({ namespace }) => namespace));
    const pods = await Promise.all(namespaces.map((namespace) => listKind(cluster, 'v1', 'Pod', namespace, 'whole')));
    users = pods
      .flat()
      .filter((pod) => !hasEnded(pod.live) && referencesOf(pod, pod.live).some((ref) => keys.has(keyOf(ref))));
    return users.length === 0;
  });
  if (isUnused) return;
  throw new Failure(
    `--prune has left ${someNames(objects)}, because of ${someNames(users)}, which still ${users.length > 1 ? 'use' : 'uses'} some of that`,
    'When those pods have ended, run the same command again.',
  );
}

async function storeAndDelete(writer: Writer, operation: Prune, planned: Pruned[]): Promise<void> {
  const found = await readMany(writer.cluster.client, planned, 'whole');
  const objects = planned.filter((object) => found.has(object));
  // An autoscaler moves the replicas.
  const factsOf = (ref: ObjectRef, live: LiveObject) => {
    const { uid, annotations } = live.metadata;
    const content = contentOf(ref, live);
    const spec = without(asMap(content.spec), ['replicas']);
    return canonical([uid, ownerOf(ref, live.metadata), annotations?.[RESOURCE_POLICY], { ...content, spec }]);
  };
  const changed = objects.filter(
    (object) => factsOf(object, object.live) !== factsOf(object, found.get(object) ?? object.live),
  );
  if (changed.length > 0)
    throw new Failure(
      `${someNames(changed)} changed while this run was writing, so --prune has stopped`,
      'Run the same command again.',
    );
  if (operation.stores) await addToRevisions(writer, operation, objects);
  const deletions = objects.map(
    (object): Action => ({
      type: 'delete',
      target: locatedOf(object),
      precondition: { uid: object.live.metadata.uid },
    }),
  );
  await writer.write(writeStage('prune', deletions, { skipsChanged: true }));
}

export async function storePruned(writer: Writer, operation: StorePruned): Promise<void> {
  const found = await readMany(writer.cluster.client, operation.objects, 'metadata');
  await addToRevisions(
    writer,
    operation,
    operation.objects.filter((object) => !found.has(object)),
  );
}

const recordsOf = ({ cluster }: Writer, { release }: { release: Release }) =>
  cluster.storage.records({ ...release, namespace: cluster.namespace });

/** They go into the revision before Helm's new one, and into each revision "as found", whose pods may need them too. */
async function addToRevisions(writer: Writer, operation: { release: Release }, objects: Pruned[]): Promise<void> {
  if (objects.length === 0) return;
  const revisions = async () => {
    const { history, asFound } = await recordsOf(writer, operation);
    const earlier = history?.revisions.slice(1).filter(({ isDamaged }) => !isDamaged) ?? [];
    const before = earlier.find(hasSucceeded) ?? earlier.find(isAsFound);
    if (!before)
      throw new Failure(
        `${describeRelease(operation.release)} has no earlier revision that could hold ${someNames(objects)}, so --prune has left that`,
        'Run the same command again.',
      );
    return unique([before, ...earlier.filter(isAsFound), ...(asFound && !asFound.isDamaged ? [asFound] : [])]);
  };
  const first = await revisions();
  const asked = new Set<string>();
  await writer.converge(
    first.map(({ record }) => record),
    async ({ name }) => {
      const revision = (asked.has(name) ? await revisions() : first).find(({ record }) => record.name === name);
      asked.add(name);
      const lacking = objects.filter((object) => revision?.copiesOf(object).length === 0);
      if (!revision || lacking.length === 0) return [];
      return [
        rewrite(revision, { manifest: `${revision.manifest.trimEnd()}\n${lacking.map(prunedDocument).join('')}` }),
      ];
    },
  );
}

/** It has the guard, so that the next deploy of the chart does not delete it unasked. */
function prunedDocument(object: Pruned): string {
  const { resource, kind, name, namespace, live } = object;
  const metadata = { name, namespace: namespace || undefined, annotations: GUARD };
  const content = overlay(creatable(object, contentOf(object, live)), { metadata });
  return `---\n# Pruned by kubectl-adopt\n${quote({ apiVersion: resource.apiVersion, kind, ...content })}\n`;
}
