import {
  CRDS,
  keyOf,
  type LiveObject,
  type Located,
  namespaceRef,
  type PartialObject,
  qualifiedName,
  refOf,
} from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { markedRelease, OUR_RECORDS, RELEASE_NAMESPACE } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { Failure } from '../../util/errors.js';
import { asText } from '../../util/json.js';
import type { Revision } from './revision.js';

export type Driver = 'secret' | 'configmap';

export const DRIVERS = {
  secret: { apiVersion: 'v1', kind: 'Secret', resource: { apiVersion: 'v1', plural: 'secrets', namespaced: true } },
  configmap: {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    resource: { apiVersion: 'v1', plural: 'configmaps', namespaced: true },
  },
};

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
  /** Our own copy of the last revision "as found". It is no revision to Helm, so --history-max never removes it. */
  asFound?: Revision | undefined;
}

/** All that is stored under a release's name, also where Helm has no such release or has uninstalled it. */
export interface Records extends Pick<History, 'asFound'> {
  history: History | undefined;
  /** The journal of a replacement that has not ended. */
  journal: LiveObject | undefined;
}

export function historyOf(driver: Driver, revisions: [Revision, ...Revision[]]): History {
  const [latest] = revisions.sort((a, b) => b.number - a.number);
  const deployed = revisions.find(({ status }) => status === 'deployed');
  return { release: latest.release, driver, revisions, latest, deployed };
}

export function installed(history: History | undefined): History | undefined {
  return history?.latest.status === 'uninstalled' ? undefined : history;
}

export const asFoundName = ({ name }: Release) => `${OUR_RECORDS}.as-found.${name}`;
export const journalName = ({ name }: Release) => `${OUR_RECORDS}.journal.${name}`;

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
export function markedName({ release, revisions }: History): Release {
  const sound = revisions.find(({ isDamaged }) => !isDamaged);
  return { name: release.name, namespace: asText(sound?.body.namespace) ?? release.namespace };
}

/** What these revisions have in their manifests and hooks. An object that two of them have is listed twice. */
export function listedObjects(revisions: Revision[], { hooks = true } = {}): (ObjectRef & { hook: boolean })[] {
  return revisions.flatMap((revision) =>
    [...revision.objects, ...(hooks ? revision.hooks : [])]
      .filter(({ generated }) => !generated)
      .map((object) => ({ ...refOf({ ...object, namespace: revision.namespaceOf(object) }), hook: object.hook })),
  );
}

/** On each record of a restored copy that `repair` has mended: the namespace of the original. */
export const RESTORED_FROM = 'kubectl-adopt/restored-from';

/** The objects of a restored copy have the original's marks until Helm next writes them. This gives them as Helm will leave them. */
export function withMarksOfCopy<T extends ObjectRef & { live: PartialObject | undefined }>(
  object: T,
  history: History | undefined,
): T {
  if (!history || !object.live || object.namespace !== history.release.namespace) return object;
  const { name, namespace } = markedRelease(object.live.metadata);
  if (name !== history.release.name || !namespace || namespace === history.release.namespace) return object;
  const isCopy = history.revisions.some(
    ({ record }) => record.live.metadata.annotations?.[RESTORED_FROM] === namespace,
  );
  const metadata = {
    ...object.live.metadata,
    annotations: { ...object.live.metadata.annotations, [RELEASE_NAMESPACE]: history.release.namespace },
  };
  return isCopy ? { ...object, live: { ...object.live, metadata } } : object;
}

/** The Namespace and the CRD that the release's uninstall would delete, and this object with them. */
export function enclosuresIn(history: History | undefined, { namespace, resource }: Located): ObjectRef[] {
  const crd = {
    apiVersion: CRDS.apiVersion,
    kind: 'CustomResourceDefinition',
    namespace: '',
    name: qualifiedName(resource),
  };
  return [refOf(namespaceRef(namespace)), crd].filter((enclosure) => listingIn(history, enclosure) === 'deletable');
}

/** There is no release, or only what we stored of its objects: so the chart is still to be installed. */
export function isNoRelease(history: History | undefined): boolean {
  if (!history || history.latest.status === 'uninstalled') return true;
  return history.latest.isOnlyAsFound && (history.deployed ?? history.latest).isOnlyAsFound;
}

export function hasSucceeded({ status }: Revision): boolean {
  return status === 'deployed' || status === 'superseded';
}

/** The revision that an atomic upgrade goes back to. */
export function lastSuccessIn(history: History | undefined | null): number | undefined {
  return history?.revisions.find(hasSucceeded)?.number;
}

/** Helm is at work on the release, or was killed at it. It writes with no precondition, and would undo our edit. */
export function isBusy({ latest }: Pick<History, 'latest'>): boolean {
  return latest.status.startsWith('pending') || latest.status === 'uninstalling';
}

/** The revisions that have any of these objects, in their manifest or as a hook. */
export function revisionsListing(history: History, refs: ObjectRef[]): Revision[] {
  const isNamed = listingMatcher(refs);
  return history.revisions.filter((revision) =>
    [...revision.objects, ...revision.hooks].some((object) => isNamed(revision, object)),
  );
}

/** A chart may give a namespace to an object that has none, so such a ref matches in any. */
export function listingMatcher(refs: ObjectRef[]): (revision: Revision, object: Rendered) => boolean {
  const keys = new Set(refs.map(keyOf));
  return (revision, object) =>
    !object.generated &&
    ['', revision.namespaceOf(object)].some((namespace) => keys.has(keyOf({ ...object, namespace })));
}

/** HELM_DRIVER names storage that is not in the cluster. */
export class StorageUnsupported extends Failure {}
