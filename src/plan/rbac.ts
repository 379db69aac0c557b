import { groupBy, unique } from '../model/collections.js';
import { UsageError } from '../model/errors.js';
import type { JsonMap } from '../model/json.js';
import { eventNamespace, groupOf, RBAC_GROUP } from '../model/kubernetes.js';
import { checkNamespace } from '../model/marks.js';
import type { Release } from '../model/report.js';
import { isSkipped, type Observed } from './observed.js';

export interface ServiceAccount {
  namespace: string;
  name: string;
}

export function parseServiceAccount(text: string): ServiceAccount {
  const [, namespace, name] = /^([^:]+):([a-z0-9](?:[-.a-z0-9]*[a-z0-9])?)$/.exec(text) ?? [];
  if (namespace && name) return { namespace: checkNamespace(namespace), name };
  throw new UsageError(`${JSON.stringify(text)} does not name a service account`, 'Give it as NAMESPACE:NAME.');
}

/** The least that adopting this render takes, and the roles and bindings in it, which need more. */
export function leastPrivilege(release: Release, render: Observed[], account: ServiceAccount) {
  const located = render.filter(({ rendered, resource }) => !rendered.generated && resource.plural);
  const patched = located.filter((object) => !isSkipped(object));
  const eventScopes = unique(patched.map(eventNamespace));
  const objects = unique([...located.map(({ namespace }) => namespace), ...eventScopes]).flatMap((namespace) => {
    const rules = rulesFor(located.filter((object) => object.namespace === namespace));
    const events = eventScopes.includes(namespace)
      ? [{ apiGroups: [''], resources: ['events'], verbs: ['create'] }]
      : [];
    return roleAndBinding(release, namespace, [...rules, ...events], account);
  });
  return { objects, escalating: patched.filter(({ apiVersion }) => groupOf(apiVersion) === RBAC_GROUP) };
}

function rulesFor(objects: Observed[]): JsonMap[] {
  return groupBy(
    objects,
    (object) => `${groupOf(object.apiVersion)} ${object.resource.plural} ${isSkipped(object)}`,
  ).map((members) => ({
    apiGroups: [groupOf(members[0].apiVersion)],
    resources: [members[0].resource.plural],
    resourceNames: unique(members.map(({ name }) => name)).sort(),
    verbs: isSkipped(members[0]) ? ['get'] : ['get', 'patch'],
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
