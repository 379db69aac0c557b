/** What is left over from earlier runs and versions. In a chart it would do harm, or never be cleaned up. */

import { toJson } from '../../util/json.js';
import { hasEnded } from '../workloads/pods.js';
import { runsOnce } from '../workloads/workloads.js';
import type { Linkable } from './links.js';

/** Kustomize ends a generated name with ten characters of this alphabet. */
const KUSTOMIZE_HASH = /-[2456789bcdfghkmt]{10}$/;
const ANY_HASH = /-(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8,10}$/;

export function withoutHash({ kind, name }: { kind: string; name: string }): string {
  if (kind !== 'ConfigMap' && kind !== 'Secret') return name;
  return name.replace(KUSTOMIZE_HASH.test(name) ? KUSTOMIZE_HASH : ANY_HASH, '');
}

/** Each object that nothing needs any more, with the reason. Unless `isComplete`, something that could not be read may use an object. */
export function unusedAmong<T extends Linkable>(objects: T[], isComplete: boolean): Map<T, string> {
  const finished = new Set(objects.filter((object) => runsOnce(object) && hasEnded(object.live)));
  const hashed = objects.filter((object) => withoutHash(object) !== object.name);
  // A custom resource may name a ConfigMap in any field, so every word counts as a reference.
  const words = new Set<string>();
  for (const object of hashed.length > 0 ? objects : []) {
    const { metadata, status: _, ...body } = object.live;
    const text = finished.has(object) ? '' : toJson(body);
    for (const word of text.match(/[a-z\d.-]{10,}/g) ?? []) words.add(`${metadata.namespace} ${word}`);
  }
  const isUsed = ({ namespace, name }: T) => words.has(`${namespace} ${name}`);
  const familyOf = (object: T) => `${object.kind} ${object.namespace} ${withoutHash(object)}`;
  const current = new Map(hashed.filter(isUsed).map((object) => [familyOf(object), object.name]));

  const unused = new Map([...finished].map((object) => [object, 'has finished, and Helm would run it again']));
  for (const object of isComplete ? hashed.filter((one) => !isUsed(one)) : []) {
    const successor = current.get(familyOf(object));
    if (successor) unused.set(object, `is an unused copy of ${successor}`);
    else if (KUSTOMIZE_HASH.test(object.name)) unused.set(object, 'has a generated name, and nothing uses it');
  }
  return unused;
}
