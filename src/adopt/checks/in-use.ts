import { DRIVERS } from '../../helm/releases/history.js';
import { partsNeeded, partsOf } from '../../objects/apps/parts.js';
import { providedBy, referencesOf } from '../../objects/apps/references.js';
import {
  controllerOf,
  isClaim,
  isConfiguration,
  isCrd,
  isCustomResource,
  isSecret,
  keyOf,
  type LiveMetadata,
  RBAC_GROUP,
  refOf,
  someNames,
  uniqueByKey,
} from '../../objects/kubernetes.js';
import { HOOK } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { metadataOf } from '../../objects/typed.js';
import { hasEnded } from '../../objects/workloads/pods.js';
import { isJob, isService, runsOnce } from '../../objects/workloads/workloads.js';
import { append, unique } from '../../util/collections.js';
import { asMap, isMap, type JsonMap, mapValues, without } from '../../util/json.js';
import { some } from '../../util/text.js';
import { each, remembered } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isWritten } from '../plan/step.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { runsNow } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';
import { contentAfter, outlook, type Type, typesOf, WORKLOADS } from './outlook.js';
import type { RunFacts } from './run-facts.js';

const ROUTES = [
  ...typesOf('networking.k8s.io/v1', 'Ingress'),
  ...typesOf('gateway.networking.k8s.io/v1', 'HTTPRoute GRPCRoute'),
];
const POD_MAKERS = [...WORKLOADS, ...typesOf('batch/v1', 'Job'), ...typesOf('v1', 'Pod')];
const AUTOSCALERS = typesOf('autoscaling/v2', 'HorizontalPodAutoscaler');
const BINDINGS = typesOf(`${RBAC_GROUP}/v1`, 'RoleBinding ClusterRoleBinding');
/** The API server calls these. Few accounts that deploy may list them, so a run does not say that it cannot. */
export const CALLERS = [
  ...typesOf('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration MutatingWebhookConfiguration'),
  ...typesOf('apiregistration.k8s.io/v1', 'APIService'),
];

/** By the kind of an object, the live objects outside the release that may refer to it. */
export const REFERRERS: Record<string, Type[]> = {
  ConfigMap: POD_MAKERS,
  PersistentVolumeClaim: POD_MAKERS,
  ServiceAccount: POD_MAKERS,
  PriorityClass: POD_MAKERS,
  RuntimeClass: POD_MAKERS,
  Secret: [...POD_MAKERS, ...ROUTES.slice(0, 1)],
  Service: [...ROUTES, ...typesOf('apps/v1', 'StatefulSet'), ...CALLERS],
  IngressClass: ROUTES.slice(0, 1),
  Role: BINDINGS.slice(0, 1),
  ClusterRole: BINDINGS,
  Deployment: AUTOSCALERS,
  StatefulSet: AUTOSCALERS,
};

/** `parts` is set where the object stays, and loses those keys or ports. */
type Use = { users: ObjectRef[]; parts?: string[] };

export const inUse: Check<'in-use', Use> = {
  code: 'in-use',
  severity: 'refuse',
  rule: {
    release(run) {
      const deleted = run.dropped.filter(
        (object) => object.deleted && !protectedOwner(object, object.live.metadata, run),
      );
      const rendered = deleted.length > 0 ? renderedObjects(run) : [];
      // A controller makes such a Secret again.
      const provided = new Set(
        rendered.flatMap((object) => [...providedBy(object, object.after), ...issuedFor(object)]).map(keyOf),
      );
      const ofRender = usersByKey(rendered);
      const ofDeleted = each(
        deleted.filter((object) => !provided.has(keyOf(object))),
        (object): [DroppedStep, Use] => {
          const going = [object, ...madeBy(object, provided, run)];
          const users = each(going, (ref) =>
            [ofRender, outsideUsers(run, ref.kind, ref.namespace)].flatMap((all) => all.get(keyOf(ref)) ?? []),
          );
          return [object, { users: users.flat() }];
        },
      );
      const ofParts = each(
        run.objects.filter((object) => isConfiguration(object) || isService(object)),
        (object) => usesOfRemovedParts(object, run),
      );
      return [...ofDeleted, ...ofParts].filter(([, { users }]) => users.length > 0);
    },
  },
  message: ({ users, parts }) =>
    `this run ${parts ? `removes ${some(parts)}` : 'deletes it'}, while ${someNames(users)} ${users.length > 1 ? 'refer' : 'refers'} to ${parts ? 'that' : 'it'}`,
  remedy: ({ parts }, refused) => [
    parts ? { text: 'Keep that in the chart until nothing refers to it.' } : keepRunning(refused),
  ],
};

type Staying = ObjectRef & { after: JsonMap };

/** A hook that runs after the deletions needs its objects too. */
const renderedObjects = remembered((run: RunFacts): Staying[] => {
  const runsLast = (hook: AdoptionStep) =>
    hook.reason.code === 'hook' && runsNow(hook, run) && String(hook.rendered.annotations[HOOK]).includes('post-');
  return run.objects
    .filter((object) => runsLast(object) || (isWritten(object) && !isConfiguration(object) && mayRefer(object)))
    .map((object) => ({ ...refOf(object), after: contentAfter(object) }));
});

/** cert-manager makes the Secrets of an Ingress that asks for it. */
function issuedFor(ingress: Staying): ObjectRef[] {
  const asks = Object.keys(metadataOf(ingress.after).annotations ?? {}).some((key) =>
    /^cert-manager\.io\/(?:cluster-)?issuer$|^kubernetes\.io\/tls-acme$/.test(key),
  );
  return asks ? referencesOf(ingress, ingress.after).filter(isSecret) : [];
}

/** The Secret that the garbage collector deletes with the resource that it was made from. */
function madeBy(object: DroppedStep, provided: Set<string>, run: RunFacts): ObjectRef[] {
  const made = isCustomResource(object) ? providedBy(object, run.read(object) ?? {}) : [];
  return each(
    made.filter((ref) => !provided.has(keyOf(ref))),
    (ref) => {
      const live = run.read({ ...ref, resource: DRIVERS.secret.resource });
      return live?.metadata.ownerReferences?.some(({ uid }) => uid === object.live.metadata.uid) ? [ref] : [];
    },
  ).flat();
}

/** A CRD is costly to parse, and refers only to a webhook. A live Job may have ended, which the list of Jobs tells. */
function mayRefer(object: AdoptionStep): boolean {
  return isCrd(object) ? object.rendered.document.text.includes('clientConfig') : !(isJob(object) && object.live);
}

const outsideUsers = remembered((run: RunFacts, kind: string, namespace: string) =>
  usersByKey(outsiders(run, kind, namespace)),
);

function outsiders(run: RunFacts, kind: string, namespace: string): Staying[] {
  const types = REFERRERS[kind] ?? [];
  const going = new Set(run.dropped.filter(({ deleted }) => deleted).map(({ live }) => live.metadata.uid));
  const lists = each(types, (type) => outlook(run, [type], namespace, CALLERS.includes(type) ? undefined : 'in-use'));
  return lists.flat().flatMap(({ before, after, own, ...ref }) => {
    const controller = before && controllerOf(asMap(before.metadata) as unknown as LiveMetadata);
    // The pods of a workload follow its template, which is judged in their place.
    const follows = controller && (runsOnce(ref) || going.has(controller.uid));
    const isRendered = own && 'rendered' in own && !(isJob(ref) && before);
    const isHook = metadataOf(before).annotations?.[HOOK] !== undefined;
    return after && !follows && !isRendered && !isHook && !hasEnded(before) ? [{ ...ref, after }] : [];
  });
}

function usersByKey(objects: Staying[]): Map<string, ObjectRef[]> {
  const users = new Map<string, ObjectRef[]>();
  for (const object of objects) {
    // A binding may name an account that is gone, an account a Secret, and a claim the class that it was made from.
    const content = without(asMap(withoutOptional(object.after)), ['subjects', 'secrets']);
    const needed = referencesOf(object, content).filter(({ kind }) => !(kind === 'StorageClass' && isClaim(object)));
    for (const key of unique(needed.map(keyOf))) append(users, key, refOf(object));
  }
  return users;
}

function withoutOptional(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutOptional);
  if (!isMap(value)) return value;
  return value.optional === true ? undefined : mapValues(value, withoutOptional);
}

function usesOfRemovedParts(object: AdoptionStep, run: RunFacts): [AdoptionStep, Use] {
  const { before, after } = effectOn(object) ?? {};
  const removed = partsOf(before).filter((part) => !partsOf(after).includes(part));
  const candidates =
    removed.length > 0 ? [...renderedObjects(run), ...outsiders(run, object.kind, object.namespace)] : [];
  const uses = candidates
    .filter(({ namespace }) => namespace === object.namespace)
    .flatMap((user) =>
      partsNeeded(user, asMap(withoutOptional(user.after)), object)
        .filter((part) => removed.includes(part))
        .map((part) => ({ user: refOf(user), part })),
    );
  return [object, { users: uniqueByKey(uses.map(({ user }) => user)), parts: unique(uses.map(({ part }) => part)) }];
}
