/** References to a part of an object: a key of a ConfigMap or Secret, or a port of a Service. Each part is named in words. */

import { asMap, isMap, type JsonMap } from '../../util/json.js';
import { valuesAt } from '../compare/path.js';
import type { ObjectRef } from '../refs.js';
import { servicePortsOf } from '../workloads/pods.js';
import { type Source, sourcesOfContainer, sourcesOfVolume } from '../workloads/sources.js';
import { allContainers, hasPods, isService, podSpecOf } from '../workloads/workloads.js';

const key = (name: unknown) => `its key ${name}`;
const port = (name: unknown) => `its port ${name}`;

export function partsOf(object: JsonMap | undefined): string[] {
  return [
    ...['data', 'binaryData'].flatMap((field) => Object.keys(asMap(object?.[field]))).map(key),
    ...(['port', 'name'] as const)
      .flatMap((field) => servicePortsOf(object).flatMap((one) => one[field] ?? []))
      .map(port),
  ];
}

export function partsNeeded(user: ObjectRef, content: JsonMap, target: ObjectRef): string[] {
  if (isService(target)) {
    return ['spec.defaultBackend.service', 'spec.rules.http.paths.backend.service', 'spec.rules.backendRefs']
      .flatMap((path) => valuesAt(content, path).map(asMap))
      .flatMap((backend) => (backend.name === target.name ? valuesAt(backend, 'port') : []))
      .map((one) => port(isMap(one) ? (one.number ?? one.name) : one));
  }
  const pod = hasPods(user, content) ? podSpecOf(user, content) : {};
  const mounts = allContainers(pod).flatMap(({ volumeMounts = [] }) => volumeMounts);
  const keysIn = (sources: Source[], otherwise: string[] = []) =>
    sources
      .filter(({ kind, name }) => kind === target.kind && name === target.name)
      .flatMap(({ items }) => items?.flatMap((item) => item.key ?? []) ?? otherwise);
  const ofVolumes = (pod.volumes ?? []).flatMap((volume) => {
    const subPaths = mounts.flatMap(({ name, subPath }) => (name === volume.name && subPath) || []);
    return keysIn(sourcesOfVolume(volume), subPaths);
  });
  return [...ofVolumes, ...keysIn(allContainers(pod).flatMap(sourcesOfContainer))].map(key);
}
