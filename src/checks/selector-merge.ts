import { isDeepStrictEqual } from 'node:util';
import type { AdoptionStep } from '../adoption/step.js';
import { hasLabels, isService, isWorkload, podLabelsOf, selectorOf, selects } from '../compare/workloads.js';
import type { Fact } from '../model/finding.js';
import { dig, isEmpty, type JsonMap } from '../model/json.js';
import { keyOf, type LiveObject, refOf } from '../model/kubernetes.js';
import type { ObjectRef } from '../report/schema.js';

export type Neighbour = ObjectRef & { live: LiveObject };

/** What runs in one namespace now. */
export interface Neighbourhood {
  pods: Neighbour[];
  workloads: Neighbour[];
  services: Neighbour[];
}

/** Whether adopting this object changes a selector, or takes a label from pods. */
export function movesEndpoints(step: AdoptionStep): boolean {
  const effect = step.firstWrite ? step.prediction?.effect : undefined;
  if (!effect) return false;
  if (isService(step)) return !isDeepStrictEqual(selectorOf(effect.before), selectorOf(effect.after));
  return isWorkload(step) && !hasLabels(podLabelsOf(step, effect.after), podLabelsOf(step, effect.before));
}

/** The content that a rendered object has after Helm. */
export function contentAfter(step: AdoptionStep): JsonMap {
  return step.prediction?.effect?.after ?? step.rendered.content();
}

/**
 * The Services of one namespace that select pods now, and would select none once every workload has rolled. `steps` are
 * the release's objects there, and `deleted` the keys of those that Helm deletes. Each fact is for one of the steps.
 */
export function emptiedServices(
  steps: AdoptionStep[],
  deleted: Set<string>,
  now: Neighbourhood,
): [AdoptionStep, Fact][] {
  const rendered = new Map(steps.map((step) => [keyOf(step), step]));
  const isReplaced = (object: ObjectRef) =>
    deleted.has(keyOf(object)) || rendered.get(keyOf(object))?.prediction?.effect !== undefined;
  const replaced = now.workloads.filter(isReplaced);
  const goes = (pod: Neighbour) =>
    isReplaced(pod) ||
    (pod.live.metadata.ownerReferences?.some(({ controller }) => controller) &&
      replaced.some(({ live }) => selects(dig(live, 'spec', 'selector'), pod.live.metadata.labels ?? {})));
  const labelsOf = (object: Neighbour) => podLabelsOf(object, object.live);
  const pods = now.pods.filter(({ live }) => !live.metadata.deletionTimestamp);
  const before = [...pods, ...now.workloads].map(labelsOf);
  const after = [
    ...[...pods.filter((pod) => !goes(pod)), ...now.workloads.filter((workload) => !isReplaced(workload))].map(
      labelsOf,
    ),
    ...steps.filter((step) => !isService(step)).map((step) => podLabelsOf(step, contentAfter(step))),
  ];
  const finds = (selector: JsonMap, among: JsonMap[]) =>
    !isEmpty(selector) && among.some((labels) => hasLabels(labels, selector));

  return now.services.flatMap((service): [AdoptionStep, Fact][] => {
    const own = rendered.get(keyOf(service));
    const [current, selector] = [selectorOf(service.live), selectorOf(own?.prediction?.effect?.after ?? service.live)];
    if (deleted.has(keyOf(service)) || isEmpty(selector) || !finds(current, before) || finds(selector, after))
      return [];
    const relabels = (step: AdoptionStep) =>
      !isService(step) &&
      movesEndpoints(step) &&
      hasLabels(podLabelsOf(step, step.prediction?.effect?.before), current);
    const cause = own && movesEndpoints(own) ? own : steps.find(relabels);
    const way = cause === own && own && finds(selectorOf(own.rendered.content()), after) ? 'exact' : undefined;
    return cause ? [[cause, { code: 'selector-merge', service: refOf(service), selector, way }]] : [];
  });
}
