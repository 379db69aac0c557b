/** What refers to what among live objects. */

import { podSpecOf } from '../authored/pod-spec.js';
import { isService, podLabelsOf, podSelectorsOf, selects, selectsPods } from '../compare/workloads.js';
import { unique } from '../model/collections.js';
import type { JsonMap } from '../model/json.js';
import { asList, asMap, dig } from '../model/json.js';
import type { LiveObject } from '../model/kubernetes.js';
import { keyOf } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { referencesOf } from './references.js';

export type Linkable = ObjectRef & { live: LiveObject };

/** `from` uses `to`, as a pod does a ConfigMap; or it serves `to`, and means nothing without it, as a Service its pods. */
export interface Link<T> {
  from: T;
  to: T;
  role: 'uses' | 'serves';
  by: 'name' | 'selector';
}

export function linksAmong<T extends Linkable>(objects: T[]): Link<T>[] {
  const byKey = new Map(objects.map((object) => [keyOf(object), object]));
  const workloads = selectable(objects.filter(runsPods), (object) => podLabelsOf(object, object.live));
  const services = selectable(objects.filter(isService), ({ live }) => live.metadata.labels ?? {});
  return objects.flatMap((from): Link<T>[] => {
    const named = unique(referencesOf(from, from.live).flatMap((ref) => byKey.get(keyOf(ref)) ?? []));
    const among = from.kind === 'ServiceMonitor' ? services : selectsPods(from) && workloads;
    // A policy's peers are other apps, so only its own selector counts.
    const selected = among ? among(from.namespace, podSelectorsOf(from, from.live)[0]) : [];
    return [
      ...named.map((to): Link<T> => ({ from, to, role: serves(from, to) ? 'serves' : 'uses', by: 'name' })),
      ...selected.map((to): Link<T> => ({ from, to, role: 'serves', by: 'selector' })),
    ];
  });
}

export function runsPods(object: Linkable): boolean {
  return podSpecOf(object, object.live) !== undefined;
}

function serves(from: Linkable, to: Linkable): boolean {
  return !runsPods(from) && (runsPods(to) || isService(to) || to.kind === 'ServiceAccount');
}

/** An index by label, so that a selector is not tried on every object. One without a label, which means all, finds none. */
function selectable<T extends Linkable>(objects: T[], labelsOf: (object: T) => JsonMap) {
  const index = new Map<string, T[]>();
  for (const object of objects) {
    for (const [key, value] of Object.entries(labelsOf(object))) {
      const pair = `${object.namespace} ${key}=${value}`;
      if (!index.get(pair)?.push(object)) index.set(pair, [object]);
    }
  }
  return (namespace: string, selector: unknown): T[] => {
    const having = (key: unknown, values: unknown[]) =>
      unique(values.flatMap((value) => index.get(`${namespace} ${key}=${value}`) ?? []));
    const terms = [
      ...Object.entries(asMap(dig(selector, 'matchLabels'))).map(([key, value]) => having(key, [value])),
      ...asList(dig(selector, 'matchExpressions'))
        .filter((term) => dig(term, 'operator') === 'In')
        .map((term) => having(dig(term, 'key'), asList(dig(term, 'values')))),
    ];
    const [fewest = []] = terms.sort((a, b) => a.length - b.length);
    return fewest.filter((object) => selects(selector, labelsOf(object)));
  };
}
