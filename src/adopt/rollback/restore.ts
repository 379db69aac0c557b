/** Fits a revision "as found" to today's objects, since later revisions may have set other fields than the first did. */

import type { Cluster, TargetRelease } from '../../helm/cluster.js';
import { removedApis } from '../../helm/history-trouble.js';
import { type FoundObject, foundDetails, foundDocument } from '../../helm/releases/as-found.js';
import { editedRevision } from '../../helm/releases/codec.js';
import type { History } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { readFormer } from '../../kube/read-many.js';
import { differences } from '../../objects/compare/compare.js';
import { quantity } from '../../objects/compare/equal.js';
import { project } from '../../objects/compare/found.js';
import { creatable } from '../../objects/compare/immutable.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { type Method, mergeRules } from '../../objects/compare/prediction.js';
import { isClaim, isCrd, type LiveMetadata, refOf } from '../../objects/kubernetes.js';
import { definitionOf } from '../../objects/manifests/crds.js';
import { omitObjects } from '../../objects/manifests/edit.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { RECREATED } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { crdSpec, crdStatus } from '../../objects/typed.js';
import { storageRequestOf } from '../../objects/workloads/volumes.js';
import { runsOnce } from '../../objects/workloads/workloads.js';
import { notice } from '../../util/findings.js';
import { asMap, type JsonMap, overlay } from '../../util/json.js';
import { some } from '../../util/text.js';
import { asListed, withUnlisted } from '../as-found/listing.js';
import { uidsAfter } from '../replace/swap.js';
import type { KeptValues } from './kept-values.js';

export interface Restored {
  /** The object as the rollback leaves it, for the checks. */
  whole: Rendered;
  /** What Helm is given: no more than it must write, since its next upgrade removes whatever this lists and the chart lacks. */
  found: FoundObject;
}

/** By the revision's own document, for each object that it holds whole. */
export async function restoredObjects(
  { cluster, release }: TargetRelease,
  history: History,
  revision: Revision,
  method: Method,
): Promise<Map<Rendered, Restored>> {
  const copies = revision.found.filter((copy) => foundDetails(copy).whole);
  const refs = copies.map((copy) => refOf({ ...copy, namespace: revision.namespaceOf(copy) }));
  const since = history.revisions.filter(
    (one) => !one.isDamaged && (one.number > revision.number || one === history.latest),
  );
  const entries = (await readFormer(cluster, refs, 'whole')).map(async ({ live, resource, ...object }, index) => {
    const copy = copies[index];
    if (!copy?.asFound || !resource) return [];
    const ref = { ...object, resource };
    const details = foundDetails(copy);
    const before = live && contentOf(ref, live);
    const whole = withIrreversible(ref, withUnlisted(ref, details.whole ?? {}, before), live);
    const stored = copy.content();
    const manifests = [stored, ...since.flatMap((one) => one.copiesOf(ref).map((later) => later.content()))].map(
      (manifest) => contentOf(ref, manifest),
    );
    const rules = mergeRules({ ref, method, schema: await cluster.openApi.schemaOf(ref) });
    // Helm creates what is missing, and a Job that has been replaced, from its document alone.
    const isCreated = !before || (runsOnce(ref) && live.metadata.uid !== details.uid);
    const other = history.latest.copiesOf(ref).at(-1)?.content() ?? stored;
    const listing = {
      ref,
      release,
      other: overlay(other, { metadata: asMap(stored.metadata) }),
      marks: asMap(stored.metadata),
    };
    const foundWith = (withRest: boolean): FoundObject => {
      const content = isCreated
        ? overlay(creatable(ref, whole), runsOnce(ref) ? successorMark(details.uid, live?.metadata) : {})
        : project(whole, { manifests, before, after: before, withRest, restoresOrder: true, ...rules });
      return {
        ...refOf(ref),
        asFound: copy.asFound ?? 'adopted',
        keep: copy.keep,
        listed: asListed(content, listing),
        details,
      };
    };
    const rendered = readObjects(
      { file: 'the revision "as found"', text: foundDocument(foundWith(true)) },
      { trusted: true },
    );
    return rendered.map((one) => [copy, { whole: one, found: foundWith(false) }] as const);
  });
  return new Map((await Promise.all(entries)).flat());
}

/** The run that replaced a Job asked for its new uid, and `verify` must still know that. */
function successorMark(uid: string, live: LiveMetadata | undefined): JsonMap {
  return { metadata: { annotations: { [RECREATED]: live ? uidsAfter(live) : uid } } };
}

/** By the revision's own document: those objects that cannot go back whole, as far as they can. */
export async function irreversibleObjects(
  { cluster }: TargetRelease,
  revision: Revision,
): Promise<Map<Rendered, KeptValues>> {
  const copies = revision.objects.filter(
    (copy) => !copy.asFound && (isCrd(copy) || copy.kind === 'PersistentVolumeClaim'),
  );
  const found = await readFormer(
    cluster,
    copies.map((copy) => refOf({ ...copy, namespace: revision.namespaceOf(copy) })),
    'whole',
  );
  const entries = found.flatMap(({ live, ...ref }, index): [Rendered, KeptValues][] => {
    const apply = (document: JsonMap) => withIrreversible(ref, document, live);
    const copy = copies[index];
    const places = copy ? differences(copy.content(), apply(copy.content())).map(({ path }) => formatPath(path)) : [];
    return copy && places.length > 0 ? [[copy, { places, apply, why: 'which cannot go back' }]] : [];
  });
  return new Map(entries);
}

/** No claim can shrink, and no CRD can lose a version in which objects may be stored. */
function withIrreversible(ref: ObjectRef, found: JsonMap, live: JsonMap | undefined): JsonMap {
  const storage = isClaim(ref) && storageRequestOf(live);
  if (quantity(storage) > quantity(storageRequestOf(found)))
    return overlay(found, { spec: { resources: { requests: { storage } } } });
  if (!isCrd(ref)) return found;
  const { versions = [] } = crdSpec(found);
  const added = (crdSpec(live).versions ?? []).filter(
    ({ name = '' }) => crdStatus(live).storedVersions?.includes(name) && !versions.some((old) => old.name === name),
  );
  return overlay(found, {
    spec: { versions: [...versions, ...added.map((version) => ({ ...version, storage: false }))] },
  });
}

/** Helm reads no manifest with a kind that is gone, and such an object went with its CRD. */
export async function withoutUnserved({ discovery, context }: Cluster, revision: Revision): Promise<Revision> {
  const isGone = async ({ apiVersion, kind }: Rendered) =>
    !(await discovery.findInAnyVersion(apiVersion, kind)) && !definitionOf(revision.objects, apiVersion, kind);
  const others = await removedApis({ discovery }, revision.found);
  const kinds = (await Promise.all(others.map(async (type) => ((await isGone(type)) ? [type.kind] : [])))).flat();
  if (kinds.length === 0) return revision;
  context.warn(
    notice('not-applied', `the cluster no longer serves ${some(kinds)}, so those objects are not restored`, { kinds }),
  );
  const gone = revision.found.filter(({ kind }) => kinds.includes(kind));
  return editedRevision(revision, { manifest: omitObjects(revision.manifest, revision.objects, gone) });
}
