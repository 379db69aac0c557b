import { journalOf } from '../../adopt/replace/journal.js';
import { recordName } from '../../helm/releases/codec.js';
import { asFoundName, DRIVERS, type Driver, type History } from '../../helm/releases/history.js';
import { eventNamespace, groupOf, type Located, PODS, RBAC_GROUP, type Resource } from '../../objects/kubernetes.js';
import { isSkipped, type Observed } from '../../objects/manifests/observed.js';
import type { Release } from '../../objects/refs.js';
import { isRollingWorkload, isService } from '../../objects/workloads/workloads.js';
import { lockParts } from '../../ownership/lock-policy.js';
import { withOwnCopy } from '../../plan/history.js';
import { groupBy, unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import type { ServiceAccount } from './options.js';

/** Verbs on one object, or with no `name` on every object of its resource. */
export interface Grant {
  namespace: string;
  resource: Pick<Resource, 'apiVersion' | 'plural'>;
  name?: string;
  verbs: string[];
}

const EVENTS = { apiVersion: 'v1', plural: 'events' };

/** What adopting a render takes. */
export function adoptionGrants(render: Observed[]): Grant[] {
  const named = render.filter(({ rendered }) => !rendered.generated);
  const grants = named.flatMap((object) => grantsOn([object], isSkipped(object) ? ['get'] : ['get', 'patch']));
  const applied = named.filter((object) => !isSkipped(object));
  return [...grants, ...eventGrants(applied), ...servingGrants(applied)];
}

/** What it takes to see whether the objects' managers are active, and to keep them from deleting a Namespace or CRD. */
export function managerGrants(resources: Located[], enclosures: Located[], marked: Located[]): Grant[] {
  return [...grantsOn([...resources, ...enclosures], ['get']), ...grantsOn(marked, ['patch'])];
}

/** What it takes to store the objects as found: in the next revision or the present one, and in our own copy. */
export function asFoundGrants(release: Release, driver: Driver, history: History | undefined): Grant[] {
  const { namespace } = release;
  const { resource } = DRIVERS[driver];
  const numbers = history
    ? [history.latest.number + 1, history.latest.number, history.deployed?.number ?? history.latest.number]
    : [0, 1];
  const names = [...numbers.map((number) => recordName(release, number)), asFoundName(release)];
  return [
    { namespace, resource, verbs: ['list', 'create'] },
    ...names.map((name) => ({ namespace, resource, name, verbs: ['get', 'update', 'delete'] })),
  ];
}

/** What the checks, `capture` and `verify` list to learn whether the service stays up. */
const SERVING = [
  PODS,
  { apiVersion: 'v1', plural: 'services' },
  { apiVersion: 'v1', plural: 'persistentvolumeclaims' },
  { apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' },
  { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets' },
  { apiVersion: 'networking.k8s.io/v1', plural: 'networkpolicies' },
];

function servingGrants(objects: Located[]): Grant[] {
  const namespaces = unique(
    objects.filter((object) => isRollingWorkload(object) || isService(object)).map(({ namespace }) => namespace),
  );
  return namespaces.flatMap((namespace) => SERVING.map((resource) => ({ namespace, resource, verbs: ['list'] })));
}

/** What `--recreate` takes: to replace the objects, to keep a journal, and to hand a workload's pods over. */
export function recreateGrants(release: Release, objects: Located[]): Grant[] {
  const on = (namespace: string, apiVersion: string, plural: string, verbs: string[]) => ({
    namespace,
    resource: { apiVersion, plural },
    verbs,
  });
  const replaced = [...objects, journalOf(release)];
  const handover = objects
    .filter(isRollingWorkload)
    .flatMap(({ kind, namespace }) => [
      on(namespace, 'v1', 'pods', kind === 'StatefulSet' ? ['patch', 'delete'] : ['patch']),
      kind === 'Deployment'
        ? on(namespace, 'apps/v1', 'replicasets', ['get', 'list', 'patch', 'create', 'delete'])
        : on(namespace, 'apps/v1', 'controllerrevisions', ['list', 'patch']),
      ...(kind === 'StatefulSet' ? [on(namespace, 'v1', 'persistentvolumeclaims', ['patch'])] : []),
    ]);
  if (objects.length === 0) return [];
  return [
    ...grantsOn(replaced, ['get', 'delete']),
    ...grantsOn([journalOf(release)], ['update']),
    ...replaced.map(({ namespace, resource }) => ({ namespace, resource, verbs: ['create'] })),
    ...handover,
  ];
}

/** What it takes to take objects out of a history: for `--move-from`, and with `delete` for `disown` and `rename`. */
export function historyGrants(history: History, searched: Resource[], verbs: string[]): Grant[] {
  const records = withOwnCopy(history, history.revisions).map(({ record }) => record);
  return [...listGrants(history.release, searched), ...grantsOn(records, ['get', ...verbs])];
}

/** What `rename` takes under the new name. A right to create cannot be limited to a name. */
export function copyGrants({ revisions, latest, asFound }: History, searched: Resource[], to: Release): Grant[] {
  const copies = revisions.map(({ record, number }) => ({
    ...record,
    namespace: to.namespace,
    name: recordName(to, number),
  }));
  const create = { namespace: to.namespace, resource: latest.record.resource, verbs: ['create'] };
  if (asFound) copies.push({ ...asFound.record, namespace: to.namespace, name: asFoundName(to) });
  return [...listGrants(to, searched), create, ...grantsOn(copies, ['get', 'update'])];
}

/** `lock` proves itself with a dry run of deleting each object, which takes the right to delete it. */
export function lockGrants(release: Release, searched: Resource[], objects: Located[]): Grant[] {
  const parts = Object.values(lockParts(release));
  return [
    ...listGrants(release, searched),
    ...parts.map(({ resource }) => ({ namespace: '', resource, verbs: ['create'] })),
    ...grantsOn(parts, ['get', 'patch', 'delete']),
    ...grantsOn(objects, ['get', 'delete']),
  ];
}

export function markGrants(objects: Located[]): Grant[] {
  return [...grantsOn(objects, ['get', 'patch']), ...eventGrants(objects)];
}

/** A role and its binding for each scope. */
export function rolesFor(release: Release, given: Grant[], account: ServiceAccount): JsonMap[] {
  return groupBy(given, ({ namespace }) => namespace).flatMap((grants) =>
    roleAndBinding(release, grants[0].namespace, rulesFor(grants), account),
  );
}

function grantsOn(objects: Located[], verbs: string[]): Grant[] {
  return objects
    .filter(({ resource }) => resource.plural)
    .map(({ namespace, resource, name }) => ({ namespace, resource, name, verbs }));
}

function eventGrants(objects: Located[]): Grant[] {
  return objects.map((object) => ({ namespace: eventNamespace(object), resource: EVENTS, verbs: ['create'] }));
}

function listGrants({ namespace }: Release, searched: Resource[]): Grant[] {
  return searched.map((resource) => ({ namespace, resource, verbs: ['list'] }));
}

function rulesFor(grants: Grant[]): JsonMap[] {
  return groupBy(
    grants,
    ({ resource, name, verbs }) => `${groupOf(resource.apiVersion)} ${resource.plural} ${!name} ${verbs}`,
  ).map((members) => ({
    apiGroups: [groupOf(members[0].resource.apiVersion)],
    resources: [members[0].resource.plural],
    ...(members[0].name && { resourceNames: unique(members.map(({ name }) => name)).sort() }),
    verbs: members[0].verbs,
  }));
}

function roleAndBinding(release: Release, namespace: string, rules: JsonMap[], account: ServiceAccount): JsonMap[] {
  const kind = namespace ? 'Role' : 'ClusterRole';
  // Releases of one name in two namespaces may both reach into a third, or into the cluster scope.
  const name = `kubectl-adopt:${release.namespace}:${release.name}`;
  const common = { apiVersion: `${RBAC_GROUP}/v1`, kind, metadata: namespace ? { name, namespace } : { name } };
  const roleRef = { apiGroup: RBAC_GROUP, kind, name };
  return [
    { ...common, rules },
    { ...common, kind: `${kind}Binding`, roleRef, subjects: [{ kind: 'ServiceAccount', ...account }] },
  ];
}
