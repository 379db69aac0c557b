/** Which of the chart's objects takes the place of a live one. There is one rule for each kind, and it errs towards none. */

import { haveSameApp } from '../../objects/apps/members.js';
import { referencesOf } from '../../objects/apps/references.js';
import { keyOf, nameOf, uniqueByKey } from '../../objects/kubernetes.js';
import type { Permission, WithContent } from '../../objects/permissions.js';
import {
  accountOf,
  grantedBy,
  grantedTo,
  isBinding,
  isRole,
  lackingPermissions,
  permissionsOf,
  roleRefOf,
  subjectsOf,
} from '../../objects/permissions.js';
import type { ObjectRef } from '../../objects/refs.js';
import { passwordsIn } from '../../objects/secrets/passwords.js';
import { asRole, metadataOf, serviceSpec } from '../../objects/typed.js';
import { doesAllOf, isCopy, isNamedLike, sharesClaim } from '../../objects/workloads/copies.js';
import type { DataOf, Source } from '../../objects/workloads/sources.js';
import { sourcesOfPod } from '../../objects/workloads/sources.js';
import {
  isRollingWorkload,
  podLabelsOf,
  podSelectorsOf,
  podSpecOf,
  podTemplateOf,
  replicasOf,
  selects,
} from '../../objects/workloads/workloads.js';
import { unique } from '../../util/collections.js';
import { asList, asMap, canonical, dig, mapValues, toJson } from '../../util/json.js';
import { runsForGood } from '../checks/successions.js';
import { isAdopted } from '../plan/step.js';
import { nodePortsOf } from '../switch/node-ports.js';
import type { Candidate, Charted, Surroundings } from './surroundings.js';

/** What the rules know, once it is settled which workloads go. */
interface Known extends Surroundings {
  /** Each workload as it ran before the chart, with the one that the chart has for it. */
  workloads: Surroundings['adopted'];
  /** The pod templates that will run outside the release. */
  strangers: WithContent[];
  /** An account that only the old pods had stands for that of the new ones. */
  accountAfter(subject: string): string;
}

/** The chart has made it, and did so after the old one. An adopted object was the other's neighbour all along. */
function isNewer(next: Charted, { live }: Candidate): boolean {
  const made = next.live?.metadata.creationTimestamp;
  return !isAdopted(next) && (made === undefined || made >= (live.metadata.creationTimestamp ?? ''));
}

function rivalsOf(old: Candidate, { rendered }: Surroundings): Charted[] {
  return rendered.filter((next) => next.kind === old.kind && next.namespace === old.namespace && isNewer(next, old));
}

function configurationIn(namespace: string, { configMaps }: Surroundings): DataOf {
  return ({ kind, name }) => {
    const found = kind === 'ConfigMap' && configMaps.find((one) => one.name === name && one.namespace === namespace);
    return found ? new Map(Object.entries(mapValues(asMap(found.content.data), String))) : undefined;
  };
}

/** No rollout shows whether a CronJob works, so its successor must run as often, and must have its ConfigMaps. */
function willRun(next: Charted, old: Candidate, around: Surroundings): boolean {
  if (isRollingWorkload(next)) return replicasOf(next.content) > 0;
  const [had, gets] = [asMap(old.content.spec), asMap(next.content.spec)];
  const isThere = (source: Source) =>
    source.optional || source.kind === 'Secret' || configurationIn(next.namespace, around)(source);
  return had.schedule === gets.schedule && !gets.suspend && sourcesOfPod(podSpecOf(next, next.content)).every(isThere);
}

/** Of two lookalikes nobody can tell which is meant, so neither goes. */
export function twinsAmong(around: Surroundings): Map<Candidate, Charted> {
  const pairs = around.rendered.filter(runsForGood).flatMap((next): [Candidate, Charted][] => {
    const copies = around.candidates.filter(
      (old) =>
        runsForGood(old) &&
        isRollingWorkload(old) === isRollingWorkload(next) &&
        old.namespace === next.namespace &&
        isCopy(next, next.content, old),
    );
    const dataOf = configurationIn(next.namespace, around);
    const possible = copies.filter(
      (old) => isNewer(next, old) && willRun(next, old, around) && doesAllOf(old, next, dataOf),
    );
    const named = possible.filter((old) => isNamedLike(old, next));
    const isSameApp = (old: Candidate) =>
      haveSameApp(podLabelsOf(old, old.content), podLabelsOf(next, next.content)) ||
      sharesClaim(old, podTemplateOf(next, next.content));
    const equal = possible.filter((old) => !next.live && copies.length === 1 && isSameApp(old));
    const [old, other] = named.length > 0 ? named : equal;
    return old && !other ? [[old, next]] : [];
  });
  return new Map(pairs.filter(([old]) => pairs.filter(([other]) => other === old).length === 1));
}

/** `isIdle` says that nothing which stays runs under an account or holds a token of it. */
export function successorsBeside(
  around: Surroundings,
  twins: Map<Candidate, Charted>,
  strangers: WithContent[],
  isIdle: (account: Candidate) => boolean,
): Map<Candidate, ObjectRef> {
  const workloads = [
    ...around.adopted.filter(({ next }) => runsForGood(next)),
    ...[...twins].map(([old, next]) => ({ old, next })),
  ];
  const accountAfter = (subject: string) => {
    const [next, other] = unique(
      workloads.filter(({ old }) => accountOf(old) === subject).map((pair) => accountOf(pair.next)),
    );
    const account = around.candidates.find((one) => nameOf(one) === subject);
    return next && !other && account && isIdle(account) ? next : subject;
  };
  const known = { ...around, workloads, strangers, accountAfter };
  const found = new Map<Candidate, ObjectRef>(twins);
  // A role follows its bindings.
  for (const old of around.candidates.toSorted((a, b) => Number(isRole(a)) - Number(isRole(b)))) {
    const successor = isRole(old) ? ofRole(old, known, found) : RULES[old.kind]?.(old, known);
    if (successor) found.set(old, successor);
  }
  return found;
}

const RULES: Record<string, (old: Candidate, known: Known) => ObjectRef | undefined> = {
  ConfigMap: ofWhatPodsUsed,
  ServiceAccount: ofWhatPodsUsed,
  Service: ofService,
  PodDisruptionBudget: (old, known) => rivalsOf(old, known).find((next) => selectsSamePods(old, next, known)),
  NetworkPolicy: (old, known) =>
    rivalsOf(old, known).find((next) => selectsSamePods(old, next, known) && isSameTraffic(old, next)),
  HorizontalPodAutoscaler: ofAutoscaler,
  RoleBinding: ofBinding,
  ClusterRoleBinding: ofBinding,
  ValidatingWebhookConfiguration: ofWebhooks,
  MutatingWebhookConfiguration: ofWebhooks,
};

const keysUsedBy = (object: WithContent) => referencesOf(object, object.content).map(keyOf);

/** Where the chart has no such object, the workload that no longer needs one is the successor. */
function ofWhatPodsUsed(used: Candidate, { workloads, rendered }: Known): ObjectRef | undefined {
  const pair = workloads.find(({ old }) => keysUsedBy(old).includes(keyOf(used)));
  // It may be the only copy of a password.
  if (!pair || passwordsIn(used, used.content).length > 0) return undefined;
  const gained = keysUsedBy(pair.next).filter((key) => !keysUsedBy(pair.old).includes(key));
  const lost = referencesOf(pair.old, pair.old.content).filter(
    (ref) => ref.kind === used.kind && !keysUsedBy(pair.next).includes(keyOf(ref)),
  );
  const isAlike = ({ content }: Charted) =>
    uniqueByKey(lost).length === 1 ||
    Object.keys(asMap(content.data)).some((key) => dig(used.content, 'data', key) !== undefined);
  return rendered.find((next) => next.kind === used.kind && gained.includes(keyOf(next)) && isAlike(next)) ?? pair.next;
}

function selectsPodsOf(selecting: WithContent, workload: WithContent): boolean {
  const [selector] = podSelectorsOf(selecting, selecting.content);
  return (
    selector !== undefined &&
    selecting.namespace === workload.namespace &&
    selects(selector, podLabelsOf(workload, workload.content))
  );
}

/** The old one is for the chart's workloads alone, and the new one is for each of those. */
function selectsSamePods(old: Candidate, next: Charted, { workloads, rendered, strangers }: Known): boolean {
  const own = [
    ...workloads.filter((pair) => selectsPodsOf(old, pair.old)).map((pair) => pair.next),
    ...rendered.filter((workload) => runsForGood(workload) && selectsPodsOf(old, workload)),
  ];
  // A selector with no label is for every pod that the namespace will ever have.
  const isForAll = selects(podSelectorsOf(old, old.content)[0], {});
  return (
    !isForAll &&
    own.length > 0 &&
    own.every((workload) => selectsPodsOf(next, workload)) &&
    !strangers.some((one) => selectsPodsOf(old, one))
  );
}

function isSameTraffic(old: Candidate, next: Charted): boolean {
  const [had, gets] = [old, next].map((policy) => {
    const { ingress = [], egress = [], policyTypes } = asMap(policy.content.spec);
    const types = policyTypes ?? ['Ingress', ...(asList(egress).length > 0 ? ['Egress'] : [])];
    return canonical({ ingress, egress, types }).replaceAll(',"protocol":"TCP"', '');
  });
  return had === gets;
}

/** A Service that still has pods may have clients that nobody can list, and no rollback brings a load balancer back. */
function ofService(old: Candidate, known: Known): ObjectRef | undefined {
  const { type = 'ClusterIP', externalIPs = [] } = serviceSpec(old.content);
  const hasPods = known.rendered.some((workload) => runsForGood(workload) && selectsPodsOf(old, workload));
  const takesOver = (next: Charted) =>
    type === 'NodePort'
      ? nodePortsOf(old.content).every((port) => nodePortsOf(next.content).includes(port))
      : type === 'ClusterIP' && !hasPods;
  return externalIPs.length > 0
    ? undefined
    : rivalsOf(old, known).find((next) => takesOver(next) && selectsSamePods(old, next, known));
}

function ofAutoscaler(old: Candidate, known: Known): ObjectRef | undefined {
  const [scaled] = keysUsedBy(old);
  const twin = known.workloads.find((pair) => keyOf(pair.old) === scaled)?.next;
  return rivalsOf(old, known).find((next) => keysUsedBy(next)[0] === (twin ? keyOf(twin) : scaled));
}

/** At least half of what the new one allows is the old one's. A wide role covers many that have nothing to do with it. */
function isMostly(next: Permission[], old: Permission[]): boolean {
  return old.length > 0 && lackingPermissions(next, old).length * 2 <= next.length;
}

const spelling = ({ name }: ObjectRef) => name.replace(/[^a-z\d]/g, '');

/** It goes only where the chart's bindings give each of its subjects all that it gives. */
function ofBinding(old: Candidate, known: Known): ObjectRef | undefined {
  const { rendered, roles, accountAfter } = known;
  const subjects = subjectsOf(old).map(accountAfter);
  // A workload that may read itself has that right under its new name.
  const granted = grantedBy(old, roles).map((one) => {
    const twin = known.workloads.find(
      (pair) => pair.old.name === one.name && `${pair.old.kind.toLowerCase()}s` === one.resource,
    );
    return twin ? { ...one, name: twin.next.name } : one;
  });
  const isCovered = (subject: string) => lackingPermissions(granted, grantedTo(subject, rendered, roles)).length === 0;
  // A binding for people is not the app's.
  if (!subjects.every((subject) => subject.startsWith('ServiceAccount/') && isCovered(subject))) return undefined;
  const rivals = rivalsOf(old, known).filter((next) => subjectsOf(next).some((subject) => subjects.includes(subject)));
  return (
    rivals.find((next) => spelling(next) === spelling(old)) ??
    rivals.find((next) => isMostly(grantedBy(next, roles), granted))
  );
}

function ofRole(old: Candidate, known: Known, going: Map<Candidate, ObjectRef>): ObjectRef | undefined {
  const aggregating = (role: WithContent) =>
    known.roles.filter(({ content }) =>
      asRole(content).aggregationRule?.clusterRoleSelectors?.some(
        (selector) => role.kind === 'ClusterRole' && selects(selector, metadataOf(role.content).labels ?? {}),
      ),
    );
  const [parents, own] = [aggregating(old), permissionsOf(old.content)];
  if (parents.length > 0)
    return rivalsOf(old, known).find(
      (next) =>
        parents.every((parent) => aggregating(next).includes(parent)) &&
        lackingPermissions(own, permissionsOf(next.content)).length === 0 &&
        isMostly(permissionsOf(next.content), own),
    );
  const bindings = [...known.adopted, ...[...going].map(([binding, next]) => ({ old: binding, next }))];
  const bound = bindings.find((pair) => isBinding(pair.old) && keysUsedBy(pair.old).includes(keyOf(old)));
  const binding = bound && known.rendered.find((one) => keyOf(one) === keyOf(bound.next));
  const role = binding && roleRefOf(binding);
  return role && known.rendered.find((one) => keyOf(one) === keyOf(role));
}

/** The chart's calls the same paths of the same Services, for the same resources. */
function ofWebhooks(old: Candidate, known: Known): ObjectRef | undefined {
  const callsOf = ({ content }: WithContent) =>
    asList(content.webhooks).flatMap((hook) => {
      const { namespace, name, path } = asMap(dig(hook, 'clientConfig', 'service'));
      const verbs = (rule: unknown) => ({ ...asMap(rule), verbs: dig(rule, 'operations') });
      const permissions = permissionsOf({ rules: asList(dig(hook, 'rules')).map(verbs) });
      return permissions.map((one) => toJson([namespace, name ?? dig(hook, 'clientConfig', 'url'), path, one]));
    });
  const calls = callsOf(old);
  return rivalsOf(old, known).find((next) => calls.length > 0 && calls.every((call) => callsOf(next).includes(call)));
}
