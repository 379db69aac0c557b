import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../kube/api-error.js';
import { listKind, podsOf } from '../../kube/neighbours.js';
import { readObject } from '../../kube/objects.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import {
  type Existing,
  type LiveObject,
  type Located,
  locatedOf,
  nameOf,
  type Whole,
} from '../../objects/kubernetes.js';
import { EDIT_FIELD_MANAGER } from '../../objects/marks.js';
import { workloadStatus } from '../../objects/typed.js';
import type { LabelPatch } from '../../objects/workloads/labels.js';
import { isReady, REVISION_HASH } from '../../objects/workloads/pods.js';
import { isObserved, placeIn, rolloutProblem, stuckPods } from '../../objects/workloads/rollout.js';
import { replicasOf, updatesOnDelete } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { type CarryRevisions, type LabelPods, type RollPods, writeStage } from '../../plan/plan.js';
import type { Writer } from '../../plan/runner/writer.js';
import { mapLimited, pollUntil } from '../../system/async.js';
import { groupBy } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { asMap, isEmpty, type JsonMap } from '../../util/json.js';
import { isInGroup } from '../replace/pod-transfer.js';
import { CACHE_LAG_MS } from '../replace/swap.js';

/** The operations that act on the pods which a workload has when their turn comes. */

const CONTROLLER_LIMIT_MS = 60_000;

async function patchLabels(writer: Writer, pods: Existing[], labels: LabelPatch): Promise<boolean> {
  const actions = pods
    .filter(({ live }) =>
      Object.entries(labels).some(([key, value]) => (live.metadata.labels?.[key] ?? null) !== value),
    )
    .map(
      (pod): Action => ({
        type: 'patch',
        target: locatedOf(pod),
        precondition: { uid: pod.live.metadata.uid },
        patch: { metadata: { labels } },
      }),
    );
  await writer.write(writeStage('pods', actions, { skipsChanged: true }));
  return actions.length > 0;
}

export async function labelPods(writer: Writer, { objects, optional }: LabelPods): Promise<void> {
  try {
    for (const groups of groupBy(objects, ({ namespace }) => namespace)) {
      const pods = await listKind(writer.cluster, 'v1', 'Pod', groups[0].namespace, 'metadata');
      for (const group of groups)
        await patchLabels(
          writer,
          pods.filter(({ live }) => isInGroup(live, group)),
          group.labels,
        );
    }
  } catch (error) {
    if (!optional || !hasCode(error, 403)) throw error;
    writer.cluster.context.warn(
      warning(
        'unchecked',
        'may not label the running pods, so a Service may have no endpoints until the others are ready',
      ),
    );
  }
  await sleep(CACHE_LAG_MS);
}

/** A pod that ends meanwhile is never counted, so the wait for the count is short. */
const COUNT_LIMIT_MS = 10_000;

/** Only the controller can tell a template's revision, so each template is shown to it in turn. */
export async function carryRevisions(writer: Writer, { objects }: CarryRevisions): Promise<void> {
  const { cluster } = writer;
  for (const { templates, updateStrategy, ...set } of objects) {
    const setSpec = (fields: JsonMap) =>
      writer.converge([set], async (target) => {
        const live = await readObject(cluster.client, target, 'whole');
        const spec = mergePatch(asMap(live?.spec), { ...asMap(live?.spec), ...fields });
        if (!live || isEmpty(spec)) return [];
        return [
          {
            type: 'patch',
            target,
            precondition: { uid: live.metadata.uid },
            patch: { spec },
            fieldManager: EDIT_FIELD_MANAGER,
          },
        ];
      });
    for (const { template, revisions } of templates) {
      await setSpec({ template, updateStrategy: { type: 'OnDelete' } });
      const revision = await pollUntil(CONTROLLER_LIMIT_MS, async () => {
        const live = await readObject(cluster.client, set, 'whole');
        return isObserved(live) && workloadStatus(live).updateRevision;
      });
      if (!revision)
        throw new Failure(
          `no controller has taken up ${nameOf(set)}`,
          'Check kube-controller-manager, and run the same command again.',
        );
      const pods = (await podsOf(cluster, set)).filter(({ live }) =>
        revisions.includes(live.metadata.labels?.[REVISION_HASH] ?? ''),
      );
      if (!(await patchLabels(writer, pods, { [REVISION_HASH]: revision }))) continue;
      // A busy controller sees the labels late, and would then roll pods that are up to date.
      const running = pods.filter(({ live }) => !live.metadata.deletionTimestamp).length;
      const isCounted = async () =>
        Number(workloadStatus(await readObject(cluster.client, set, 'whole')).updatedReplicas) >= running;
      await Promise.all([sleep(CACHE_LAG_MS), running > 0 && pollUntil(COUNT_LIMIT_MS, isCounted)]);
    }
    await setSpec({ updateStrategy });
  }
}

/** `helm` says whether Helm has succeeded, and is undefined while Helm runs. */
export async function rollPods(
  writer: Writer,
  { objects, timeoutMs }: RollPods,
  helm: () => boolean | undefined,
): Promise<void> {
  await mapLimited(objects, objects.length, async ({ generation, ...set }) => {
    const ours = writer.lastWritten(set)?.metadata.generation || (generation ?? 0);
    // No pod may start before Helm's hooks. Where Helm leaves the template alone, only its end shows that they have run.
    // A rollout that an earlier run left open has had its hooks, and Helm may be waiting for it.
    const isDue = async () => {
      if (helm() !== undefined) return true;
      const live = await readObject(writer.cluster.client, set, 'whole');
      if (generation !== undefined) return (live?.metadata.generation ?? 0) > ours;
      return !live || (isObserved(live) && rolloutProblem(set, live) !== undefined);
    };
    await pollUntil(Number.POSITIVE_INFINITY, isDue);
    await replaceStuckPods(writer, set, timeoutMs, () => helm() === false);
  });
}

/** Deletes one pod, and the next only when that one is back and every pod is available. */
async function replaceStuckPods(
  writer: Writer,
  set: Located,
  timeoutMs: number,
  givesUp: () => boolean,
): Promise<void> {
  const { cluster } = writer;
  let last: Whole | undefined;
  const nextPod = async () => {
    const live = await readObject(cluster.client, set, 'whole');
    if (!live || givesUp() || updatesOnDelete(live)) return 'none';
    if (!isObserved(live)) return undefined;
    const pods = await podsOf(cluster, set);
    const stuck = stuckPods(
      live,
      pods.map((pod) => pod.live),
    );
    const successor = pods.find(
      ({ name, live }) => name === last?.name && live.metadata.uid !== last.live.metadata.uid,
    );
    const isBack = !last || placeIn(live, last.live) >= replicasOf(live) || (successor && isReady(successor.live));
    const broken = stuck.find((pod) => !isReady(pod));
    // Without this, a run that was killed after a delete would take the next pod before that one is back.
    const lowerOnesRun = (pod: LiveObject) =>
      pods.filter((other) => placeIn(live, other.live) < placeIn(live, pod)).length >= placeIn(live, pod);
    if (!broken && !isBack) return undefined;
    const [lowest] = stuck;
    if (!lowest) return 'none';
    // A pod counts as available only once it has been ready for minReadySeconds.
    const allAvailable =
      pods.every((pod) => isReady(pod.live)) && Number(workloadStatus(live).availableReplicas) >= pods.length;
    const next = broken ?? (allAvailable && lowerOnesRun(lowest) ? lowest : undefined);
    return pods.find((pod) => pod.live === next);
  };
  for (;;) {
    const pod = await pollUntil(timeoutMs, nextPod);
    if (pod === 'none') return;
    if (!pod)
      throw new Failure(
        `${last ? nameOf(last) : `a pod of ${nameOf(set)}`} did not get ready in time, so the other pods were not replaced`,
        'See why with `kubectl describe pod`, or raise --timeout. Then run the same command again.',
      );
    cluster.context.progress(`Replacing ${nameOf(pod)}`);
    const deletion: Action = { type: 'delete', target: locatedOf(pod), precondition: { uid: pod.live.metadata.uid } };
    await writer.write(writeStage('pods', [deletion], { skipsChanged: true }));
    last = pod;
  }
}
