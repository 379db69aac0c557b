import { isDeepStrictEqual } from 'node:util';
import type { Whole } from '../../objects/kubernetes.js';
import { controllerOf, type Existing, keyOf, locatedOf, nameOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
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
import { dig, isEmpty, type JsonMap, toJson } from '../../util/json.js';
import { valuesCommand, valuesFirst, wayThrough } from './advice.js';
import type { Check } from './check.js';
import type { CheckedObject, RunFacts, WayThrough } from './facts.js';
import { isWritten } from './outlook.js';

export interface Emptied {
  service: ObjectRef;
  selector: JsonMap;
  way?: WayThrough | undefined;
  values: string | undefined;
}

export const selectorMerge: Check<'selector-merge', Emptied> = {
  code: 'selector-merge',
  severity: 'refuse',
  rule: {
    async release(run) {
      const applied = run.objects.filter(isWritten);
      const affected = groupBy(applied, ({ namespace }) => namespace).filter((objects) => objects.some(movesEndpoints));
      return (await Promise.all(affected.map((objects) => emptiedServices(objects, run)))).flat();
    },
  },
  message: ({ service, selector }) =>
    `${nameOf(service)} would have no endpoints: no pod would match its selector ${toJson(selector)}`,
  remedy: ({ way, values }, refused) => [
    ...valuesFirst(values),
    way ? wayThrough(way, refused) : { text: "Make the chart's selector fit the labels of its pods." },
  ],
};

/** Whether adopting this object changes a selector, or takes a label from pods. */
function movesEndpoints(object: CheckedObject): boolean {
  const effect = object.firstWrite || object.preexisting ? object.prediction?.effect : undefined;
  if (!effect) return false;
  if (isService(object)) return !isDeepStrictEqual(selectorOf(effect.before), selectorOf(effect.after));
  return isWorkload(object) && !hasLabels(podLabelsOf(object, effect.after), podLabelsOf(object, effect.before));
}

/** What runs in the namespace of these rendered objects now. They are known even where lists are forbidden. */
async function readNamespace(objects: [CheckedObject, ...CheckedObject[]], run: RunFacts) {
  const [{ namespace }] = objects;
  const [pods, services, ...workloads] = await Promise.all([
    run.list('v1', 'Pod', namespace, 'metadata'),
    run.list('v1', 'Service', namespace, 'whole'),
    ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => run.list('apps/v1', kind, namespace, 'whole')),
  ]);
  if (!pods)
    run.warn(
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
async function emptiedServices(
  objects: [CheckedObject, ...CheckedObject[]],
  run: RunFacts,
): Promise<[CheckedObject, Emptied][]> {
  const { pods, services, workloads } = await readNamespace(objects, run);
  const rendered = new Map(objects.map((object) => [keyOf(object), object]));
  const deleted = new Set(run.dropped.filter((object) => object.deleted).map(keyOf));
  const isReplaced = (object: ObjectRef) =>
    deleted.has(keyOf(object)) || rendered.get(keyOf(object))?.prediction?.effect !== undefined;
  const replaced = workloads.filter(isReplaced);
  const goes = (pod: Existing) =>
    isReplaced(pod) ||
    (controllerOf(pod.live.metadata) &&
      replaced.some(({ live }) => selects(dig(live, 'spec', 'selector'), pod.live.metadata.labels ?? {})));
  const labelsOf = (object: Existing) => podLabelsOf(object, object.live);
  const before = [...pods, ...workloads].map(labelsOf);
  const after = [
    ...[...pods.filter((pod) => !goes(pod)), ...workloads.filter((workload) => !isReplaced(workload))].map(labelsOf),
    ...objects
      .filter((object) => !isService(object))
      .map((object) => podLabelsOf(object, object.prediction?.effect?.after ?? object.rendered.content())),
  ];

  return services.flatMap((service): [CheckedObject, Emptied][] => {
    const own = rendered.get(keyOf(service));
    const [current, selector] = [selectorOf(service.live), selectorOf(own?.prediction?.effect?.after ?? service.live)];
    if (deleted.has(keyOf(service)) || isEmpty(selector) || !selectsAny(current, before) || selectsAny(selector, after))
      return [];
    const relabels = (object: CheckedObject) =>
      !isService(object) &&
      movesEndpoints(object) &&
      hasLabels(podLabelsOf(object, object.prediction?.effect?.before), current);
    const cause = own && movesEndpoints(own) ? own : objects.find(relabels);
    const way = cause === own && own && selectsAny(selectorOf(own.rendered.content()), after) ? 'exact' : undefined;
    return cause ? [[cause, { service: refOf(service), selector, way, values: valuesCommand(run) }]] : [];
  });
}
