import { annotationsWithSecrets, type Exported } from '../../../objects/authored/manifest.js';
import { formatPath, type Path, valuesAt } from '../../../objects/compare/path.js';
import { isCustomResource, isSecret, nameOf } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { Failure } from '../../../util/errors.js';
import { dig, type JsonMap, toJson } from '../../../util/json.js';
import { RAW_IN_JSON } from './template.js';

/** What to know about one exported object. */
export type Caveat =
  | { code: 'pinned'; values: string[] }
  | { code: 'withheld'; annotations: string[] }
  | { code: 'client-side-only' | 'one-off' | 'default-account' };

const ONE_PER_CLUSTER: Record<string, string[]> = {
  Service: ['spec.clusterIP', 'spec.ports.nodePort', 'spec.healthCheckNodePort'],
  PersistentVolumeClaim: ['spec.volumeName'],
};

export function caveatsOf(object: Exported, manifest: JsonMap): Caveat[] {
  const paths = object.apiVersion === 'v1' ? (ONE_PER_CLUSTER[object.kind] ?? []) : [];
  const values = paths.flatMap((path) =>
    valuesAt(manifest, path).flatMap((value) => (value === 'None' ? [] : `${path.split('.').at(-1)} ${value}`)),
  );
  const copies = isSecret(object) ? annotationsWithSecrets(object.live) : [];
  const annotations = copies.filter((key) => !key.startsWith('kubectl.kubernetes.io/'));
  return [
    ...(values.length > 0 ? [{ code: 'pinned' as const, values }] : []),
    ...(object.kind === 'Job' && !isCustomResource(object) ? [{ code: 'one-off' as const }] : []),
    ...(object.kind === 'ServiceAccount' && object.name === 'default' ? [{ code: 'default-account' as const }] : []),
    // Helm 4 sends JSON, and the server reads an apply as YAML.
    ...(toJson(manifest).search(RAW_IN_JSON) !== -1 ? [{ code: 'client-side-only' as const }] : []),
    ...(annotations.length > 0 ? [{ code: 'withheld' as const, annotations }] : []),
  ];
}

/** The server's JSON is read as doubles. An upgrade would write a rounded integer over the true one. */
export function checkIntegers(ref: ObjectRef, value: unknown, path: Path = []): void {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63) {
    throw new Failure(
      `${nameOf(ref)} cannot be exported exactly: ${formatPath(path)} is an integer beyond 2^53`,
      `Leave it out with --skip ${nameOf(ref)}, and write its template by hand.`,
    );
  }
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) checkIntegers(ref, dig(value, key), [...path, key]);
}
