import { asText } from '../model/json.js';
import { refOf } from '../model/kubernetes.js';
import type { ObjectRef, Release } from '../model/refs.js';
import type { Revision } from './revision.js';

export type Driver = 'secret' | 'configmap';

/** All that Helm has stored of a release. */
export interface History {
  release: Release;
  driver: Driver;
  /** Newest first. */
  revisions: Revision[];
  /** What `helm uninstall` deletes, whatever its status. */
  latest: Revision;
  /** The newest revision that succeeded. */
  deployed: Revision | undefined;
}

export function historyOf(driver: Driver, revisions: [Revision, ...Revision[]]): History {
  const [latest] = revisions.sort((a, b) => b.number - a.number);
  const deployed = revisions.find(({ status }) => status === 'deployed');
  return { release: latest.release, driver, revisions, latest, deployed };
}

/** What `helm upgrade` starts from. */
export function currentRevision(history: History | undefined): Revision | undefined {
  return history?.deployed ?? history?.latest;
}

/** How a release's stored manifest lists an object: not at all, with `keep`, or so that uninstall deletes it. */
export type Listing = 'unlisted' | 'kept' | 'deletable';

export function listingIn(history: History | undefined, ref: ObjectRef): Listing {
  if (history?.latest.status === 'uninstalled') return 'unlisted';
  const copies = [history?.latest, history?.deployed].flatMap((revision) => revision?.copiesOf(ref) ?? []);
  if (copies.length === 0) return 'unlisted';
  return copies.every(({ keep }) => keep) ? 'kept' : 'deletable';
}

/** The release as its objects' marks name it. Flux keeps a history in another namespace than the release's own. */
export function markedName({ release, latest }: History): Release {
  return { name: release.name, namespace: asText(latest.body.namespace) ?? release.namespace };
}

/** What these revisions have in their manifests and hooks. An object that two of them have is listed twice. */
export function listedObjects(revisions: Revision[], { hooks = true } = {}): (ObjectRef & { hook: boolean })[] {
  return revisions.flatMap((revision) =>
    [...revision.objects, ...(hooks ? revision.hooks : [])]
      .filter(({ generated }) => !generated)
      .map((object) => ({ ...refOf({ ...object, namespace: revision.namespaceOf(object) }), hook: object.hook })),
  );
}
