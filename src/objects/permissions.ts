/** RBAC rules as sets, since their order and their grouping mean nothing. */

import { groupBy, unique } from '../util/collections.js';
import type { JsonMap } from '../util/json.js';
import { referencesOf } from './apps/references.js';
import { groupOf, keyOf, nameOf, RBAC_GROUP } from './kubernetes.js';
import type { ObjectRef } from './refs.js';
import { asRole, roleBinding } from './typed.js';
import { podSpecOf } from './workloads/workloads.js';

/** One verb on one thing. */
export interface Permission {
  /** Where a binding grants it. Empty for the whole cluster. */
  namespace: string;
  /** Undefined for a URL. */
  group: string | undefined;
  resource: string;
  /** Empty for every object. */
  name: string;
  verb: string;
}

export type WithContent = ObjectRef & { content: JsonMap };

export const isRole = (ref: ObjectRef) => groupOf(ref.apiVersion) === RBAC_GROUP && ref.kind.endsWith('Role');
export const isBinding = (ref: ObjectRef) => groupOf(ref.apiVersion) === RBAC_GROUP && ref.kind.endsWith('Binding');

export function permissionsOf(role: JsonMap | undefined, namespace = ''): Permission[] {
  return (asRole(role).rules ?? []).flatMap((rule) => {
    const { apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [], verbs = [] } = rule;
    const names = resourceNames.length > 0 ? resourceNames : [''];
    const targets = [
      ...apiGroups.flatMap((group) =>
        resources.flatMap((resource) => names.map((name) => ({ group, resource, name }))),
      ),
      ...nonResourceURLs.map((resource) => ({ group: undefined, resource, name: '' })),
    ];
    return targets.flatMap((target) => verbs.map((verb) => ({ ...target, namespace, verb })));
  });
}

function covers(held: Permission, wanted: Permission): boolean {
  const fits = (own: string | undefined, other: string | undefined) =>
    own === other || (own === '*' && other !== undefined);
  const isBelow =
    held.group === undefined
      ? held.resource.endsWith('*') && wanted.resource.startsWith(held.resource.slice(0, -1))
      : held.resource.startsWith('*/') && wanted.resource.endsWith(held.resource.slice(1));
  return (
    fits(held.verb, wanted.verb) &&
    fits(held.group, wanted.group) &&
    (fits(held.resource, wanted.resource) || isBelow) &&
    [wanted.name, ''].includes(held.name) &&
    [wanted.namespace, ''].includes(held.namespace)
  );
}

/** Those of `wanted` that `held` does not allow. */
export function lackingPermissions(wanted: Permission[], held: Permission[]): Permission[] {
  return wanted.filter((one) => !held.some((other) => covers(other, one)));
}

/** The verbs for each thing, which is named as `kubectl auth can-i` takes it. */
export function verbsByTarget(permissions: Permission[]): Map<string, string[]> {
  const targetOf = ({ group, resource, name, namespace }: Permission) =>
    `${resource.replace(/^[^/]+/, (plural) => (group ? `${plural}.${group}` : plural))}${name && ` named ${name}`}${namespace && ` in ${namespace}`}`;
  return new Map(
    groupBy(permissions, targetOf).map((same) => [targetOf(same[0]), unique(same.map(({ verb }) => verb)).sort()]),
  );
}

/** Each as `Kind/namespace/name`, the way in which an object is named. */
export function subjectsOf({ namespace: own, content }: WithContent): string[] {
  return (roleBinding(content).subjects ?? []).map(({ kind, name, namespace }) =>
    kind === 'ServiceAccount'
      ? `${kind}/${namespace || own}/${name}`
      : `${kind}/${name}`.replace(/^User\/system:serviceaccount:(.*):/, 'ServiceAccount/$1/'),
  );
}

export function roleRefOf(binding: WithContent): ObjectRef | undefined {
  return referencesOf(binding, binding.content).find(isRole);
}

/** What a binding gives to each of its subjects. A role that is not among `roles` stands for itself. */
export function grantedBy(binding: WithContent, roles: WithContent[]): Permission[] {
  const { namespace } = binding;
  const ref = roleRefOf(binding);
  const role = ref && roles.find((one) => keyOf(one) === keyOf(ref));
  if (role) return permissionsOf(role.content, namespace);
  return ref ? [{ namespace, group: undefined, resource: nameOf(ref), name: '', verb: 'use' }] : [];
}

/** What the bindings among these objects give to one subject. */
export function grantedTo(subject: string, objects: WithContent[], roles = objects): Permission[] {
  return objects
    .filter((one) => isBinding(one) && subjectsOf(one).includes(subject))
    .flatMap((one) => grantedBy(one, roles));
}

/** The subject under which a workload's pods run. */
export const accountOf = (workload: WithContent) =>
  `ServiceAccount/${workload.namespace}/${podSpecOf(workload, workload.content).serviceAccountName || 'default'}`;
