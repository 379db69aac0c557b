/** Which other live objects belong to the app of some given ones. */

import { append } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { keyOf, RBAC_GROUP } from '../kubernetes.js';
import { podLabelsOf } from '../workloads/workloads.js';
import { type Link, type Linkable, linksAmong, runsPods } from './links.js';
import { referencesOf } from './references.js';

/** The kinds that an app is usually made of. Of those read as `metadata`, none refers to another of them. */
export const APP_KINDS = (
  [
    ['apps/v1', 'whole', 'Deployment StatefulSet DaemonSet'],
    ['batch/v1', 'whole', 'CronJob'],
    ['v1', 'whole', 'Service'],
    ['v1', 'metadata', 'ConfigMap Secret ServiceAccount PersistentVolumeClaim'],
    ['networking.k8s.io/v1', 'whole', 'Ingress NetworkPolicy'],
    ['autoscaling/v2', 'whole', 'HorizontalPodAutoscaler'],
    ['policy/v1', 'whole', 'PodDisruptionBudget'],
    [`${RBAC_GROUP}/v1`, 'whole', 'RoleBinding ClusterRoleBinding'],
    [`${RBAC_GROUP}/v1`, 'metadata', 'Role ClusterRole'],
    ['admissionregistration.k8s.io/v1', 'whole', 'ValidatingWebhookConfiguration MutatingWebhookConfiguration'],
  ] as const
).flatMap(([apiVersion, depth, kinds]) =>
  kinds.split(' ').map((kind) => ({ apiVersion, kind, depth, namespaced: !/^Cluster|Webhook/.test(kind) })),
);

/** The labels that name an app, from the widest to the narrowest. */
export const APP_LABELS = [
  'app.kubernetes.io/part-of',
  'app.kubernetes.io/instance',
  'app.kubernetes.io/name',
  'app',
  'k8s-app',
];

/** What the app's workloads use, what serves them, and what has their labels. An object that others need too is left out. */
export function membersAround<T extends Linkable>(seeds: T[], objects: T[]): T[] {
  const links = linksAmong(objects);
  const seedKeys = new Set(seeds.map(keyOf));
  const members = new Set(objects.filter((object) => seedKeys.has(keyOf(object))));
  const labelled = [...members].filter(runsPods);
  const sharesSeed = ({ from, to }: Link<T>) => runsPods(from) && to.kind === 'ServiceAccount' && members.has(to);
  const joining = [
    ...objects.filter((object) => labelled.some((workload) => hasLabelsOfApp(object, workload))),
    ...links.filter(sharesSeed).map(({ from }) => from),
    ...links.filter(({ from, role }) => role === 'serves' && members.has(from)).map(({ to }) => to),
  ];
  for (const object of joining) members.add(object);

  const needs = new Map<T, T[]>();
  for (const { from, to, role } of links) {
    const [dependent, needed] = role === 'serves' ? [from, to] : [to, from];
    append(needs, dependent, needed);
  }
  for (let size = 0; size !== members.size; ) {
    size = members.size;
    for (const [object, others] of needs) if (others.every((other) => members.has(other))) members.add(object);
  }
  return [...members].filter((object) => !seedKeys.has(keyOf(object)));
}

/**
 * Leaves out the cluster-scoped members that something outside the app refers to, or that refer to another namespace. A second
 * copy of the app has the same labels. `others` is undefined where some may not be listed.
 */
export function withoutShared<T extends Linkable>(members: T[], seeds: T[], others: Linkable[] | undefined): T[] {
  const namespaces = new Set(['', ...seeds.map(({ namespace }) => namespace)]);
  const reachesOut = (object: T) => referencesOf(object, object.live).some((ref) => !namespaces.has(ref.namespace));
  const local = members.filter((object) => object.namespace || !reachesOut(object));
  const inside = new Set([...seeds, ...local].map(keyOf));
  const usedOutside = new Set(
    others
      ?.filter((object) => object.kind.endsWith('RoleBinding') && !inside.has(keyOf(object)))
      .flatMap((binding) => referencesOf(binding, binding.live).map(keyOf)),
  );
  return local.filter((object) => object.kind !== 'ClusterRole' || (others && !usedOutside.has(keyOf(object))));
}

/** The widest label that both have decides, so two instances of one program stay apart. */
export function haveSameApp(a: JsonMap = {}, b: JsonMap = {}): boolean {
  const decides = APP_LABELS.find((key) => a[key] && b[key]);
  return decides !== undefined && a[decides] === b[decides];
}

function hasLabelsOfApp(object: Linkable, workload: Linkable): boolean {
  const wanted = { ...podLabelsOf(workload, workload.live), ...workload.live.metadata.labels };
  return haveSameApp(object.live.metadata.labels, wanted) && [workload.namespace, ''].includes(object.namespace);
}
