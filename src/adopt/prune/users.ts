/** Whether anything that stays still needs an object. What may not be listed is taken to need it. */

import { referencesOf } from '../../objects/apps/references.js';
import { isGenerated, isHelmRecord } from '../../objects/generated.js';
import type { LiveObject } from '../../objects/kubernetes.js';
import {
  isCustomResource,
  isSecret,
  keyOf,
  nameOf,
  namespaceRef,
  RBAC_GROUP,
  refOf,
  typeOf,
} from '../../objects/kubernetes.js';
import type { WithContent } from '../../objects/permissions.js';
import { isBinding, isRole, permissionsOf, subjectsOf } from '../../objects/permissions.js';
import type { ObjectRef } from '../../objects/refs.js';
import { metadataOf, workloadSpec } from '../../objects/typed.js';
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
import { groupBy } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { asMap, toJson } from '../../util/json.js';
import { regExpOf } from '../../util/text.js';
import { all, each, remembered } from '../../util/unread.js';
import { CALLERS, REFERRERS } from '../checks/in-use.js';
import type { Type } from '../checks/outlook.js';
import { contentAfter, outlook, typesOf, WORKLOADS } from '../checks/outlook.js';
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
  const isNamed = kind === 'ConfigMap' || kind === 'ServiceAccount' || isService(object);
  const [near, far] = all(
    () => stayingAmong(run, isNamed ? [...types, ...typesIn(run, namespace)] : types, namespace, going),
    () => (isNamed && kind !== 'ServiceAccount' ? stayingAmong(run, WORKLOADS, '', going) : []),
  );
  const hooks = run.objects
    .filter(({ rendered }) => rendered.hook)
    .map((hook) => ({ ...refOf(hook), content: hook.rendered.content() }));
  // Whether a binding needs an account is asked later, since the account decides whether the binding goes.
  const users = [...near, ...far, ...hooks, ...surroundingsOf(run).rendered].filter(
    (user) => keyOf(user) !== keyOf(object) && (!isBinding(user) || isRole(object)),
  );
  const uses = (user: WithContent) =>
    referencesOf(user, user.content).some((ref) => keyOf(ref) === keyOf(object)) || (isNamed && names(user, object));
  return isUnknown.some(Boolean) || users.some(uses) || (kind === 'ServiceAccount' && mayHaveToken(object, run));
}

/** The kinds of which a namespace has an object that someone wrote, custom resources among them. */
const typesIn = remembered((run: RunFacts, namespace: string): Type[] => {
  const { objects } = run.contentsOf(namespaceRef(namespace));
  const written = objects.filter((one) => !isGenerated(one, one.metadata) && !isSecret(one));
  return groupBy(written, typeOf).map(([{ apiVersion, kind }]) => ({ apiVersion, kind }));
});

/** A program may be given the name of a ConfigMap to read or of a Service to call, and a custom resource may have it in any field. */
function names(user: WithContent, object: ObjectRef): boolean {
  const { content } = user;
  const containers = hasPods(user, content) ? allContainers(podSpecOf(user, content)) : [];
  const settings = [
    ...containers.flatMap((one) => [
      ...commandLineOf(one).slice(one.command ? 1 : 0),
      ...(one.env ?? []).map(({ value }) => value),
    ]),
    ...(user.kind === 'ConfigMap' && !isHelmRecord(user, metadataOf(content))
      ? Object.values(asMap(content.data))
      : []),
    ...permissionsOf(isRole(user) ? content : {}).flatMap((one) =>
      one.resource === `${object.kind.toLowerCase()}s` ? one.name : [],
    ),
  ];
  const texts = [...(object.kind === 'ServiceAccount' ? [] : settings), isCustomResource(user) && toJson(content.spec)];
  const [name, namespace] = [regExpOf(object.name), regExpOf(object.namespace)];
  const spelling = user.namespace === object.namespace ? name : `${namespace}/${name}|${name}\\.${namespace}`;
  const word = new RegExp(`(?<![\\w.-])(?:${spelling})(?![\\w-])`);
  return texts.some((text) => word.test(String(text || '')));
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
