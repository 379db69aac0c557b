import type { Cluster } from '../../helm/cluster.js';
import { troubleOf } from '../../helm/history-trouble.js';
import { currentRevision, type History, historyOf, isBusy, withMarksOfCopy } from '../../helm/releases/history.js';
import { Revision } from '../../helm/releases/revision.js';
import { type Unreadable, unreadable } from '../../kube/inventory.js';
import { readObject } from '../../kube/objects.js';
import { readFormer } from '../../kube/read-many.js';
import { groupOf, keyOf, refOf } from '../../objects/kubernetes.js';
import type { LabelTest } from '../../objects/label-selector.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { MANAGED_BY } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { mapLimited } from '../../system/async.js';
import { groupBy, unique } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { asText, dig } from '../../util/json.js';
import { missingGuard } from '../guard.js';
import type { ListedBy, Ownership } from './ownership.js';
import { appOf, type ObjectSummary, summarise } from './summary.js';

/** A stored release, without its bulk. */
export interface ReleaseStatus extends Release {
  revision: number;
  status: string;
  deployed: number | undefined;
  chart: string | undefined;
  updated: string | undefined;
  /** The Secret or ConfigMap of the highest revision. */
  record: ObjectRef;
  /** What stops Helm, apart from its status. */
  trouble?: string | undefined;
}

/** What a release lists, joined with what is live. */
export interface ReleaseContents {
  release: ReleaseStatus;
  /** Undefined when its manifest cannot be read. */
  live: Map<ObjectSummary, ListedBy> | undefined;
  missing: Ownership['object'][];
  /** Live objects that only its older revisions list. */
  former?: ObjectSummary[];
}

/** The live objects so far. Reading a release adds those that it lists outside the scanned namespace. */
export interface ScannedObjects {
  byKey: Map<string, ObjectSummary>;
  byUid: Map<string, ObjectSummary>;
  unreadable: Unreadable[];
  selects: LabelTest;
  /** The inventory left no kind out. */
  everyKind: boolean;
}

/** Where the kinds of a group that Kubernetes has removed went. Old manifests still name it. */
const MOVED_FROM_EXTENSIONS: Record<string, string> = {
  DaemonSet: 'apps/v1',
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
  Ingress: 'networking.k8s.io/v1',
  NetworkPolicy: 'networking.k8s.io/v1',
};

/** The histories that these records make up. They have no bodies yet. */
export function historiesOf(records: ObjectSummary[]): History[] {
  const revisions = records.map((record) => {
    const release = { name: record.metadata.labels?.name ?? '', namespace: record.namespace };
    return new Revision(release, { ...record, live: { metadata: record.metadata } });
  });
  return groupBy(revisions, ({ release, record }) => `${record.kind}/${release.namespace}/${release.name}`).map(
    (group) => historyOf(group[0].record.kind === 'Secret' ? 'secret' : 'configmap', group),
  );
}

/** Helm's default for --history-max. */
const RECENT_REVISIONS = 10;

/** Reads the recent revisions, and the deployed one. Undefined when all have gone since they were listed. */
export async function withBodies({ client }: Cluster, history: History): Promise<History | undefined> {
  const wanted = unique([...history.revisions.slice(0, RECENT_REVISIONS), ...actedOn(history)]);
  const read = await mapLimited(wanted, client.concurrency, async ({ release, record }) => {
    const live = await readObject(client, record, 'whole');
    return live ? [new Revision(release, { ...record, live })] : [];
  });
  const [first, ...others] = read.flat();
  return first && historyOf(history.driver, [first, ...others]);
}

function actedOn({ latest, deployed }: History): Revision[] {
  return unique([latest, deployed ?? latest]);
}

/** What the labels of its records say. */
export function statusOf({ release, latest, deployed }: History): ReleaseStatus {
  const record = refOf(latest.record);
  const { number: revision, status } = latest;
  return { ...release, revision, status, deployed: deployed?.number, chart: undefined, updated: undefined, record };
}

/** With `lookFurther`, what it lists and the inventory lacks is read singly: it is elsewhere, new, or missing. */
export async function releaseContents(
  cluster: Cluster,
  history: History,
  seen: ScannedObjects,
  lookFurther: boolean,
): Promise<ReleaseContents> {
  const { body, restoredFrom } = history.latest;
  const release: ReleaseStatus = {
    ...statusOf(history),
    // Flux may store a release in one namespace and install it in another, which is the one in its marks.
    namespace: (!restoredFrom && asText(body.namespace)) || history.release.namespace,
    trouble: isBusy(history) ? undefined : await troubleOf(cluster, history),
    chart: ['name', 'version'].map((key) => dig(body, 'chart', 'metadata', key)).join('-'),
    updated: asText(dig(body, 'info', 'last_deployed')),
  };
  const live = new Map<ObjectSummary, ListedBy>();
  if (release.status === 'uninstalled') return { release, live, missing: [] };

  const listed = actedOn(history).flatMap((revision) =>
    revision.objects
      .filter(({ generated }) => !generated)
      .map((rendered) => ({ revision, rendered, ref: refIn(revision, rendered) })),
  );
  const unseen = listed.filter(({ ref, rendered }) => !find(seen, ref) && seen.selects(labelsOf(rendered)));
  const absent = await readUnseen(cluster, lookFurther && seen.everyKind ? unseen.map(({ ref }) => ref) : [], seen);

  const missing = new Map<string, Ownership['object']>();
  const current = currentRevision(history);
  for (const { revision, rendered, ref } of listed) {
    const object = find(seen, ref);
    const gone = absent.get(ref);
    // What a restored copy lists outside its own namespace is the original's.
    if (restoredFrom && object?.namespace !== release.namespace && (object || gone?.namespace !== release.namespace))
      continue;
    if (object) {
      if (
        object.marked &&
        (restoredFrom ||
          withMarksOfCopy({ ...object, live: { metadata: object.metadata } }, history).live.metadata !==
            object.metadata)
      )
        object.marked = { ...object.marked, namespace: release.namespace };
      const copies = current?.copiesOf({ ...ref, apiVersion: rendered.apiVersion, namespace: object.namespace }) ?? [];
      live.set(object, { release, missingGuard: missingGuard(object, object.metadata, copies, history) });
    } else if (gone && revision === history.deployed)
      missing.set(keyOf(gone), { ...gone, app: appOf(rendered.labels) });
  }
  const former = formerlyListed(history).flatMap((ref) => find(seen, ref) ?? []);
  return { release, live, missing: [...missing.values()], former: unique(former).filter((one) => !live.has(one)) };
}

function formerlyListed(history: History): ObjectRef[] {
  const manifests = new Set(actedOn(history).map(({ manifest }) => manifest));
  return history.revisions.flatMap((revision) => {
    try {
      if (manifests.has(revision.manifest)) return [];
      manifests.add(revision.manifest);
      return revision.objects.map((rendered) => refIn(revision, rendered));
    } catch (error) {
      // Helm cannot roll back to a damaged revision.
      if (error instanceof Failure) return [];
      throw error;
    }
  });
}

function refIn(revision: Revision, rendered: Rendered): ObjectRef {
  const { apiVersion, kind, name } = rendered;
  const moved = groupOf(apiVersion) === 'extensions' ? asText(dig(MOVED_FROM_EXTENSIONS, kind)) : undefined;
  return { apiVersion: moved ?? apiVersion, kind, namespace: revision.namespaceOf(rendered), name };
}

function labelsOf({ labels }: Rendered) {
  return { ...labels, [MANAGED_BY]: 'Helm' };
}

/** A manifest does not say whether a kind is namespaced. */
function find({ byKey }: ScannedObjects, ref: ObjectRef): ObjectSummary | undefined {
  return byKey.get(keyOf(ref)) ?? byKey.get(keyOf({ ...ref, namespace: '' }));
}

/** Adds those that exist to `seen`, and returns those that are known not to, with their true namespace. */
async function readUnseen(
  cluster: Cluster,
  refs: ObjectRef[],
  seen: ScannedObjects,
): Promise<Map<ObjectRef, ObjectRef>> {
  const absent = new Map<ObjectRef, ObjectRef>();
  for (const members of groupBy(refs, (ref) => keyOf({ ...ref, name: '' }))) {
    const [{ apiVersion, kind, namespace }] = members;
    if (seen.unreadable.some((entry) => covers(entry, members[0]))) continue;
    const found = await readFormer(cluster, members, 'metadata').catch((error: unknown) => {
      seen.unreadable.push(unreadable(cluster, error, apiVersion, kind, namespace));
      return [];
    });
    for (const [index, { live, resource, ...ref }] of found.entries()) {
      if (!live || !resource) {
        absent.set(members[index] ?? ref, ref);
      } else if (seen.selects(live.metadata.labels ?? {})) {
        // The manifest may name the other of two groups that serve it.
        const object = seen.byUid.get(live.metadata.uid) ?? summarise({ ...ref, resource }, live.metadata);
        seen.byUid.set(live.metadata.uid, object);
        seen.byKey.set(keyOf(ref), object);
      }
    }
  }
  return absent;
}

function covers({ apiVersion, kind, namespace, onlyRecords }: Unreadable, ref: ObjectRef): boolean {
  if (onlyRecords) return false;
  const sameKind = groupOf(apiVersion) === groupOf(ref.apiVersion) && (kind ?? ref.kind) === ref.kind;
  return sameKind && (namespace ?? ref.namespace) === ref.namespace;
}
