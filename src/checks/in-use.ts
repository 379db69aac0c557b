import { providedBy, referencesOf } from '../apps/references.js';
import { allContainers, podSpecOf, valuesAt } from '../authored/pod-spec.js';
import { hasCondition } from '../compare/pods.js';
import { isJob, runsOnce } from '../compare/workloads.js';
import { append, unique } from '../model/collections.js';
import type { JsonMap } from '../model/json.js';
import { asMap, dig, isMap, mapValues, without } from '../model/json.js';
import type { LiveMetadata } from '../model/kubernetes.js';
import {
  controllerOf,
  isClaim,
  isConfiguration,
  isCrd,
  keyOf,
  RBAC_GROUP,
  refOf,
  someNames,
  uniqueByKey,
} from '../model/kubernetes.js';
import { HOOK } from '../model/marks.js';
import type { ObjectRef } from '../model/refs.js';
import { some } from '../model/text.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import type { CheckedObject, DroppedObject, RunFacts } from './facts.js';
import { protectedOwner } from './loses-adopted.js';
import type { Type } from './outlook.js';
import { contentAfter, isWritten, oncePerRun, outlook, typesOf, WORKLOADS } from './outlook.js';
import { effectOn } from './pod-changes.js';

const ROUTES = [
  ...typesOf('networking.k8s.io/v1', 'Ingress'),
  ...typesOf('gateway.networking.k8s.io/v1', 'HTTPRoute GRPCRoute'),
];
const POD_MAKERS = [...WORKLOADS, ...typesOf('batch/v1', 'Job'), ...typesOf('v1', 'Pod')];
const AUTOSCALERS = typesOf('autoscaling/v2', 'HorizontalPodAutoscaler');
const BINDINGS = typesOf(`${RBAC_GROUP}/v1`, 'RoleBinding ClusterRoleBinding');

/** By the kind of an object, the live objects outside the release that may refer to it. */
const REFERRERS: Record<string, Type[]> = {
  ConfigMap: POD_MAKERS,
  PersistentVolumeClaim: POD_MAKERS,
  ServiceAccount: POD_MAKERS,
  PriorityClass: POD_MAKERS,
  RuntimeClass: POD_MAKERS,
  Secret: [...POD_MAKERS, ...ROUTES.slice(0, 1)],
  Service: [...ROUTES, ...typesOf('apps/v1', 'StatefulSet')],
  IngressClass: ROUTES.slice(0, 1),
  Role: BINDINGS.slice(0, 1),
  ClusterRole: BINDINGS,
  Deployment: AUTOSCALERS,
  StatefulSet: AUTOSCALERS,
};

/** `keys` is set where the object stays, and loses those. */
type Use = { users: ObjectRef[]; keys?: string[] };

export const inUse: Check<'in-use', Use> = {
  code: 'in-use',
  severity: 'refuse',
  rule: {
    async release(run) {
      const deleted = run.dropped.filter(
        (object) => object.deleted && !protectedOwner(object, object.live.metadata, run),
      );
      const rendered = deleted.length > 0 ? renderedObjects(run) : [];
      // A controller makes such a Secret again.
      const provided = new Set(rendered.flatMap((object) => providedBy(object, object.after)).map(keyOf));
      const ofRender = usersByKey(rendered);
      const ofDeleted = deleted
        .filter((object) => !provided.has(keyOf(object)))
        .map(async (object): Promise<[DroppedObject, Use]> => {
          const others = await outsideUsers(run, object.kind, object.namespace);
          return [object, { users: [ofRender, others].flatMap((users) => users.get(keyOf(object)) ?? []) }];
        });
      const ofKeys = run.objects.filter(isConfiguration).map((object) => usesOfRemovedKeys(object, run));
      return (await Promise.all([...ofDeleted, ...ofKeys])).filter(([, { users }]) => users.length > 0);
    },
  },
  message: ({ users, keys }) =>
    `this run ${keys ? `removes its key ${some(keys)}` : 'deletes it'}, while ${someNames(users)} ${users.length > 1 ? 'refer' : 'refers'} to ${keys ? 'that' : 'it'}`,
  remedy: ({ keys }, refused) => [
    keys ? { text: 'Keep the key in the chart until nothing refers to it.' } : keepRunning(refused),
  ],
};

type Staying = ObjectRef & { after: JsonMap };

function renderedObjects({ objects }: RunFacts): Staying[] {
  return objects
    .filter((object) => isWritten(object) && !isConfiguration(object) && mayRefer(object))
    .map((object) => ({ ...refOf(object), after: contentAfter(object) }));
}

/** A CRD is costly to parse, and refers only to a webhook. A live Job may have ended, which the list of Jobs tells. */
function mayRefer(object: CheckedObject): boolean {
  return isCrd(object) ? object.rendered.document.text.includes('clientConfig') : !(isJob(object) && object.live);
}

const outsideUsers = oncePerRun(async (run, kind: string, namespace: string) =>
  usersByKey(await outsiders(run, kind, namespace)),
);

async function outsiders(run: RunFacts, kind: string, namespace: string): Promise<Staying[]> {
  const types = REFERRERS[kind] ?? [];
  const going = new Set(run.dropped.filter(({ deleted }) => deleted).map(({ live }) => live.metadata.uid));
  return (await outlook(run, types, namespace, 'in-use')).flatMap(({ before, after, own, ...ref }) => {
    const controller = before && controllerOf(asMap(before.metadata) as unknown as LiveMetadata);
    const hasEnded = ['Complete', 'Failed'].some((type) => hasCondition(before, type));
    // The pods of a workload follow its template, which is judged in their place.
    const follows = controller && (runsOnce(ref) || going.has(controller.uid));
    const isRendered = own && 'rendered' in own && !(isJob(ref) && before);
    const isHook = dig(before, 'metadata', 'annotations', HOOK) !== undefined;
    const isOver = hasEnded || /^(?:Succeeded|Failed)$/.test(String(dig(before, 'status', 'phase')));
    return after && !follows && !isRendered && !isHook && !isOver ? [{ ...ref, after }] : [];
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

async function usesOfRemovedKeys(object: CheckedObject, run: RunFacts): Promise<[CheckedObject, Use]> {
  const { before, after } = effectOn(object) ?? {};
  const keysOf = (content: JsonMap | undefined) =>
    ['data', 'binaryData'].flatMap((field) => Object.keys(asMap(content?.[field])));
  const removed = keysOf(before).filter((key) => !keysOf(after).includes(key));
  const candidates =
    removed.length > 0 ? [...renderedObjects(run), ...(await outsiders(run, object.kind, object.namespace))] : [];
  const uses = candidates
    .filter(({ namespace }) => namespace === object.namespace)
    .flatMap((user) =>
      keysNeeded(user, object)
        .filter((key) => removed.includes(key))
        .map((key) => ({ user: refOf(user), key })),
    );
  return [object, { users: uniqueByKey(uses.map(({ user }) => user)), keys: unique(uses.map(({ key }) => key)) }];
}

function keysNeeded(user: Staying, { kind, name }: ObjectRef): string[] {
  const pod = podSpecOf(user, asMap(withoutOptional(user.after)));
  const field = kind === 'Secret' ? 'secret' : 'configMap';
  const sources = [
    ...allContainers(pod).flatMap((container) => valuesAt(container, `env.valueFrom.${field}KeyRef`)),
    ...[`volumes.${field}`, `volumes.projected.sources.${field}`].flatMap((path) => valuesAt(pod, path)),
  ];
  return sources
    .filter((source) => (dig(source, 'name') ?? dig(source, 'secretName')) === name)
    .flatMap((source) => [...valuesAt(source, 'key'), ...valuesAt(source, 'items.key')])
    .map(String);
}
