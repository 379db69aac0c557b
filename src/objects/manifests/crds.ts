import { isCrd } from '../kubernetes.js';
import { crdSpec } from '../typed.js';
import type { Rendered } from './objects.js';

/** What a CRD among `objects` says of this kind, if one defines it in this version. */
export function definitionOf(objects: Rendered[], apiVersion: string, kind: string) {
  for (const crd of objects.filter(isCrd)) {
    const { group, names, scope, versions } = crdSpec(crd.content());
    if (names?.kind === kind && versions?.some(({ name }) => `${group}/${name}` === apiVersion))
      return { plural: String(names.plural), namespaced: scope !== 'Cluster' };
  }
  return undefined;
}
