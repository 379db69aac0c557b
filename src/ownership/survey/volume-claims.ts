import { isClaim, type LiveObject } from '../../objects/kubernetes.js';
import { claimStemsOf, stemOfClaim } from '../../objects/workloads/set-claims.js';
import type { ObjectSummary } from './summary.js';

export function mayBeOfStatefulSet(object: ObjectSummary): boolean {
  return isClaim(object) && !object.generated && stemOfClaim(object.name) !== undefined;
}

/** Returns a function that names the StatefulSet which a claim belongs with. */
export function statefulSetFinder(statefulSets: LiveObject[]): (claim: ObjectSummary) => string | undefined {
  const byStem = new Map<string, string>();
  for (const set of statefulSets) {
    const { namespace, name } = set.metadata;
    for (const stem of claimStemsOf(name, set)) byStem.set(`${namespace}/${stem}`, name);
  }
  return ({ namespace, name }) => byStem.get(`${namespace}/${stemOfClaim(name)}`);
}
