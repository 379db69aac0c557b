import { asList, dig, isMap, type JsonMap } from '../../util/json.js';
import { isCustomResource } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';

export function podSpecOf(ref: ObjectRef, object: JsonMap): JsonMap | undefined {
  if (ref.apiVersion === 'v1' && ref.kind === 'Pod') return object.spec as JsonMap;
  const holder = isCustomResource(ref) ? object.spec : (dig(object, 'spec', 'jobTemplate', 'spec') ?? object.spec);
  const spec = dig(holder, 'template', 'spec');
  // Custom workloads, such as Argo's Rollout, keep theirs in the same place.
  return isMap(spec) && Array.isArray(spec.containers) ? spec : undefined;
}

export function allContainers(podSpec: JsonMap | undefined): JsonMap[] {
  return [...asList(podSpec?.initContainers), ...asList(podSpec?.containers)].filter(isMap);
}

/** Every value at a dotted path, through any lists on the way. */
export function valuesAt(root: unknown, path: string): unknown[] {
  return path.split('.').reduce((found, key) => found.flatMap((value) => dig(value, key) ?? []), [root]);
}
