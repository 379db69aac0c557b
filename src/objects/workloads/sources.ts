/** The ConfigMaps and Secrets from which a pod takes variables and files. */

import type { Container, PodSpec, Volume } from '../typed.js';
import { allContainers } from './workloads.js';

export interface Source {
  kind: 'ConfigMap' | 'Secret';
  name: string;
  optional?: boolean | undefined;
  /** The keys that it takes, each with the name of its variable or the path of its file. Undefined when it takes all. */
  items?: { key?: string | undefined; path?: string | undefined }[] | undefined;
}

type Named = Partial<Omit<Source, 'kind'>> | undefined;
type EnvFrom = NonNullable<Container['envFrom']>[number];
type Variable = NonNullable<Container['env']>[number];

/** The data of a ConfigMap or Secret. Undefined where that is not known. */
export type DataOf = (source: Source) => Map<string, string> | undefined;

function either(configMap: Named, secret: Named): Source[] {
  const of = (kind: Source['kind'], named: Named) =>
    named?.name ? [{ kind, name: named.name, optional: named.optional, items: named.items }] : [];
  return [...of('ConfigMap', configMap), ...of('Secret', secret)];
}

function sourcesOfVariable({ name, valueFrom }: Variable): Source[] {
  const [configMap, secret] = [valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef].map(
    (ref) => ref && { ...ref, items: [{ key: ref.key, path: name }] },
  );
  return either(configMap, secret);
}

function sourcesOfEnvFrom({ configMapRef, secretRef }: EnvFrom): Source[] {
  // Kubernetes has no `items` here, so the shape has not checked any.
  return either(configMapRef, secretRef).map((source) => ({ ...source, items: undefined }));
}

export function sourcesOfContainer({ envFrom = [], env = [] }: Container): Source[] {
  return [...envFrom.flatMap(sourcesOfEnvFrom), ...env.flatMap(sourcesOfVariable)];
}

export function sourcesOfVolume({ configMap, secret, projected }: Volume): Source[] {
  return [
    ...either(configMap, secret && { ...secret, name: secret.secretName }),
    ...(projected?.sources ?? []).flatMap((source) => either(source.configMap, source.secret)),
  ];
}

export function sourcesOfPod(pod: PodSpec): Source[] {
  return [...(pod.volumes ?? []).flatMap(sourcesOfVolume), ...allContainers(pod).flatMap(sourcesOfContainer)];
}

/** A variable or a file, with its value where that is known. `from` is missing for a value that stands in the pod. */
export interface Setting {
  name: string;
  value: string | undefined;
  from?: Source & { key: string };
}

function settingsFrom(source: Source, dataOf: DataOf, prefix = ''): Setting[] {
  const data = dataOf(source);
  const items = source.items ?? [...(data?.keys() ?? [])].map((key) => ({ key, path: key }));
  return items.map(({ key = '', path }) => ({ name: prefix + path, value: data?.get(key), from: { ...source, key } }));
}

/** In the kubelet's order: of two with one name, the later counts. */
export function variablesOf({ envFrom = [], env = [] }: Container, dataOf: DataOf): Setting[] {
  return [
    ...envFrom.flatMap((one) => sourcesOfEnvFrom(one).flatMap((source) => settingsFrom(source, dataOf, one.prefix))),
    ...env.flatMap((variable) => {
      const [source] = sourcesOfVariable(variable);
      return source ? settingsFrom(source, dataOf) : { name: variable.name ?? '', value: variable.value };
    }),
  ];
}

/** Each is named by its path in the container. */
export function filesOf({ volumeMounts = [] }: Container, { volumes = [] }: PodSpec, dataOf: DataOf): Setting[] {
  return volumeMounts.flatMap(({ name, mountPath = '', subPath }) =>
    sourcesOfVolume(volumes.find((volume) => volume.name === name) ?? {})
      .flatMap((source) => settingsFrom(source, dataOf))
      .filter((file) => !subPath || file.name === subPath)
      .map((file) => ({ ...file, name: subPath ? mountPath : `${mountPath}/${file.name}` })),
  );
}
