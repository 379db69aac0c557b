import type { Cluster } from '../../helm/cluster.js';
import { troubleOf } from '../../helm/history-trouble.js';
import { DRIVERS, type History, StorageUnsupported } from '../../helm/releases/history.js';
import { ApiError } from '../../kube/api-error.js';
import {
  type Inventory,
  type InventoryScope,
  mapInventory,
  type Unreadable,
  unreadable,
} from '../../kube/inventory.js';
import { listObjects } from '../../kube/list.js';
import { isHelmRecord, OPENSHIFT_ACCOUNT } from '../../objects/generated.js';
import { keyOf } from '../../objects/kubernetes.js';
import { parseLabelSelector } from '../../objects/label-selector.js';
import { isReleaseName } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { mapLimited } from '../../system/async.js';
import { groupBy, unique } from '../../util/collections.js';
import { count } from '../../util/text.js';
import {
  decideOwnership,
  type Existence,
  type ListedBy,
  type Ownership,
  ownershipOfMissing,
  withFormer,
} from './ownership.js';
import {
  historiesOf,
  type ReleaseContents,
  type ReleaseStatus,
  releaseContents,
  type ScannedObjects,
  statusOf,
  withBodies,
} from './release-contents.js';
import { type ObjectSummary, summarise } from './summary.js';
import { mayBeOfStatefulSet, statefulSetFinder } from './volume-claims.js';

/** Who owns what. */
export interface OwnershipScan {
  ownerships: Ownership[];
  /** Those stored in the scope, and any others that an object in it is marked for. */
  releases: ReleaseStatus[];
  unreadable: Unreadable[];
}

/** A decoded revision holds its whole chart, so few are in memory at once. */
const RELEASES_AT_ONCE = 4;
const STATEFUL_SETS = { apiVersion: 'apps/v1', plural: 'statefulsets', namespaced: true };

const idOf = ({ namespace, name }: Release) => `${namespace}/${name}`;

export function summariseAll(cluster: Cluster, scope: InventoryScope): Promise<Inventory<ObjectSummary>> {
  return mapInventory(cluster, scope, (object) => summarise(object, object.metadata));
}

/** Joins the live objects of a scope, and any `extra` ones, with Helm's stored revisions. With `only`, none is missing. */
export async function scanOwnership(
  cluster: Cluster,
  scope: InventoryScope,
  extra: ObjectSummary[] = [],
): Promise<OwnershipScan> {
  const { namespace, labelSelector } = scope;
  const selects = labelSelector === undefined ? () => true : parseLabelSelector(labelSelector);
  cluster.context.progress('Listing objects');
  const inventory = await summariseAll(cluster, scope);
  // Helm's records came with the rest, unless they were filtered out. To list them again would walk every Secret again.
  const stores = labelSelector === undefined && !scope.only ? inventory : await summariseRecords(cluster, namespace);
  const objects = [...inventory.objects, ...extra];
  const seen: ScannedObjects = {
    byKey: new Map(objects.map((object) => [keyOf(object), object])),
    byUid: new Map(objects.map((object) => [object.metadata.uid, object])),
    unreadable: [...inventory.unreadable, ...stores.unreadable],
    selects,
    everyKind: !scope.only,
  };

  const records = stores.objects.filter(
    (object) => object.metadata.labels?.owner === 'helm' && isHelmRecord(object, object.metadata),
  );
  const holdings = await readReleases(cluster, records, seen);
  const all = unique(seen.byKey.values());
  await findVolumeClaims(cluster, all, namespace, seen.unreadable);
  findOpenShiftAccounts(all);
  const unknown = await readMarkedReleases(cluster, all, holdings, seen);

  const listings = new Map<ObjectSummary, ListedBy[]>();
  for (const { live = [] } of holdings.values()) {
    for (const [object, listing] of live) listings.set(object, listings.get(object)?.concat(listing) ?? [listing]);
  }
  const existence = (release: Release): Existence => {
    const found = holdings.get(idOf(release));
    if (unknown.has(idOf(release)) || (found && !found.live)) return 'unknown';
    return found && found.release.status !== 'uninstalled' ? 'exists' : 'gone';
  };
  const stored = [...holdings.values()];
  const formers = new Map(stored.flatMap(({ release, former = [] }) => former.map((object) => [object, release])));
  return {
    ownerships: [
      ...all.map((object) =>
        withFormer(decideOwnership(object, listings.get(object) ?? [], existence), formers.get(object)),
      ),
      ...stored.flatMap(({ release, missing }) => missing.map((object) => ownershipOfMissing(object, release))),
    ],
    releases: stored.map(({ release }) => release),
    unreadable: groupBy(seen.unreadable, ({ apiVersion, kind, namespace: where, failure }) =>
      [apiVersion, kind, where, failure instanceof ApiError ? failure.code : failure.message].join(' '),
    ).map(([first]) => first),
  };
}

function summariseRecords(cluster: Cluster, namespace: string | undefined): Promise<Inventory<ObjectSummary>> {
  const stores = Object.values(DRIVERS);
  return summariseAll(cluster, {
    namespace,
    labelSelector: 'owner=helm',
    only: ({ kind, resource }) =>
      stores.some((store) => store.kind === kind && store.apiVersion === resource.apiVersion),
  });
}

async function readReleases(
  cluster: Cluster,
  records: ObjectSummary[],
  seen: ScannedObjects,
): Promise<Map<string, ReleaseContents>> {
  const histories = historiesOf(records);
  cluster.context.progress(`Reading ${count(histories.length, 'release')}`);
  const found = await mapLimited(histories, RELEASES_AT_ONCE, async (outline): Promise<ReleaseContents | undefined> => {
    let history: History | undefined;
    try {
      history = await withBodies(cluster, outline);
      return history && (await releaseContents(cluster, history, seen, true));
    } catch (error) {
      const { apiVersion, kind, namespace } = outline.latest.record;
      seen.unreadable.push({ ...unreadable(cluster, error, apiVersion, kind, namespace), onlyRecords: true });
      const trouble = history?.latest.isDamaged ? await troubleOf(cluster, history) : undefined;
      return { release: { ...statusOf(outline), trouble }, live: undefined, missing: [] };
    }
  });
  // Of a release in both kinds of storage, the one that still lists something counts.
  const ranked = found.flatMap((one) => one ?? []).sort((a, b) => (a.live?.size ?? 0) - (b.live?.size ?? 0));
  return new Map(ranked.map((one) => [idOf(one.release), one]));
}

/**
 * Before an object is called orphaned, its release is looked up afresh: that may be stored outside the scope, or have
 * been installed while the objects were being listed. Returns the releases of which nothing can be known.
 */
async function readMarkedReleases(
  cluster: Cluster,
  objects: ObjectSummary[],
  holdings: Map<string, ReleaseContents>,
  seen: ScannedObjects,
): Promise<Set<string>> {
  const isExplained = (object: ObjectSummary, release: Release) => {
    const found = holdings.get(idOf(release));
    return object.generated || (found !== undefined && (!found.live || found.live.has(object)));
  };
  const doubted = objects.flatMap((object) =>
    object.marked && !isExplained(object, object.marked) ? object.marked : [],
  );
  const unknown = new Set<string>();
  await mapLimited(groupBy(doubted, idOf), RELEASES_AT_ONCE, async ([marked]) => {
    const earlier = holdings.get(idOf(marked));
    const namespace = earlier?.release.record.namespace ?? marked.storedIn;
    if (!isReleaseName(marked.name)) return;
    try {
      const history = await cluster.storage.read({ name: marked.name, namespace }, { foreign: !earlier });
      const found = history && (await releaseContents(cluster, history, seen, earlier !== undefined));
      if (found && idOf(found.release) === idOf(marked)) holdings.set(idOf(marked), found);
    } catch (error) {
      const kind = error instanceof StorageUnsupported ? undefined : DRIVERS[cluster.storage.drivers[0]].kind;
      seen.unreadable.push({ ...unreadable(cluster, error, 'v1', kind, namespace), onlyRecords: true });
      unknown.add(idOf(marked));
    }
  });
  return unknown;
}

/** Only a StatefulSet's spec names its claims, so StatefulSets are read whole where there may be such a claim. */
async function findVolumeClaims(
  cluster: Cluster,
  objects: ObjectSummary[],
  namespace: string | undefined,
  failures: Unreadable[],
): Promise<void> {
  const claims = objects.filter(mayBeOfStatefulSet);
  if (claims.length === 0) return;
  const statefulSets = await listObjects(cluster.client, STATEFUL_SETS, {
    namespace,
    depth: 'whole',
    limit: 250,
  }).catch((error: unknown) => {
    failures.push(unreadable(cluster, error, STATEFUL_SETS.apiVersion, 'StatefulSet', namespace));
    return [];
  });
  const statefulSetOf = statefulSetFinder(statefulSets);
  for (const claim of claims) {
    const name = statefulSetOf(claim);
    if (name) Object.assign(claim, { generated: true, madeBy: `StatefulSet/${name}` });
  }
}

/** Older versions of OpenShift leave no mark on the accounts that they make, so its bindings beside them tell. */
function findOpenShiftAccounts(objects: ObjectSummary[]): void {
  const bindings = objects.filter(
    ({ kind, name }) => kind === 'RoleBinding' && /^system:(?:deployers|image-)/.test(name),
  );
  const projects = new Set(bindings.map(({ namespace }) => namespace));
  for (const object of objects) {
    if (object.kind === 'ServiceAccount' && OPENSHIFT_ACCOUNT.test(object.name) && projects.has(object.namespace))
      object.generated = true;
  }
}
