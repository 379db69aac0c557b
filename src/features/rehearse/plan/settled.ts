import { groupOf, type Whole } from '../../../objects/kubernetes.js';
import { statusOf, workloadSpec, workloadStatus } from '../../../objects/typed.js';
import { isEndpointOf, isReady, readyEndpoints, SERVICE_NAME } from '../../../objects/workloads/pods.js';
import { isObserved, rolloutProblem } from '../../../objects/workloads/rollout.js';
import { isRollingWorkload, isService, replicasOf } from '../../../objects/workloads/workloads.js';
import type { ClusterSnapshot } from './effects.js';

/** Whether every workload has rolled out, and each Service shows its ready pods. */
export function isServing(snapshot: ClusterSnapshot): boolean {
  const objects = [...snapshot.values()];
  const showsItsPods = (service: Whole) => {
    const near = objects.filter(({ namespace }) => namespace === service.namespace);
    const pods = near.filter(({ kind, live }) => kind === 'Pod' && isReady(live) && isEndpointOf(service.live, live));
    const slices = near.filter(
      ({ kind, live }) => kind === 'EndpointSlice' && live.metadata.labels?.[SERVICE_NAME] === service.name,
    );
    return (
      pods.length === 0 ||
      readyEndpoints(
        slices.map(({ live }) => live),
        service.live,
      ) >= pods.length
    );
  };
  return objects.every((object) => {
    if (object.live.metadata.deletionTimestamp) return object.kind !== 'Pod';
    if (isService(object)) return showsItsPods(object);
    return !isRollingWorkload(object) || workloadSpec(object.live).paused || !rolloutProblem(object, object.live);
  });
}

/** Whether the controllers have done all that they can without nodes. `family` holds every uid that was ever seen. */
export function isSettled(snapshot: ClusterSnapshot, family: Set<string>): boolean {
  const objects = [...snapshot.values()];
  const live = new Set(objects.map((seen) => seen.live.metadata.uid));
  return objects.every((seen) => {
    const { deletionTimestamp, ownerReferences = [] } = seen.live.metadata;
    if (deletionTimestamp) return true;
    const awaitsCollector =
      ownerReferences.length > 0 && ownerReferences.every(({ uid }) => family.has(uid) && !live.has(uid));
    return !awaitsCollector && isReconciled(seen);
  });
}

function isReconciled({ apiVersion, kind, live }: Whole): boolean {
  if (groupOf(apiVersion) !== 'apps' || kind === 'ControllerRevision') return true;
  if (!isObserved(live)) return false;
  const refused = statusOf(live).conditions?.some(({ type }) => type === 'ReplicaFailure');
  return kind !== 'ReplicaSet' || refused || workloadStatus(live).replicas === replicasOf(live);
}
