import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../../helm/cluster.js';
import { hasCode } from '../../../kube/api-error.js';
import { listObjects } from '../../../kube/list.js';
import { collectionPath } from '../../../kube/objects.js';
import { readMany } from '../../../kube/read-many.js';
import { currentVersion, watchChanges } from '../../../kube/watch.js';
import {
  keyOf,
  type LiveObject,
  type Located,
  locatedOf,
  NAMESPACES,
  type Whole,
} from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { groupBy } from '../../../util/collections.js';
import type { ClusterSnapshot } from '../plan/effects.js';
import type { SliceChange } from '../plan/serving.js';
import { isServing, isSettled } from '../plan/settled.js';
import { podNamespaces } from '../plan/source-state.js';

/** What controllers make of a workload. Owners come before what they own. */
const DEPENDENTS = [
  { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets' },
  { apiVersion: 'v1', kind: 'Pod', plural: 'pods' },
];
/** What tells whether the service stays up. These belong to no tracked object by uid. */
const SLICES = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', plural: 'endpointslices' };
const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', plural: 'persistentvolumeclaims' };

const SETTLE = { pollMs: 100, limitMs: 20_000 };

/** The scratch cluster at one moment. `version` is the cluster's resourceVersion then. */
export interface Moment {
  snapshot: ClusterSnapshot;
  /** The same with every claim and EndpointSlice of its namespaces, where pods start. */
  withServing: ClusterSnapshot;
  version: bigint;
}

/** Learns from the scratch cluster itself, and not from our plan, what happens to the objects. */
export class Observer {
  private readonly tracked = new Map<string, Located>();
  /** The uids of the tracked objects and of all that they have owned. */
  private readonly family = new Set<string>();
  private readonly watches = new Map<string, Promise<unknown>>();
  private readonly deletions: Whole[] = [];
  /** In the order in which they happened, for each namespace. */
  readonly sliceChanges: SliceChange[] = [];
  private readonly stopWatching = new AbortController();

  /** The cluster's client must allow a request for each watch at once. */
  constructor(
    readonly cluster: Cluster,
    private readonly startsPods: boolean,
  ) {}

  track(objects: Located[]): void {
    for (const object of objects)
      if (!this.tracked.has(keyOf(object))) this.tracked.set(keyOf(object), locatedOf(object));
  }

  forget(object: Located): void {
    this.tracked.delete(keyOf(object));
  }

  /** In the order of tracking. */
  get objects(): Located[] {
    return [...this.tracked.values()];
  }

  isTracked(object: ObjectRef): boolean {
    return this.tracked.has(keyOf(object));
  }

  /** Watches each collection that holds a tracked object, unless it is watched already. */
  async watch(): Promise<void> {
    const { client } = this.cluster;
    const since = await currentVersion(client, NAMESPACES);
    for (const collection of [
      ...this.collectionsOf(this.startsPods ? [SLICES] : []),
      ...this.objects,
      ...this.collectionsOf(DEPENDENTS),
    ]) {
      const path = collectionPath(collection.resource, collection.namespace);
      if (this.watches.has(path)) continue;
      const isSlice = collection.kind === SLICES.kind;
      const note = (live: LiveObject, deleted: boolean) => {
        const object = { ...collection, name: live.metadata.name, live };
        if (isSlice) this.sliceChanges.push({ slice: object, deleted });
        if (deleted && (!isSlice || this.isTracked(object))) this.deletions.push(object);
      };
      const watching = watchChanges(
        client,
        path,
        { since, depth: isSlice ? 'whole' : 'metadata' },
        note,
        this.stopWatching.signal,
      );
      // `finish` reports a failure.
      watching.catch(() => {});
      this.watches.set(path, watching);
    }
  }

  /** Ends the watches, and gives the deletions that they saw. */
  async finish(): Promise<Whole[]> {
    this.stopWatching.abort();
    await Promise.all(this.watches.values());
    return this.deletions.filter((seen) => this.isTracked(seen) || this.isFamily(seen));
  }

  /** With controllers, it first waits for their reaction. One that never ends is taken as it is after a while. */
  async settle(controllers: boolean, stop: AbortSignal): Promise<Moment> {
    const { client } = this.cluster;
    const deadline = Date.now() + SETTLE.limitMs;
    for (; ; await sleep(SETTLE.pollMs)) {
      stop.throwIfAborted();
      const snapshot = await this.snapshot();
      const serving = await this.list(this.startsPods ? [SLICES, CLAIMS] : []);
      const withServing = new Map([...snapshot, ...serving.map((object) => [keyOf(object), object] as const)]);
      const isCalm = !controllers || (isSettled(snapshot, this.family) && (!this.startsPods || isServing(withServing)));
      if (isCalm || Date.now() > deadline)
        return { snapshot, withServing, version: BigInt(await currentVersion(client, NAMESPACES)) };
    }
  }

  /** The tracked objects, in the order of tracking, and then what they own. */
  async snapshot(): Promise<ClusterSnapshot> {
    const { client } = this.cluster;
    const { objects } = this;
    const collections = groupBy(objects, ({ resource, namespace }) => collectionPath(resource, namespace));
    const found = await Promise.all(
      collections.map((members) =>
        readMany(client, members, 'whole').catch((error: unknown) => {
          // The chart has not yet installed the CRD, or has removed it.
          if (hasCode(error, 404)) return [];
          throw error;
        }),
      ),
    );
    const lives = new Map(found.flatMap((entries) => [...entries]));
    const snapshot: ClusterSnapshot = new Map();
    const add = (seen: Whole) => {
      snapshot.set(keyOf(seen), seen);
      this.family.add(seen.live.metadata.uid);
    };
    for (const object of objects) {
      const live = lives.get(object);
      if (live) add({ ...object, live });
    }
    for (const dependent of await this.list(DEPENDENTS)) if (this.isFamily(dependent)) add(dependent);
    return snapshot;
  }

  private async list(kinds: (typeof SLICES)[]): Promise<Whole[]> {
    const lists = this.collectionsOf(kinds).map(async (collection) => {
      const listed = await listObjects(this.cluster.client, collection.resource, {
        namespace: collection.namespace,
        depth: 'whole',
      });
      return listed.map((live) => ({ ...collection, name: live.metadata.name, live }));
    });
    return (await Promise.all(lists)).flat();
  }

  private isFamily({ live: { metadata } }: Whole): boolean {
    return [metadata, ...(metadata.ownerReferences ?? [])].some(({ uid }) => this.family.has(uid));
  }

  private collectionsOf(kinds: (typeof SLICES)[]): Located[] {
    const namespaces = podNamespaces(this.objects);
    return kinds.flatMap(({ apiVersion, kind, plural }) =>
      namespaces.map((namespace) => ({
        apiVersion,
        kind,
        namespace,
        name: '',
        resource: { apiVersion, plural, namespaced: true },
      })),
    );
  }
}
