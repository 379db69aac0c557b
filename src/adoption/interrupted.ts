import type { TargetRelease } from '../cluster/cluster.js';
import { listRevisions } from '../cluster/neighbours.js';
import { wordingFor } from '../cluster/wording.js';
import { isRollingWorkload } from '../compare/workloads.js';
import { unlessForbidden } from '../kube/api-error.js';
import { readObject } from '../kube/objects.js';
import type { Observed } from '../manifests/observed.js';
import { EDIT_FIELD_MANAGER } from '../model/marks.js';
import { journalOf, resumingFirstVersion, resumingPlan } from '../plan/journal.js';
import type { Plan } from '../plan/plan.js';
import type { Planning } from './planning.js';

/** Finds a replacement that an earlier run was killed in. A routine deploy shows no sign of one, and sends no request for it. */
export async function interruptedSwap(
  target: TargetRelease,
  observed: Observed[],
  { overrides, options }: Pick<Planning, 'overrides' | 'options'>,
): Promise<Plan> {
  const { cluster, release } = target;
  const named = observed.filter((object) => overrides.names('recreate', object));
  const isSign = (object: Observed) =>
    object.live
      ? object.live.metadata.managedFields?.some(({ manager }) => manager === EDIT_FIELD_MANAGER)
      : isRollingWorkload(object);
  if (!options.route.wholeRelease || !(named.length > 0 || options.route.goesBack || observed.some(isSign))) return [];

  const journal = journalOf(release);
  const [live, ...earlier] = await Promise.all([
    readObject(cluster.client, journal, 'whole').catch(unlessForbidden),
    ...named
      .filter(isRollingWorkload)
      .map(async (workload) =>
        resumingFirstVersion(workload, (await listRevisions(cluster, workload, 'whole').catch(unlessForbidden)) ?? []),
      ),
  ]);
  return [...(live ? resumingPlan({ ...journal, live }, wordingFor(cluster)) : []), ...earlier.flat()];
}
