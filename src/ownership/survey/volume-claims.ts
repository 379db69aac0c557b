import type { LiveObject } from '../../objects/kubernetes.js';
import { asList, dig } from '../../util/json.js';
import type { ObjectSummary } from './summary.js';

/** A StatefulSet names its claims TEMPLATE-SET-ORDINAL, and by default puts no ownerReference on them. */
const ORDINAL = /-\d+$/;

export function mayBeOfStatefulSet({ apiVersion, kind, name, generated }: ObjectSummary): boolean {
  return apiVersion === 'v1' && kind === 'PersistentVolumeClaim' && !generated && ORDINAL.test(name);
}

/** Returns a function that names the StatefulSet which a claim belongs with. */
export function statefulSetFinder(statefulSets: LiveObject[]): (claim: ObjectSummary) => string | undefined {
  const byPrefix = new Map<string, string>();
  for (const { metadata, spec } of statefulSets) {
    for (const template of asList(dig(spec, 'volumeClaimTemplates')))
      byPrefix.set(`${metadata.namespace}/${dig(template, 'metadata', 'name')}-${metadata.name}`, metadata.name);
  }
  return ({ namespace, name }) => byPrefix.get(`${namespace}/${name.replace(ORDINAL, '')}`);
}
