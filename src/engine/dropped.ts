import { keyOf, refOf } from '../model/kubernetes.js';
import { isOwnedBy, sparedByUpgrade } from '../model/marks.js';
import { decided } from '../model/plan.js';
import type { DroppedStep } from '../plan/adoption.js';
import { isSkipped, type Observed } from '../plan/observed.js';
import type { Revision } from '../releases/revision.js';
import type { TargetRelease } from './cluster.js';
import { readFormer } from './observe.js';

/** Live objects that the stored manifest lists and the render does not. Helm deletes them unless they say `keep`. */
export async function observeDropped(
  { cluster, release }: TargetRelease,
  current: Revision,
  render: Observed[],
): Promise<DroppedStep[]> {
  const stays = new Set(render.filter((object) => !isSkipped(object)).flatMap((object) => current.copiesOf(object)));
  const gone = current.objects.filter((object) => !stays.has(object) && !object.generated);
  const refs = gone.map((object) => refOf({ ...object, namespace: current.namespaceOf(object) }));
  const found = await readFormer(cluster, [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()], 'metadata');
  return found.flatMap(({ live, resource, ...ref }): DroppedStep[] => {
    if (!live || !resource) return [];
    const reason = { code: 'dropped', kept: sparedByUpgrade(live.metadata) } as const;
    const decision = isOwnedBy(live.metadata, release)
      ? decided('owned', reason)
      : decided('conflict', reason, { code: 'not-owned' });
    return [{ ...ref, resource, live, ...decision, deleted: !reason.kept, findings: [], actions: {} }];
  });
}
