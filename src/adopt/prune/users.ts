/** Whether anything that stays still needs an object. What may not be listed is taken to need it. */

import { referencesOf } from '../../objects/apps/references.js';
import type { LiveObject } from '../../objects/kubernetes.js';
import { keyOf, nameOf, RBAC_GROUP, refOf } from '../../objects/kubernetes.js';
import type { WithContent } from '../../objects/permissions.js';
import { isBinding, isRole, permissionsOf, subjectsOf } from '../../objects/permissions.js';
import type { ObjectRef } from '../../objects/refs.js';
import { workloadSpec } from '../../objects/typed.js';
import { belongsTo, hasEnded } from '../../objects/workloads/pods.js';
import {
  allContainers,
  commandLineOf,
  hasPods,
  isRollingWorkload,
  isService,
  partitionOf,
  podSpecOf,
  updatesOnDelete,
} from '../../objects/workloads/workloads.js';
import type { JsonMap } from '../../util/json.js';
import { asMap } from '../../util/json.js';
import { regExpOf } from '../../util/text.js';
import { each } from '../../util/unread.js';
import { CALLERS, REFERRERS } from '../checks/in-use.js';
import type { Type } from '../checks/outlook.js';
import { contentAfter, outlook, typesOf } from '../checks/outlook.js';
import type { RunFacts } from '../checks/run-facts.js';
import { isWritten } from '../plan/step.js';
import type { Candidate } from './surroundings.js';
import { surroundingsOf } from './surroundings.js';

const BINDINGS = typesOf(`${RBAC_GROUP}/v1`, 'RoleBinding ClusterRoleBinding');

/** The objects of these types as they will be, without those that go. */
export function stayingAmong(run: RunFacts, types: Type[], namespace: string, going: ObjectRef[]): WithContent[] {
  // A workload that does not replace all its pods leaves some on the old template.
  const rolling = run.objects.filter(
    (step) => isWritten(step) && isRollingWorkload(step) && rollsAll(contentAfter(step)),
  );
  const follows = (pod: JsonMap) =>
    [...rolling, ...going].some(
      (workload) => workload.namespace === namespace && belongsTo(pod as LiveObject, workload),
    );
  const gone = new Set(going.map(keyOf));
  return outlook(run, types, namespace).flatMap(({ after, ...ref }) =>
    after && !gone.has(keyOf(ref)) && !hasEnded(after) && !(ref.kind === 'Pod' && follows(after))
      ? [{ ...refOf(ref), content: after }]
      : [],
  );
}

function rollsAll(workload: JsonMap): boolean {
  return !updatesOnDelete(workload) && partitionOf(workload) === 0 && !workloadSpec(workload).paused;
}

export function isStillUsed(object: Candidate, run: RunFacts, going: ObjectRef[]): boolean {
  const { kind, namespace } = object;
  const types = REFERRERS[kind] ?? [];
  const isUnknown = each(
    types,
    (type) => !CALLERS.includes(type) && !run.list(type.apiVersion, type.kind, namespace, 'whole'),
  );
  // A pod may be given the name of a ConfigMap to read, or of a Service to call.
  const isNamed = kind === 'ConfigMap' || isService(object);
  const namers = isNamed
    ? [...(REFERRERS.ConfigMap ?? []), ...(isService(object) ? typesOf('v1', 'ConfigMap') : [])]
    : [];
  const users = [
    ...stayingAmong(run, [...types, ...namers], namespace, going),
    ...surroundingsOf(run).rendered.filter((one) => !isBinding(one) || isRole(object)),
  ];
  const uses = (user: WithContent) =>
    referencesOf(user, user.content).some((ref) => keyOf(ref) === keyOf(object)) ||
    (isNamed && user.namespace === namespace && names(user, object));
  return isUnknown.some(Boolean) || users.some(uses) || (kind === 'ServiceAccount' && mayHaveToken(object, run));
}

function names(user: WithContent, object: ObjectRef): boolean {
  const containers = hasPods(user, user.content) ? allContainers(podSpecOf(user, user.content)) : [];
  const texts = [
    ...containers.flatMap((one) => [
      ...commandLineOf(one).slice(one.command ? 1 : 0),
      ...(one.env ?? []).map(({ value }) => value),
    ]),
    ...(isService(object) ? Object.values(asMap(user.content.data)) : []),
    ...(isRole(user) ? permissionsOf(user.content).map(({ name }) => name) : []),
  ];
  const name = new RegExp(`(?<![\\w.-])${regExpOf(object.name)}(?![\\w-])`);
  return texts.some((text) => name.test(String(text ?? '')));
}

/** Whoever holds such a token uses the account, and its Secret would be deleted with it. */
function mayHaveToken({ name, namespace }: ObjectRef, { list }: RunFacts): boolean {
  const secrets = list('v1', 'Secret', namespace, 'metadata');
  return (
    secrets?.some(({ live }) => live.metadata.annotations?.['kubernetes.io/service-account.name'] === name) ?? true
  );
}

/** A binding that stays may give an account what the chart does not, and so shows what the new pods lack. */
export function isStillBound(account: Candidate, run: RunFacts, going: ObjectRef[]): boolean {
  const bindings = each([account.namespace, ''], (namespace) => stayingAmong(run, BINDINGS, namespace, going));
  return bindings.flat().some((binding) => subjectsOf(binding).includes(nameOf(account)));
}
