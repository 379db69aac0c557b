/** Which other live objects belong to the app of some given ones. */

import { podLabelsOf } from '../compare/workloads.js';
import { append } from '../model/collections.js';
import { keyOf, RBAC_GROUP } from '../model/kubernetes.js';
import type { Link, Linkable } from './links.js';
import { linksAmong, runsPods } from './links.js';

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

/** The widest label that both have decides, so two instances of one program stay apart. */
function hasLabelsOfApp(object: Linkable, workload: Linkable): boolean {
  const [own = {}, wanted] = [
    object.live.metadata.labels,
    { ...podLabelsOf(workload, workload.live), ...workload.live.metadata.labels },
  ];
  const decides = APP_LABELS.find((key) => own[key] && wanted[key]);
  return (
    decides !== undefined &&
    own[decides] === wanted[decides] &&
    (object.namespace === workload.namespace || object.namespace === '')
  );
}
