import { asLinkable } from '../../objects/apps/links.js';
import { APP_KINDS, haveSameApp, membersAround, withoutShared } from '../../objects/apps/members.js';
import { referencesOf } from '../../objects/apps/references.js';
import { isGenerated, isHelmRecord } from '../../objects/generated.js';
import {
  isClaim,
  isCrd,
  isSecret,
  keyOf,
  type LiveMetadata,
  namespaceRef,
  RBAC_GROUP,
  refOf,
  someNames,
} from '../../objects/kubernetes.js';
import { describeRelease, HOOK, RELEASE_NAME } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { claimStemsOf, stemOfClaim } from '../../objects/workloads/set-claims.js';
import { isService, isStatefulSet, isWorkload } from '../../objects/workloads/workloads.js';
import { namedManagers, namedRelease, ownerOf } from '../../ownership/classify.js';
import { type Manager, writesAs } from '../../ownership/managers/manager.js';
import { isSameResource, managerMarksOn } from '../../ownership/managers/marks.js';
import { recordIfReadable } from '../../ownership/record.js';
import { unique } from '../../util/collections.js';
import { count } from '../../util/text.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, isWritten } from '../plan/step.js';
import { prunableAmong } from '../prune/plan.js';
import { can } from '../route.js';
import { sayValuesFirst, valuesCommand, valuesFirst } from './advice.js';
import type { Check } from './check.js';
import type { RunFacts } from './run-facts.js';

export interface LeftBehind {
  /** A release, or a manager's title. Undefined for objects that nobody owns. */
  owner: Release | string | undefined;
  values?: string | undefined;
  objects: ObjectRef[];
  /** How many of them --prune would delete. */
  prunable?: number;
  /** False when the owner has none of the rendered objects. */
  matches: boolean;
}
type Finds = [AdoptionStep, LeftBehind][];

const MOST_NAMED = 50;

/** The finding stands on the first object that is taken from each owner that the user named, or from nobody. */
export const leftBehind: Check<'left-behind', LeftBehind> = {
  code: 'left-behind',
  severity: 'warn',
  rule: {
    release(run) {
      if (can(run.options.route, 'write') && run.objects.some(({ state }) => state === 'conflict')) return [];
      return all(
        () => each(run.policy.fromReleases, (release) => ofRelease(run, release)).flat(),
        () => each(namedManagers(run.policy), (manager) => ofManager(run, manager)).flat(),
        () => ofNobody(run),
      ).flat();
    },
  },
  message({ owner, objects, matches, values, prunable }) {
    if (!owner)
      return `its app has ${count(objects.length, 'more object')} that nobody owns and this render lacks: ${someNames(objects, MOST_NAMED)}${prunable ? `. --prune deletes ${prunable} of them` : ''}${sayValuesFirst(values)}`;
    const name = typeof owner === 'string' ? owner : describeRelease(owner);
    const rest =
      objects.length > 0 && `has ${count(objects.length, 'object')} that this render lacks: ${someNames(objects)}`;
    return matches
      ? `${name} also ${rest}`
      : `${name} is named as the former owner, but has none of the rendered objects${rest ? `; it ${rest}` : ''}`;
  },
  remedy: ({ owner, matches, values }) => [
    ...valuesFirst(values),
    {
      text: matches
        ? `Add those objects to the chart, or ${owner ? 'leave them with that owner' : 'delete them if the app no longer needs them'}.`
        : "Check the former owner's name, and make the chart render the names of its objects.",
    },
  ],
};

const recordOf = (object: AdoptionStep) => object.live && recordIfReadable(object, object.live.metadata);

/** With nothing to take, the finding stands on the first object that will be created: that may be a second copy. */
function anchorOf(objects: AdoptionStep[]): AdoptionStep | undefined {
  return objects.find(({ state }) => state === 'absent') ?? objects[0];
}

function ofRelease({ objects: steps, policy, historyOf }: RunFacts, owner: Release): Finds {
  const taken = steps.find(({ owners }) => namedRelease(owners?.release, policy) === owner);
  // The flag may simply have stayed in a script.
  if (!taken && steps.some((object) => recordOf(object)?.annotations[RELEASE_NAME]?.was === owner.name)) return [];
  const latest = historyOf(owner, steps)?.latest;
  const rendered = new Set(steps.filter(isWritten).flatMap((object) => latest?.copiesOf(object) ?? []));
  const objects = (latest?.objects ?? [])
    .filter((object) => !rendered.has(object))
    .map((object) => refOf({ ...object, namespace: object.namespace ?? '' }));
  const matches = taken !== undefined || rendered.size > 0 || steps.some((object) => latest?.hasHook(object));
  const anchor = taken ?? anchorOf(steps);
  return anchor && (objects.length > 0 || !matches) ? [[anchor, { owner, objects, matches }]] : [];
}

function ofManager({ objects: steps, policy, contentsOf }: RunFacts, manager: Manager): Finds {
  const taken = steps.filter(({ owners }) => owners?.marks.some((mark) => mark.manager === manager));
  const wasManaged = (object: AdoptionStep) =>
    object.live &&
    (evidenceOf(manager, object, object.live.metadata) ||
      recordOf(object)?.from ||
      object.live.metadata.managedFields?.some((entry) => writesAs(manager, entry.manager ?? '')));
  const anchor = taken[0] ?? anchorOf(steps);
  if (!anchor || (taken.length === 0 && steps.some(wasManaged))) return [];
  if (taken.length === 0) return [[anchor, { owner: manager.title, objects: [], matches: false }]];

  const rendered = new Set(steps.filter(isWritten).map(keyOf));
  const holders = taken.flatMap((object) => (object.live ? [sameHolderAs(manager, object, object.live.metadata)] : []));
  const namespaces = unique(taken.map(({ namespace }) => namespace || policy.release.namespace));
  const objects = each(namespaces, (name) => contentsOf(namespaceRef(name)))
    .flatMap((contents) => contents.objects)
    .filter((object) => !rendered.has(keyOf(object)))
    .filter(({ kind }) => !/^(?:Endpoints|EndpointSlice|ReplicaSet|ControllerRevision|Pod)$/.test(kind))
    .filter((object) => holders.some((isSame) => isSame(object, object.metadata)));
  return objects.length > 0 ? [[anchor, { owner: manager.title, objects, matches: true }]] : [];
}

function evidenceOf(manager: Manager, ref: ObjectRef, metadata: LiveMetadata): string | undefined {
  return managerMarksOn(ref, metadata).find((mark) => mark.manager === manager)?.evidence;
}

/** Tells whether another object belongs to the same Kustomization, instance or app as this one. */
function sameHolderAs(manager: Manager, taken: ObjectRef, marks: LiveMetadata) {
  const [resource, evidence] = [manager.ownResource?.of(marks), evidenceOf(manager, taken, marks)];
  const tellsAppsApart = !manager.marksAllAlike && !/^field manager |\/owned=true$/.test(evidence ?? '');
  return (ref: ObjectRef, metadata: LiveMetadata): boolean => {
    const own = evidenceOf(manager, ref, metadata);
    if (resource) return own !== undefined && isSameResource(resource, manager.ownResource?.of(metadata));
    return own === evidence && (tellsAppsApart || haveSameApp(metadata.labels, marks.labels));
  };
}

function ofNobody(run: RunFacts): Finds {
  const adopted = run.objects.filter(({ state, firstWrite }) => firstWrite && state !== 'conflict');
  const anchor = adopted.find(isWorkload) ?? adopted.find(isService);
  const objects = anchor && run.renderedByHelm ? restOfApp(adopted, run) : [];
  if (!anchor || objects.length === 0) return [];
  const prunable = prunableAmong(objects, run).length;
  return [[anchor, { owner: undefined, objects, prunable, matches: true, values: valuesCommand(run) }]];
}

/** What belongs to the app of these adopted objects, has no owner and stays. A kind that may not be listed is passed over. */
export function restOfApp(adopted: AdoptionStep[], run: RunFacts): ObjectRef[] {
  const namespaces = unique(adopted.map(({ namespace }) => namespace).filter(Boolean));
  const lists = each(APP_KINDS, ({ apiVersion, kind, depth, namespaced }) =>
    each(namespaced ? namespaces : [''], (namespace) => run.list(apiVersion, kind, namespace, depth)),
  );
  const live = lists
    .flat()
    .flatMap((found) => found ?? [])
    .filter((object) => !isGenerated(object, object.live.metadata))
    .map(asLinkable);
  const rendered = new Set(run.objects.map(keyOf));
  const seeds = live.filter((object) => rendered.has(keyOf(object)));
  const near = membersAround(seeds, live);
  // A RoleBinding of any namespace may use a ClusterRole.
  const bindings = near.some(({ kind }) => kind === 'ClusterRole')
    ? run.list(`${RBAC_GROUP}/v1`, 'RoleBinding', '', 'whole')
    : [];
  const members = withoutShared(near, seeds, bindings && [...live, ...bindings]);
  // A chart is often meant to use a Secret or a mark that it does not hold.
  const used = new Set(
    run.objects
      .flatMap((object) =>
        object.kind === 'ConfigMap' || isCrd(object) ? [] : referencesOf(object, object.rendered.content()),
      )
      .filter((ref) => isSecret(ref) || isClaim(ref))
      .map(keyOf),
  );
  const sets = [
    ...seeds.filter(isStatefulSet),
    ...run.objects.filter(isStatefulSet).map((set) => ({ ...refOf(set), live: set.rendered.content() })),
  ];
  const stems = new Set(
    sets.flatMap((set) => claimStemsOf(set.name, set.live).map((stem) => `${set.namespace}/${stem}`)),
  );
  const objects = members.filter((object) => {
    const { metadata } = object.live;
    const isKept =
      used.has(keyOf(object)) ||
      run.dropped.some((step) => keyOf(step) === keyOf(object)) ||
      (isClaim(object) && stems.has(`${object.namespace}/${stemOfClaim(object.name)}`)) ||
      metadata.annotations?.[HOOK] !== undefined;
    return (
      !isKept && !metadata.deletionTimestamp && ownerOf(object, metadata) === null && !isHelmRecord(object, metadata)
    );
  });
  return objects.map(refOf);
}
