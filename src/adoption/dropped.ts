import { readFormer } from '../cluster/observe.js';
import { isSkipped, type Observed } from '../manifests/observed.js';
import { refOf, uniqueByKey } from '../model/kubernetes.js';
import { isOwnedBy, sparedByUpgrade } from '../model/marks.js';
import { isGuarded } from '../ownership/guard.js';
import { decided } from '../ownership/reason.js';
import { currentRevision } from '../releases/history.js';
import type { Planning } from './planning.js';
import type { DroppedStep } from './step.js';

const ROLLBACK_STRIPS =
  "should this upgrade fail, Helm 4's client-side rollback removes its live-only fields; `kubectl adopt upgrade` puts those back";

/** Live objects that the stored manifest lists and the render does not. Helm deletes them unless they say `keep`. */
export async function observeDropped(
  { target, source, history, options }: Planning,
  render: Observed[],
): Promise<DroppedStep[]> {
  const { route, mode } = options;
  const current = currentRevision(history);
  if (!current || !route.wholeRelease || source.origin === 'named') return [];
  const stays = new Set(render.filter((object) => !isSkipped(object)).flatMap((object) => current.copiesOf(object)));
  const gone = current.objects.filter((object) => !stays.has(object) && !object.generated);
  if (gone.length === 0) return [];
  const refs = gone.map((object) => refOf({ ...object, namespace: current.namespaceOf(object) }));
  const found = await readFormer(target.cluster, uniqueByKey(refs), 'metadata');
  const unrestored = route.stamps && !route.runsHelm && mode.atomic;
  const strips = unrestored && (await mode.major()) >= 4 && (await mode.actual()) === 'client';

  return found.flatMap(({ live, resource, ...ref }): DroppedStep[] => {
    if (!live || !resource) return [];
    const kept = sparedByUpgrade(live.metadata);
    const owned = isOwnedBy(live.metadata, target.release);
    const decision = decided(
      owned ? 'owned' : 'conflict',
      { code: 'dropped', kept },
      !owned && 'no longer belongs to this release',
      kept && strips && isGuarded(ref, live.metadata, history) && ROLLBACK_STRIPS,
    );
    return [{ ...ref, resource, live, ...decision, deleted: !kept, findings: [] }];
  });
}
