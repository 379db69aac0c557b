/** References to a part of an object: a key of a ConfigMap or Secret, or a port of a Service. Each part is named in words. */

import { asMap, dig, isMap, type JsonMap } from '../../util/json.js';
import { allContainers, podSpecOf, valuesAt } from '../authored/pod-spec.js';
import { isSecret } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { isService } from '../workloads/workloads.js';

const key = (name: unknown) => `its key ${name}`;
const port = (name: unknown) => `its port ${name}`;

export function partsOf(object: JsonMap | undefined): string[] {
  return [
    ...['data', 'binaryData'].flatMap((field) => Object.keys(asMap(object?.[field]))).map(key),
    ...['spec.ports.port', 'spec.ports.name'].flatMap((path) => valuesAt(object, path)).map(port),
  ];
}

export function partsNeeded(user: ObjectRef, content: JsonMap, target: ObjectRef): string[] {
  const namesIt = (source: unknown) => (dig(source, 'name') ?? dig(source, 'secretName')) === target.name;
  const sourcesAt = (root: unknown, ...paths: string[]) =>
    paths.flatMap((path) => valuesAt(root, path)).filter(namesIt);
  if (isService(target)) {
    const backends = ['spec.defaultBackend.service', 'spec.rules.http.paths.backend.service', 'spec.rules.backendRefs'];
    return sourcesAt(content, ...backends)
      .flatMap((backend) => valuesAt(backend, 'port'))
      .map((one) => port(isMap(one) ? (one.number ?? one.name) : one));
  }
  const pod = podSpecOf(user, content);
  const field = isSecret(target) ? 'secret' : 'configMap';
  const containers = allContainers(pod);
  const ofVolumes = valuesAt(pod, 'volumes').flatMap((volume) =>
    sourcesAt(volume, field, `projected.sources.${field}`).flatMap((source) =>
      dig(source, 'items')
        ? valuesAt(source, 'items.key')
        : valuesAt({ containers }, 'containers.volumeMounts')
            .filter((mount) => dig(mount, 'name') === dig(volume, 'name'))
            .flatMap((mount) => valuesAt(mount, 'subPath')),
    ),
  );
  const ofVariables = sourcesAt({ containers }, `containers.env.valueFrom.${field}KeyRef`).map((source) =>
    dig(source, 'key'),
  );
  return [...ofVolumes, ...ofVariables].map(key);
}
