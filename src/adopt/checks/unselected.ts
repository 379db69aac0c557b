import { shapeOf } from '../../objects/compare/path.js';
import { keyOf, refOf, type StringMap, someNames } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { networkPolicySpec } from '../../objects/typed.js';
import {
  hasLabels,
  POD_SELECTORS,
  podLabelsOf,
  podSelectorsOf,
  selects,
  selectsPods,
} from '../../objects/workloads/workloads.js';
import { groupBy } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { each } from '../../util/unread.js';
import { type AdoptionStep, effectOn } from '../plan/step.js';
import type { Check, Found } from './check.js';
import { contentAfter, isAdoptedNow, outlook, type Prospect, WORKLOADS } from './outlook.js';
import { losesPodLabels } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';
import { runsForGood, successions } from './successions.js';

/** `workloads` is set where the finding stands on the object that selects. */
type Unselected = { by: ObjectRef[]; workloads?: ObjectRef[] };
type Finds = [AdoptionStep, Found<Unselected>][];

const isPolicy = ({ kind }: ObjectRef) => kind === 'NetworkPolicy';

export const unselected: Check<'unselected', Unselected> = {
  code: 'unselected',
  severity: 'refuse',
  rule: {
    release(run) {
      const relabelled = [
        ...run.objects
          .filter(losesPodLabels)
          .map((object) => ({ object, had: podLabelsOf(object, effectOn(object)?.before) })),
        ...successions(run)
          .filter(({ old, successor }) => runsForGood(old) && old.namespace === successor.namespace)
          .map(({ old, successor }) => ({ object: successor, had: podLabelsOf(old, old.live) })),
      ];
      const ofPods = each(relabelled, ({ object, had }) => byLabels(object, had, run)).flat();
      const isKnown = (policy: ObjectRef) =>
        ofPods.some(([, { by }]) => by.some((ref) => keyOf(ref) === keyOf(policy)));
      const policies = run.objects.filter((object) => isPolicy(object) && selectsPods(object) && !isKnown(object));
      return [...ofPods, ...each(policies, (policy) => bySelector(policy, run)).flat()];
    },
  },
  message: ({ by, workloads }) =>
    workloads
      ? `it will no longer select the pods of ${someNames(workloads)}`
      : `its pods lose labels, so ${someNames(by)} will no longer select them`,
  remedy: ({ workloads }) => [
    {
      text: workloads
        ? "Make the chart's podSelector fit those pods."
        : "Give the pods those labels in the chart too, or change the selectors to the chart's labels.",
    },
  ],
};

function byLabels(workload: AdoptionStep, had: StringMap, run: RunFacts): Finds {
  const gets = podLabelsOf(workload, contentAfter(workload));
  const others = hasLabels(gets, had) ? [] : outlook(run, POD_SELECTORS, workload.namespace, 'unselected');
  const stopping = others.filter(({ before, after, own, ...ref }) => {
    const matches = (selecting: JsonMap | undefined, labels: StringMap) =>
      podSelectorsOf(ref, selecting).filter((selector) => selects(selector, labels)).length;
    // A network policy has several selectors, and may select the pods with more than one.
    return after && matches(after, gets) < (own ? Math.min(1, matches(before, had)) : matches(before, had));
  });
  return groupBy(stopping, (other) => String(isPolicy(other))).map((same) => [
    workload,
    { by: same.map(refOf), severity: isPolicy(same[0]) ? undefined : 'warn' },
  ]);
}

/** On a routine deploy, a policy that goes on selecting some pods was narrowed on purpose. */
function bySelector(policy: AdoptionStep, run: RunFacts): Finds {
  const effect = effectOn(policy);
  if (!effect?.changes.some(({ path }) => shapeOf(path).startsWith('spec.podSelector'))) return [];
  const staying = outlook(run, WORKLOADS, policy.namespace, 'unselected').filter(({ after }) => after);
  const isSelected = (workload: Prospect, when: 'before' | 'after') =>
    workload[when] && selects(networkPolicySpec(effect[when]).podSelector, podLabelsOf(workload, workload[when]));
  const lost = staying.filter((workload) => isSelected(workload, 'before') && !isSelected(workload, 'after'));
  const isMeant = !isAdoptedNow(policy, run) && staying.some((workload) => isSelected(workload, 'after'));
  return lost.length > 0 && !isMeant ? [[policy, { by: [], workloads: lost.map(refOf) }]] : [];
}
