/** Plans what --recreate and --exact write between the stamps and Helm. None of it starts a pod of the new version. */

import { keyOf, locatedOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { belongsTo } from '../../objects/workloads/pods.js';
import { isService } from '../../objects/workloads/workloads.js';
import type { Plan } from '../../plan/plan.js';
import { withoutIdle } from '../../plan/plan.js';
import { stageOf } from '../../plan/step.js';
import { mapLimited } from '../../system/async.js';
import type { Planning } from '../planning.js';
import { journalledPlan } from '../replace/journal.js';
import { labellingPods, planSwap, requireCreatable } from '../replace/plan.js';
import type { Swap } from '../replace/swap.js';
import type { AfterSwap } from './exact.js';
import { fieldsForHelm, withClearingWrite } from './exact.js';
import type { AdoptionStep } from './step.js';

export async function clearWay(
  planning: Planning,
  given: AdoptionStep[],
): Promise<{ steps: AdoptionStep[]; plan: Plan }> {
  if (!given.some(({ replacement, merged, podLabels }) => replacement || merged || podLabels))
    return { steps: given, plan: [] };
  const { cluster, release } = planning.target;
  const replaced = given.filter(isPresent).filter(({ replacement }) => replacement);
  const swap = await planSwap(planning, replaced, given.filter(isPresent).filter(isService));
  await requireCreatable(planning, swap, replaced);
  const swapped = afterSwap(planning, swap);
  const steps = await mapLimited(given, cluster.client.concurrency, (step) =>
    withClearingWrite(planning, step, swapped),
  );
  const claims = steps.flatMap((step) => {
    const forHelm = fieldsForHelm(step);
    return forHelm || step.actions.exact?.length ? [{ ...locatedOf(step), forHelm }] : [];
  });
  const plan = withoutIdle([
    ...journalledPlan(release, swap),
    labellingPods(steps),
    stageOf(steps, 'exact', 'remove the live fields that the chart does not set'),
    {
      type: 'set-claims',
      summary: "set the field claims, so that Helm's write leaves exactly the chart's fields",
      objects: claims,
    },
  ]);
  return { steps, plan };
}

export function afterSwap(
  { list }: Planning,
  { replacements, services }: Swap = { replacements: [], services: [] },
): AfterSwap {
  return {
    selectorOf: (service) => services.find(({ target }) => keyOf(target) === keyOf(service))?.to,
    podLabelsIn: async (namespace) =>
      (await list('v1', 'Pod', namespace, 'metadata'))?.map(({ live }) => {
        const owner = replacements.find(({ target }) => target.namespace === namespace && belongsTo(live, target));
        return withLabels(live.metadata.labels, owner?.pods?.labels ?? {});
      }),
  };
}
