import type { Cluster } from '../helm/cluster.js';
import { enclosuresIn, type History, revisionsListing } from '../helm/releases/history.js';
import { unlessForbidden } from '../kube/api-error.js';
import type { PartialObject, Resource } from '../objects/kubernetes.js';
import { FLUX_RELEASE_NAMESPACE, isSameRelease } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { memoized } from '../system/async.js';
import { unique } from '../util/collections.js';
import { formerRelease, recordIfReadable } from './record.js';

/** A release whose stored revisions still have an object, or have its Namespace or CRD as the `enclosure`. */
export interface ListingRelease {
  release: Release;
  asHook?: boolean;
  enclosure?: ObjectRef;
}

/** What Helm has stored of the other releases that a run meets. Each is read once. */
export class FormerReleases {
  constructor(private readonly cluster: Cluster) {}

  private readonly read = memoized((key) =>
    this.cluster.storage.read(JSON.parse(key), { foreign: true, uninstalled: true }),
  );

  async historyOf(release: Release, objects: { live: PartialObject | undefined }[]): Promise<History | undefined> {
    const { name, namespace } = release;
    for (const home of homesOf(release, objects)) {
      const history = await this.read(JSON.stringify({ name, namespace: home }));
      if (history && (home === namespace || history.latest.body.namespace === namespace)) return history;
    }
    return undefined;
  }

  /** The release that `owner` took the object from, if it can still delete the object and we may read its history. */
  async stillListing(
    object: ObjectRef & { resource?: Resource | undefined; live: PartialObject },
    owner: Release,
  ): Promise<ListingRelease[]> {
    const record = recordIfReadable(object, object.live.metadata);
    const release = record && formerRelease(record);
    if (!release || isSameRelease(release, owner)) return [];
    const history = await this.historyOf(release, [object]).catch(unlessForbidden);
    const enclosures = object.resource ? enclosuresIn(history, { ...object, resource: object.resource }) : [];
    return [
      ...(history && revisionsListing(history, [object]).length > 0 ? [{ release }] : []),
      ...enclosures.map((enclosure) => ({ release, enclosure })),
    ];
  }

  /** The installed releases of a namespace, or with '' of the cluster. Undefined when we may not read them. */
  readonly installedIn = memoized(async (namespace) => {
    const { storage } = this.cluster;
    const [first, second] = await Promise.all(
      storage.drivers.map((driver) => storage.list(driver, namespace || undefined).catch(unlessForbidden)),
    );
    return first?.concat(second ?? []).filter(({ latest }) => latest.status !== 'uninstalled');
  });
}

/** Flux keeps a release's history beside its HelmRelease, whose namespace the release's `objects` have in a label. */
export function homesOf({ namespace }: Release, objects: { live: PartialObject | undefined }[]): string[] {
  return unique([
    namespace,
    ...objects.map(({ live }) => live?.metadata.labels?.[FLUX_RELEASE_NAMESPACE] ?? namespace),
  ]);
}
