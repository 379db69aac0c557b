/** What refers to what among live objects. */

import { append, unique } from '../../util/collections.js';
import { type Existing, keyOf, type LiveObject, type StringMap, type Whole } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import type { LabelSelector } from '../typed.js';
import {
  allContainers,
  hasPods,
  isService,
  podLabelsOf,
  podSelectorsOf,
  podSpecOf,
  selects,
  selectsPods,
} from '../workloads/workloads.js';
import { providedBy, referencesOf } from './references.js';

export type Linkable = ObjectRef & { live: LiveObject };

/** `from` uses `to`, as a pod does a ConfigMap; or it serves `to`, and means nothing without it, as a Service its pods. */
export interface Link<T> {
  from: T;
  to: T;
  role: 'uses' | 'serves';
  by: 'name' | 'selector' | 'host';
}

export function linksAmong<T extends Linkable>(objects: T[]): Link<T>[] {
  const byKey = new Map<string, T[]>();
  for (const object of objects)
    for (const ref of [object, ...providedBy(object, object.live)]) append(byKey, keyOf(ref), object);
  // A Service that selects pods belongs to those, and not to its callers.
  const leadsOutside = (object: T) => podSelectorsOf(object, object.live).length === 0;
  const workloads = selectable(objects.filter(runsPods), (object) => podLabelsOf(object, object.live));
  const services = selectable(objects.filter(isService), ({ live }) => live.metadata.labels ?? {});
  return objects.flatMap((from): Link<T>[] => {
    const named = unique(referencesOf(from, from.live).flatMap((ref) => byKey.get(keyOf(ref)) ?? []));
    const among = from.kind === 'ServiceMonitor' ? services : selectsPods(from) && workloads;
    // A policy's peers are other apps, so only its own selector counts.
    const selected = among ? among(from.namespace, podSelectorsOf(from, from.live)[0]) : [];
    const called = unique(hostsOf(from).flatMap((ref) => byKey.get(keyOf(ref)) ?? [])).filter(leadsOutside);
    return [
      ...called.map((to): Link<T> => ({ from, to, role: 'uses', by: 'host' })),
      ...named.map((to): Link<T> => ({ from, to, role: serves(from, to) ? 'serves' : 'uses', by: 'name' })),
      ...selected.map((to): Link<T> => ({ from, to, role: 'serves', by: 'selector' })),
    ];
  });
}

export function runsPods(object: Linkable): boolean {
  return hasPods(object, object.live);
}

/** The Services that a workload's variables and arguments could name. */
function hostsOf(object: Linkable): ObjectRef[] {
  const texts = allContainers(podSpecOf(object, object.live)).flatMap(({ env = [], args = [] }) => [
    ...env.flatMap(({ value }) => value ?? []),
    ...args,
  ]);
  const names = texts.flatMap((text) => text.match(/(?<![\w.-])[a-z][a-z\d-]*/g) ?? []);
  return unique(names).map((name) => ({ apiVersion: 'v1', kind: 'Service', namespace: object.namespace, name }));
}

function serves(from: Linkable, to: Linkable): boolean {
  return !runsPods(from) && (runsPods(to) || isService(to) || to.kind === 'ServiceAccount');
}

/** An index by label, so that a selector is not tried on every object. One without a label, which means all, finds none. */
function selectable<T extends Linkable>(objects: T[], labelsOf: (object: T) => StringMap) {
  const index = new Map<string, T[]>();
  for (const object of objects) {
    for (const [key, value] of Object.entries(labelsOf(object))) {
      append(index, `${object.namespace} ${key}=${value}`, object);
    }
  }
  return (namespace: string, selector: LabelSelector = {}): T[] => {
    const { matchLabels = {}, matchExpressions = [] } = selector;
    const having = (key = '', values: string[] = []) =>
      unique(values.flatMap((value) => index.get(`${namespace} ${key}=${value}`) ?? []));
    const terms = [
      ...Object.entries(matchLabels).map(([key, value]) => having(key, [value])),
      ...matchExpressions.filter(({ operator }) => operator === 'In').map(({ key, values }) => having(key, values)),
    ];
    const [fewest = []] = terms.sort((a, b) => a.length - b.length);
    return fewest.filter((object) => selects(selector, labelsOf(object)));
  };
}

/** For a kind whose content refers to nothing, the metadata is all that linking needs. */
export function asLinkable(object: Existing): Whole {
  return { ...object, live: { ...object.live } };
}
