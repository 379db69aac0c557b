import { unique } from '../model/collections.js';
import { asList, asMap, asText, dig } from '../model/json.js';
import type { LiveObject } from '../model/kubernetes.js';
import { controllerOf } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { selectorOf, selectsAny } from './workloads.js';

export const TEMPLATE_HASH = 'pod-template-hash';
export const REVISION_HASH = 'controller-revision-hash';

export function hasCondition(object: unknown, type: string): boolean {
  return asList(dig(object, 'status', 'conditions')).some(
    (entry) => dig(entry, 'type') === type && dig(entry, 'status') === 'True',
  );
}

export function isReady(pod: LiveObject): boolean {
  return !pod.metadata.deletionTimestamp && hasCondition(pod, 'Ready');
}

/** Goes by names, so it needs no list of ReplicaSets, and holds across a recreate. */
export function belongsTo({ metadata }: LiveObject, { kind, name }: Pick<ObjectRef, 'kind' | 'name'>): boolean {
  const controller = controllerOf(metadata);
  return kind === 'Deployment'
    ? controller?.kind === 'ReplicaSet' && controller.name === `${name}-${metadata.labels?.[TEMPLATE_HASH]}`
    : controller?.kind === kind && controller.name === name;
}

/** It takes a pod or a pod template. */
export function claimsOf(pod: unknown): string[] {
  return asList(dig(pod, 'spec', 'volumes')).flatMap(
    (volume) => asText(dig(volume, 'persistentVolumeClaim', 'claimName')) ?? [],
  );
}

export function imagesOf(pod: unknown): string[] {
  return asList(dig(pod, 'spec', 'containers')).map((container) => String(dig(container, 'image')));
}

export function portNamesOf(pod: unknown): unknown[] {
  const containers = ['containers', 'initContainers'].flatMap((list) => asList(dig(pod, 'spec', list)));
  return containers.flatMap((container) => asList(dig(container, 'ports')).flatMap((port) => dig(port, 'name') ?? []));
}

/** A `targetPort` that is a name reaches only a pod that has a port of that name. */
export function servesPort(pod: unknown, servicePort: unknown): boolean {
  const target = asText(dig(servicePort, 'targetPort'));
  return target === undefined || portNamesOf(pod).includes(target);
}

export function isSelectedBy(service: unknown, pod: unknown): boolean {
  return selectsAny(selectorOf(service), [asMap(dig(pod, 'metadata', 'labels'))]);
}

/** Whether the Service could send traffic to this pod, or to a pod of this template. */
export function isEndpointOf(service: unknown, pod: unknown): boolean {
  const ports = asList(dig(service, 'spec', 'ports'));
  return isSelectedBy(service, pod) && (ports.length === 0 || ports.some((port) => servesPort(pod, port)));
}

export const SERVICE_NAME = 'kubernetes.io/service-name';

/** How many ready endpoints a Service has in its EndpointSlices. A slice without a port reaches nothing. */
export function readyEndpoints(slices: unknown[], service: unknown): number {
  const needsPort = asList(dig(service, 'spec', 'ports')).length > 0;
  const ready = slices
    .filter((slice) => !needsPort || asList(dig(slice, 'ports')).length > 0)
    .flatMap((slice) => asList(dig(slice, 'endpoints')))
    .filter((endpoint) => dig(endpoint, 'conditions', 'ready') !== false);
  return unique(ready.map((endpoint) => dig(endpoint, 'targetRef', 'uid') ?? dig(endpoint, 'addresses', 0))).length;
}
