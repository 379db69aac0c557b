import { eventNamespace } from '../kube/events.js';
import { groupBy, unique } from '../model/collections.js';
import { UsageError } from '../model/errors.js';
import type { JsonMap } from '../model/json.js';
import { groupOf, nameOf, RBAC_GROUP } from '../model/kubernetes.js';
import { checkNamespace } from '../model/marks.js';
import type { Release } from '../model/report.js';
import { isSkipped, locate, type Observed } from './observe.js';
import type { Session } from './session.js';
import type { Source } from './source.js';

export interface ServiceAccount {
  namespace: string;
  name: string;
}

export function parseServiceAccount(text: string): ServiceAccount {
  const [, namespace, name] = /^([^:]+):([a-z0-9](?:[-.a-z0-9]*[a-z0-9])?)$/.exec(text) ?? [];
  if (namespace && name) return { namespace: checkNamespace(namespace), name };
  throw new UsageError(`${JSON.stringify(text)} does not name a service account`, 'Give it as NAMESPACE:NAME.');
}

/** The least that adopting this render takes, and notes on what it does not cover. */
export async function rbac(
  session: Session,
  source: Source,
  account: ServiceAccount,
): Promise<{ objects: JsonMap[]; notes: string[] }> {
  const located = (await locate(session, source)).filter(
    ({ rendered, resource }) => !rendered.generated && resource.plural,
  );
  const patched = located.filter((object) => !isSkipped(object));
  const eventScopes = unique(patched.map(eventNamespace));
  const objects = unique([...located.map(({ namespace }) => namespace), ...eventScopes]).flatMap((namespace) => {
    const rules = rulesFor(located.filter((object) => object.namespace === namespace));
    const events = eventScopes.includes(namespace)
      ? [{ apiGroups: [''], resources: ['events'], verbs: ['create'] }]
      : [];
    return roleAndBinding(session.release, namespace, [...rules, ...events], account);
  });
  return { objects, notes: notesFor(session.release, patched) };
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

function notesFor(release: Release, patched: Observed[]): string[] {
  const roles = patched.filter(({ apiVersion }) => groupOf(apiVersion) === RBAC_GROUP);
  return [
    `Enough to adopt this render into release ${release.namespace}/${release.name}, and to diff, capture and unguard it.`,
    '',
    'Helm itself needs more, and that is not granted here:',
    `  - get, list, create and update on Secrets in "${release.namespace}", where it stores the release (and removal of them, to trim history);`,
    '  - get, create and patch on every kind in the chart, and removal of what a later chart drops;',
    '  - whatever its hooks, lookups and --wait use.',
    'verify, undo, --from-release and rendering a CHART as an upgrade also need get and list on those Secrets.',
    '',
    'A patch of a Role or binding, even a dry run, needs every permission that it grants, or the verb escalate on the role',
    '(bind, for a binding). Either lets the account raise its own rights, so neither is granted here.',
    ...(roles.length > 0 ? ['That concerns:', ...roles.map((role) => `  - ${nameOf(role)}`)] : []),
  ];
}
