import { asList, dig } from '../../../model/json.js';
import { type Existing, groupOf } from '../../../model/kubernetes.js';
import type { ClusterSnapshot } from './effects.js';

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

function isReconciled({ apiVersion, kind, live }: Existing): boolean {
  if (groupOf(apiVersion) !== 'apps' || kind === 'ControllerRevision') return true;
  if (dig(live, 'status', 'observedGeneration') !== dig(live, 'metadata', 'generation')) return false;
  const refused = asList(dig(live, 'status', 'conditions')).some((entry) => dig(entry, 'type') === 'ReplicaFailure');
  return kind !== 'ReplicaSet' || refused || dig(live, 'status', 'replicas') === dig(live, 'spec', 'replicas');
}
