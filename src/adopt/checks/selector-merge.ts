import { isDeepStrictEqual } from 'node:util';
import type { RemedyFlag } from '../../objects/compare/prediction.js';
import { controllerOf, type Existing, keyOf, locatedOf, nameOf, refOf, type Whole } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { workloadSpec } from '../../objects/typed.js';
import {
  hasLabels,
  isService,
  isWorkload,
  podLabelsOf,
  selectorOf,
  selects,
  selectsAny,
} from '../../objects/workloads/workloads.js';
import { groupBy } from '../../util/collections.js';
import { warning } from '../../util/findings.js';
import { isEmpty, type JsonMap, toJson } from '../../util/json.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, isAdopting, isWritten } from '../plan/step.js';
import { adviceOnFlag, valuesCommand, valuesFirst } from './advice.js';
import type { Check } from './check.js';
import { ROLLING_WORKLOADS } from './outlook.js';
import type { RunFacts } from './run-facts.js';

export interface Emptied {
  service: ObjectRef;
  selector: JsonMap;
  flag?: RemedyFlag | undefined;
  values: string | undefined;
}

export const selectorMerge: Check<'selector-merge', Emptied> = {
  code: 'selector-merge',
  severity: 'refuse',
  rule: {
    release(run) {
      const applied = run.objects.filter(isWritten);
      const affected = groupBy(applied, ({ namespace }) => namespace).filter((objects) => objects.some(movesEndpoints));
      return each(affected, (objects) => emptiedServices(objects, run)).flat();
    },
  },
  message: ({ service, selector }) =>
    `${nameOf(service)} would have no endpoints: no pod would match its selector ${toJson(selector)}`,
  remedy: ({ flag, values }, refused) => [
    ...valuesFirst(values),
    flag ? adviceOnFlag(flag, refused) : { text: "Make the chart's selector fit the labels of its pods." },
  ],
};

/** Whether adopting this object changes a selector, or takes a label from pods. */
function movesEndpoints(object: AdoptionStep): boolean {
  const effect = isAdopting(object) ? object.prediction?.effect : undefined;
  if (!effect) return false;
  if (isService(object)) return !isDeepStrictEqual(selectorOf(effect.before), selectorOf(effect.after));
  return isWorkload(object) && !hasLabels(podLabelsOf(object, effect.after), podLabelsOf(object, effect.before));
}

/** What runs in the namespace of these rendered objects now. They are known even where lists are forbidden. */
function readNamespace(objects: [AdoptionStep, ...AdoptionStep[]], run: RunFacts) {
  const [{ namespace }] = objects;
  const [pods, services, workloads] = all(
    () => run.list('v1', 'Pod', namespace, 'metadata'),
    () => run.list('v1', 'Service', namespace, 'whole'),
    () => each(ROLLING_WORKLOADS, ({ apiVersion, kind }) => run.list(apiVersion, kind, namespace, 'whole')),
  );
  if (!pods)
    run.unchecked.push(
      warning(
        'unchecked',
        `may not list the pods of namespace "${namespace}", so selectors are checked against the rendered workloads only`,
        { kind: 'Pod', namespace },
      ),
    );
  const known = objects.flatMap(({ prediction, ...object }): Whole[] =>
    prediction?.effect ? [{ ...locatedOf(object), live: prediction.effect.write.live }] : [],
  );
  return {
    pods: (pods ?? []).filter(({ live }) => !live.metadata.deletionTimestamp),
    services: services ?? known.filter(isService),
    workloads: [...known.filter(isWorkload), ...workloads.flatMap((listed) => listed ?? [])],
  };
}

/** The Services of one namespace that select pods now, and would select none once every workload has rolled. */
function emptiedServices(objects: [AdoptionStep, ...AdoptionStep[]], run: RunFacts): [AdoptionStep, Emptied][] {
  const { pods, services, workloads } = readNamespace(objects, run);
  const rendered = new Map(objects.map((object) => [keyOf(object), object]));
  const deleted = new Set(run.dropped.filter((object) => object.deleted).map(keyOf));
  const isReplaced = (object: ObjectRef) =>
    deleted.has(keyOf(object)) || rendered.get(keyOf(object))?.prediction?.effect !== undefined;
  const replaced = workloads.filter(isReplaced);
  const goes = (pod: Existing) =>
    isReplaced(pod) ||
    (controllerOf(pod.live.metadata) &&
      replaced.some(({ live }) => selects(workloadSpec(live).selector, pod.live.metadata.labels ?? {})));
  // The pods were read as metadata only, which is where their labels are.
  const labelsOf = (object: Existing) => podLabelsOf(object, { ...object.live });
  const before = [...pods, ...workloads].map(labelsOf);
  const after = [
    ...[...pods.filter((pod) => !goes(pod)), ...workloads.filter((workload) => !isReplaced(workload))].map(labelsOf),
    ...objects
      .filter((object) => !isService(object))
      .map((object) => podLabelsOf(object, object.prediction?.effect?.after ?? object.rendered.content())),
  ];

  return services.flatMap((service): [AdoptionStep, Emptied][] => {
    const own = rendered.get(keyOf(service));
    const [current, selector] = [selectorOf(service.live), selectorOf(own?.prediction?.effect?.after ?? service.live)];
    if (deleted.has(keyOf(service)) || isEmpty(selector) || !selectsAny(current, before) || selectsAny(selector, after))
      return [];
    const relabels = (object: AdoptionStep) =>
      !isService(object) &&
      movesEndpoints(object) &&
      hasLabels(podLabelsOf(object, object.prediction?.effect?.before), current);
    const cause = own && movesEndpoints(own) ? own : objects.find(relabels);
    const flag = cause === own && own && selectsAny(selectorOf(own.rendered.content()), after) ? 'exact' : undefined;
    return cause ? [[cause, { service: refOf(service), selector, flag, values: valuesCommand(run) }]] : [];
  });
}
