import type { JsonMap } from '../../util/json.js';
import { count } from '../../util/text.js';
import type { LiveObject } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { metadataOf, podSpec, workloadSpec, workloadStatus } from '../typed.js';
import { hasCondition, isReady, REVISION_HASH } from './pods.js';
import { claimNameOf, claimTemplatesOf } from './set-claims.js';
import {
  firstOrdinalOf,
  isJob,
  isRollingWorkload,
  isStatefulSet,
  partitionOf,
  replicasOf,
  updatesOnDelete,
} from './workloads.js';

export function readyPodsOf(workload: JsonMap | undefined): number {
  const { readyReplicas = 0, numberReady = 0 } = workloadStatus(workload);
  return readyReplicas + numberReady;
}

export function isObserved(workload: JsonMap | undefined): boolean {
  return (workloadStatus(workload).observedGeneration ?? 0) >= Number(metadataOf(workload).generation);
}

/** Why a workload has not rolled out, as `kubectl rollout status` would judge it. Undefined when it has. */
export function rolloutProblem(ref: ObjectRef, live: JsonMap): string | undefined {
  if (isJob(ref)) return hasCondition(live, 'Failed') ? 'it has failed' : undefined;
  if (!isRollingWorkload(ref)) return undefined;
  if (!isObserved(live)) return 'its controller has not seen its last change';
  const daemons = ref.kind === 'DaemonSet';
  const status = workloadStatus(live);
  const wanted = daemons ? (status.desiredNumberScheduled ?? 0) : replicasOf(live);
  const updated = (daemons ? status.updatedNumberScheduled : status.updatedReplicas) ?? 0;
  const toUpdate = updatesOnDelete(live) ? 0 : wanted - partitionOf(live);
  if (updated < toUpdate)
    return `${updated} of ${count(toUpdate, 'pod')} ${updated === 1 ? 'has' : 'have'} its template`;
  if (readyPodsOf(live) < wanted)
    return `${readyPodsOf(live)} of ${count(wanted, 'pod')} ${readyPodsOf(live) === 1 ? 'is' : 'are'} ready`;
  return (status.replicas ?? 0) > wanted ? 'old pods still run' : undefined;
}

/** Whether a rollout under this spec ends every ready pod before a new one is ready. */
export function rollsAllAtOnce(ref: ObjectRef, workload: JsonMap, ready: number): boolean {
  const daemons = ref.kind === 'DaemonSet';
  const strategy = workloadSpec(workload)[ref.kind === 'Deployment' ? 'strategy' : 'updateStrategy'];
  // A strategy that we do not know may do the worst.
  if ((strategy?.type ?? 'RollingUpdate') !== 'RollingUpdate') return !updatesOnDelete(workload);
  const pods = daemons ? ready : replicasOf(workload);
  const share = (field: 'maxSurge' | 'maxUnavailable', usual: string | number) => {
    const value = strategy?.rollingUpdate?.[field] ?? usual;
    return typeof value === 'string' ? (Number.parseFloat(value) * pods) / 100 : value;
  };
  if (isStatefulSet(ref)) return partitionOf(workload) === 0 && Math.ceil(share('maxUnavailable', 1)) >= pods;
  if (daemons) return share('maxSurge', 0) === 0 && Math.ceil(share('maxUnavailable', 1)) >= pods;
  // Where both limits come to zero, the controller takes one pod away.
  return (Math.floor(share('maxUnavailable', '25%')) || (share('maxSurge', '25%') === 0 ? 1 : 0)) >= pods;
}

/** A pod's place in its StatefulSet, from 0. A partition and the replicas count these, and not the number in its name. */
export function placeIn(set: JsonMap | undefined, { metadata }: LiveObject): number {
  return Number(/\d+$/.exec(metadata.name)?.[0]) - firstOrdinalOf(set);
}

/**
 * The pods of a StatefulSet that its controller will never replace by itself, lowest ordinal first. The controller stops
 * at the lowest pod that lacks a claim, so only that order gets each pod back.
 */
export function stuckPods(set: JsonMap, pods: LiveObject[]): LiveObject[] {
  const rolling = pods.filter((pod) => placeIn(set, pod) >= partitionOf(set));
  const isUpdated = (pod: LiveObject) => pod.metadata.labels?.[REVISION_HASH] === workloadStatus(set).updateRevision;
  const lacksClaim = (pod: LiveObject) =>
    claimTemplatesOf(set).some(({ name }) => {
      // The controller goes by the volume's name, also where the pod has the same claim under another.
      const volume = podSpec(pod).volumes?.find((one) => one.name === name);
      return volume?.persistentVolumeClaim?.claimName !== claimNameOf(name, pod.metadata.name);
    });
  const hasOldDomain = (pod: LiveObject) => (podSpec(pod).subdomain ?? '') !== (workloadSpec(set).serviceName ?? '');
  const isStuck = (pod: LiveObject) =>
    lacksClaim(pod) ||
    (rolling.includes(pod) && (isUpdated(pod) ? hasOldDomain(pod) && rolling.every(isUpdated) : !isReady(pod)));
  return pods
    .filter((pod) => !pod.metadata.deletionTimestamp && isStuck(pod))
    .sort((a, b) => placeIn(set, a) - placeIn(set, b));
}
