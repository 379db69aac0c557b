import { unique } from '../../util/collections.js';
import { asList, asMap, asText, dig, type JsonMap, toJson } from '../../util/json.js';
import { controllerOf, type LiveObject, type PartialObject } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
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
export function belongsTo({ metadata }: PartialObject, { kind, name }: Pick<ObjectRef, 'kind' | 'name'>): boolean {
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

export function portsOf(pod: unknown): JsonMap[] {
  const containers = ['containers', 'initContainers'].flatMap((list) => asList(dig(pod, 'spec', list)));
  return containers.flatMap((container) => asList(dig(container, 'ports')).map(asMap));
}

export function servicePortsOf(service: unknown): JsonMap[] {
  return asList(dig(service, 'spec', 'ports')).map(asMap);
}

/** The name or the number of the pods' port. */
export function targetOf({ targetPort, port }: JsonMap): unknown {
  return targetPort || port;
}

export function declaresPort(pod: unknown, servicePort: JsonMap): boolean {
  const target = targetOf(servicePort);
  return portsOf(pod).some(
    ({ name, containerPort, protocol }) =>
      (name === target || containerPort === target) && (protocol ?? 'TCP') === (servicePort.protocol ?? 'TCP'),
  );
}

/** A `targetPort` that is a name reaches only a pod that has a port of that name. */
export function servesPort(pod: unknown, servicePort: JsonMap): boolean {
  return typeof targetOf(servicePort) !== 'string' || declaresPort(pod, servicePort);
}

/**
 * A number always gets endpoints, and a pod may listen on a port that it does not declare. So it misses only where the
 * pod names that number nowhere, and declares another port that the Service leaves unused.
 */
export function missesPort(pod: unknown, servicePort: JsonMap, service: unknown): boolean {
  const target = targetOf(servicePort);
  if (typeof target === 'string' || declaresPort(pod, servicePort)) return !servesPort(pod, servicePort);
  const isMentioned = new RegExp(`(?<![\\d.])${Number(target)}(?![\\d.])`).test(toJson(dig(pod, 'spec', 'containers')));
  const isUnused = (port: JsonMap) =>
    !servicePortsOf(service).some((other) => [port.name, port.containerPort].includes(targetOf(other)));
  return !isMentioned && portsOf(pod).some(isUnused);
}

export function isSelectedBy(service: unknown, pod: unknown): boolean {
  return selectsAny(selectorOf(service), [asMap(dig(pod, 'metadata', 'labels'))]);
}

/** Whether the Service could send traffic to this pod, or to a pod of this template. */
export function isEndpointOf(service: unknown, pod: unknown): boolean {
  const ports = servicePortsOf(service);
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

/** The ports of a Service that reach none of the ready pods that it selects, where there are such pods. */
export function deadPorts(service: unknown, pods: LiveObject[]): JsonMap[] {
  const selected = pods.filter((pod) => isReady(pod) && isSelectedBy(service, pod));
  return servicePortsOf(service).filter(
    (port) => selected.length > 0 && selected.every((pod) => missesPort(pod, port, service)),
  );
}

export function sayPort(servicePort: JsonMap): string {
  return `the port ${servicePort.port}, whose target is ${toJson(targetOf(servicePort))}`;
}
