import { keyOf, locatedOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { belongsTo } from '../../objects/workloads/pods.js';
import { isService } from '../../objects/workloads/workloads.js';
import { type Plan, withoutIdle } from '../../plan/plan.js';
import { stageOf } from '../../plan/step.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { journalledPlan } from '../replace/journal.js';
import { labellingPods, planSwap, requireCreatable } from '../replace/plan.js';
import type { Swap } from '../replace/swap.js';
import { fieldsFromHelm } from './delivery.js';
import { type AfterSwap, fieldsForHelm, withClearingWrite } from './exact.js';
import { type AdoptionStep, replacementOf } from './step.js';

/** Plans what is written between the stamps and Helm. None of it starts a pod of the new version. */
export function planBeforeHelm(facts: Facts, given: AdoptionStep[]): { steps: AdoptionStep[]; plan: Plan } {
  const live = given.filter(isPresent);
  const replaced = live.filter(replacementOf);
  const swap = planSwap(facts, replaced, live.filter(isService));
  requireCreatable(facts, swap, replaced);
  const swapped = afterSwap(facts, swap);
  const steps = each(given, (step) => withClearingWrite(facts, step, swapped));
  const handedOver = steps.flatMap((step) => {
    const [forHelm, fromHelm] = [fieldsForHelm(step), fieldsFromHelm(step)];
    return forHelm || fromHelm || step.actions.exact?.length ? [{ ...locatedOf(step), forHelm, fromHelm }] : [];
  });
  const plan = withoutIdle([
    ...journalledPlan(facts.release, swap),
    labellingPods(facts, steps),
    stageOf(steps, 'exact', 'remove the live fields that the chart does not set'),
    {
      type: 'set-claims',
      summary: "set the field claims, so that Helm's write leaves exactly the chart's fields",
      objects: handedOver,
    },
  ]);
  return { steps, plan };
}

export function afterSwap(
  { list }: Facts,
  { replacements, services }: Swap = { replacements: [], services: [] },
): AfterSwap {
  return {
    selectorOf: (service) => services.find(({ target }) => keyOf(target) === keyOf(service))?.to,
    podLabelsIn: (namespace) =>
      list('v1', 'Pod', namespace, 'metadata')?.map(({ live }) => {
        const owner = replacements.find(({ target }) => target.namespace === namespace && belongsTo(live, target));
        return withLabels(live.metadata.labels, owner?.pods?.labels ?? {});
      }),
  };
}
