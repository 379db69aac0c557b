import { type Contents, dropLoss } from '../checks/loses-adopted.js';
import type { Cluster } from '../cluster/cluster.js';
import { takeInventory } from '../cluster/inventory.js';
import { readFormer } from '../cluster/observe.js';
import { isSkipped, type Observed } from '../manifests/observed.js';
import { finding } from '../model/finding.js';
import { holdsOthers, isCrd, keyOf, qualifiedName, refOf } from '../model/kubernetes.js';
import { isOwnedBy, sparedByUpgrade } from '../model/marks.js';
import { isGuarded } from '../ownership/guard.js';
import { decided } from '../plan/plan.js';
import { currentRevision } from '../releases/history.js';
import { mapLimited } from '../system/async.js';
import type { Planning } from './planning.js';
import type { AdoptionStep, DroppedStep } from './step.js';

/** Live objects that the stored manifest lists and the render does not. Helm deletes them unless they say `keep`. */
export async function observeDropped(
  { target, history, options }: Planning,
  render: Observed[],
): Promise<DroppedStep[]> {
  const current = currentRevision(history);
  // The bare command may be given only some of the release's objects.
  if (!current || options.route === 'stamp') return [];
  const stays = new Set(render.filter((object) => !isSkipped(object)).flatMap((object) => current.copiesOf(object)));
  const gone = current.objects.filter((object) => !stays.has(object) && !object.generated);
  const refs = gone.map((object) => refOf({ ...object, namespace: current.namespaceOf(object) }));
  const found = await readFormer(
    target.cluster,
    [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()],
    'metadata',
  );
  return found.flatMap(({ live, resource, ...ref }): DroppedStep[] => {
    if (!live || !resource) return [];
    const reason = { code: 'dropped', kept: sparedByUpgrade(live.metadata) } as const;
    const decision = isOwnedBy(live.metadata, target.release)
      ? decided('owned', reason)
      : decided('conflict', reason, { code: 'not-owned' });
    return [{ ...ref, resource, live, ...decision, deleted: !reason.kept, findings: [], actions: {} }];
  });
}

export function checkDropped(
  { target, history, options }: Planning,
  dropped: DroppedStep[],
  steps: AdoptionStep[],
): Promise<DroppedStep[]> {
  const { cluster, release } = target;
  const adopting = new Set(
    steps.filter((step) => step.firstWrite || step.preexisting || step.reason.code === 'left-out').map(keyOf),
  );
  return mapLimited(dropped, cluster.client.concurrency, async (step) => {
    if (!step.deleted) {
      const { route, mode } = options;
      const rollsBack = route === 'post-render' && mode.atomic && isGuarded(step, step.live.metadata, history);
      const strips = rollsBack && (await mode.major()) >= 4 && (await mode.actual()) === 'client';
      return strips ? { ...step, notes: [...step.notes, { code: 'rollback-strips' }] } : step;
    }
    const contents = holdsOthers(step) ? await contentsOf(cluster, step) : undefined;
    const facts = dropLoss(step, step.live.metadata, contents, { release, history }, (ref) => adopting.has(keyOf(ref)));
    return { ...step, findings: facts.map(finding) };
  });
}

async function contentsOf(cluster: Cluster, holder: DroppedStep): Promise<Contents> {
  const { name } = holder;
  const { objects, unreadable } = await takeInventory(
    cluster,
    isCrd(holder) ? { only: ({ resource }) => qualifiedName(resource) === name } : { namespace: name },
  );
  const matters = ({ apiVersion }: { apiVersion: string }) =>
    !isCrd(holder) || name.endsWith(`.${apiVersion.split('/')[0]}`);
  return { objects, complete: !unreadable.some(matters) };
}
