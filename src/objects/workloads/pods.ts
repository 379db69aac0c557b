import { unique } from '../../util/collections.js';
import { type JsonMap, toJson } from '../../util/json.js';
import { controllerOf, type LiveObject, type PartialObject } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import {
  type ContainerPort,
  endpointSlice,
  metadataOf,
  podSpec,
  type ServicePort,
  serviceSpec,
  statusOf,
} from '../typed.js';
import { allContainers, selectorOf, selectsAny } from './workloads.js';

export const TEMPLATE_HASH = 'pod-template-hash';
export const REVISION_HASH = 'controller-revision-hash';

export function hasCondition(object: JsonMap | undefined, ...types: string[]): boolean {
  const { conditions = [] } = statusOf(object);
  return conditions.some(({ type = '', status }) => types.includes(type) && status === 'True');
}

/** A Job or a pod has run to its end, well or not. */
export function hasEnded(object: JsonMap | undefined): boolean {
  return hasCondition(object, 'Complete', 'Failed') || ['Succeeded', 'Failed'].includes(statusOf(object).phase ?? '');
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
export function claimsOf(pod: JsonMap): string[] {
  return (podSpec(pod).volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName || []);
}

export function imagesOf(pod: JsonMap): string[] {
  return (podSpec(pod).containers ?? []).map(({ image }) => String(image));
}

export function portsOf(pod: JsonMap): ContainerPort[] {
  return allContainers(podSpec(pod)).flatMap(({ ports = [] }) => ports);
}

export function servicePortsOf(service: JsonMap | undefined): ServicePort[] {
  return serviceSpec(service).ports ?? [];
}

/** The name or the number of the pods' port. */
export function targetOf({ targetPort, port }: ServicePort): string | number | undefined {
  return targetPort || port;
}

export function declaresPort(pod: JsonMap, servicePort: ServicePort): boolean {
  const target = targetOf(servicePort);
  return portsOf(pod).some(
    ({ name, containerPort, protocol = 'TCP' }) =>
      (name === target || containerPort === target) && protocol === (servicePort.protocol ?? 'TCP'),
  );
}

/** A `targetPort` that is a name reaches only a pod that has a port of that name. */
export function servesPort(pod: JsonMap, servicePort: ServicePort): boolean {
  return typeof targetOf(servicePort) !== 'string' || declaresPort(pod, servicePort);
}

/**
 * A number always gets endpoints, and a pod may listen on a port that it does not declare. So it misses only where the
 * pod names that number nowhere, and declares another port that the Service leaves unused.
 */
export function missesPort(pod: JsonMap, servicePort: ServicePort, service: JsonMap | undefined): boolean {
  const target = targetOf(servicePort);
  if (typeof target === 'string' || declaresPort(pod, servicePort)) return !servesPort(pod, servicePort);
  const isMentioned = new RegExp(`(?<![\\d.])${Number(target)}(?![\\d.])`).test(toJson(podSpec(pod).containers));
  const targets = servicePortsOf(service).map(targetOf);
  const isUsed = ({ name, containerPort }: ContainerPort) => targets.includes(name) || targets.includes(containerPort);
  return !isMentioned && !portsOf(pod).every(isUsed);
}

export function isSelectedBy(service: JsonMap | undefined, pod: JsonMap): boolean {
  return selectsAny(selectorOf(service), [metadataOf(pod).labels ?? {}]);
}

/** Whether the Service could send traffic to this pod, or to a pod of this template. */
export function isEndpointOf(service: JsonMap | undefined, pod: JsonMap): boolean {
  const ports = servicePortsOf(service);
  return isSelectedBy(service, pod) && (ports.length === 0 || ports.some((port) => servesPort(pod, port)));
}

export const SERVICE_NAME = 'kubernetes.io/service-name';

/** How many ready endpoints a Service has in its EndpointSlices. A slice without a port reaches nothing. */
export function readyEndpoints(slices: JsonMap[], service: JsonMap | undefined): number {
  const needsPort = servicePortsOf(service).length > 0;
  const ready = slices
    .map(endpointSlice)
    .flatMap(({ ports = [], endpoints = [] }) => (needsPort && ports.length === 0 ? [] : endpoints))
    .filter(({ conditions }) => conditions?.ready !== false);
  return unique(ready.map(({ targetRef, addresses }) => targetRef?.uid ?? addresses?.[0])).length;
}

/** The ports of a Service that reach none of the ready pods that it selects, where there are such pods. */
export function deadPorts(service: JsonMap | undefined, pods: LiveObject[]): ServicePort[] {
  const selected = pods.filter((pod) => isReady(pod) && isSelectedBy(service, pod));
  return servicePortsOf(service).filter(
    (port) => selected.length > 0 && selected.every((pod) => missesPort(pod, port, service)),
  );
}

export function sayPort(servicePort: ServicePort): string {
  return `the port ${servicePort.port}, whose target is ${toJson(targetOf(servicePort))}`;
}
