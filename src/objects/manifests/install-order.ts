import type { Rendered } from './objects.js';

const KINDS = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

/** The order of `helm template`. Helm 4 hands a post-renderer its documents by file name instead. */
export function inInstallOrder(objects: Rendered[]): Rendered[] {
  const rank = ({ kind }: Rendered) => (KINDS.includes(kind) ? KINDS.indexOf(kind) : KINDS.length);
  return objects.toSorted(
    (a, b) => Number(a.hook) - Number(b.hook) || rank(a) - rank(b) || Number(a.kind > b.kind) - Number(a.kind < b.kind),
  );
}
