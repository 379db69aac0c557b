import { asList, dig } from '../../util/json.js';
import { isCrd } from '../kubernetes.js';
import type { Rendered } from './objects.js';

/** What a CRD among `objects` says of this kind, if one defines it in this version. */
export function definitionOf(objects: Rendered[], apiVersion: string, kind: string) {
  for (const crd of objects.filter(isCrd)) {
    const { spec } = crd.content();
    const versions = asList(dig(spec, 'versions')).map((version) => `${dig(spec, 'group')}/${dig(version, 'name')}`);
    if (dig(spec, 'names', 'kind') === kind && versions.includes(apiVersion)) {
      return { plural: String(dig(spec, 'names', 'plural')), namespaced: dig(spec, 'scope') !== 'Cluster' };
    }
  }
  return undefined;
}
