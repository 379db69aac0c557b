import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/report.js';

/** A Secret or ConfigMap in which Helm keeps one revision of a release. */
export function isHelmRecord({ apiVersion, kind, name }: ObjectRef, { labels }: LiveMetadata): boolean {
  const stores = apiVersion === 'v1' && (kind === 'Secret' || kind === 'ConfigMap');
  return stores && labels?.owner === 'helm' && name.startsWith('sh.helm.release.v1.');
}

const IN_EVERY_CLUSTER =
  /^(?:ConfigMap\/[^/]+\/kube-root-ca\.crt|ServiceAccount\/[^/]+\/default|Service\/default\/kubernetes)$/;

/** Kubernetes or a controller made it, and would make it again. */
export function isGenerated(ref: ObjectRef, metadata: LiveMetadata): boolean {
  if (metadata.ownerReferences?.some(({ controller }) => controller)) return true;
  if (metadata.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults') return true;
  return groupOf(ref.apiVersion) === '' && IN_EVERY_CLUSTER.test(`${ref.kind}/${ref.namespace}/${ref.name}`);
}
