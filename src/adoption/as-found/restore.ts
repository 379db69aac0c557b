/** Fits a revision "as found" to today's objects, since later revisions may have set other fields than the first did. */

import type { TargetRelease } from '../../cluster/cluster.js';
import { readFormer } from '../../cluster/observe.js';
import { project } from '../../compare/found.js';
import { creatable } from '../../compare/immutable.js';
import { contentOf } from '../../compare/normalise.js';
import type { Method } from '../../compare/prediction.js';
import { mergeRules } from '../../compare/prediction.js';
import { runsOnce } from '../../compare/workloads.js';
import type { Rendered } from '../../manifests/objects.js';
import { readObjects } from '../../manifests/objects.js';
import type { JsonMap } from '../../model/json.js';
import { asMap, dig, overlay } from '../../model/json.js';
import { isClaim, refOf } from '../../model/kubernetes.js';
import type { ObjectRef } from '../../model/refs.js';
import type { FoundObject } from '../../releases/as-found.js';
import { foundDetails, foundDocument } from '../../releases/as-found.js';
import type { History } from '../../releases/history.js';
import type { Revision } from '../../releases/revision.js';
import { asListed, withUnlisted } from './listing.js';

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
    const whole = withGrownSize(ref, withUnlisted(ref, details.whole ?? {}, before), before);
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
        ? creatable(ref, whole)
        : project(whole, { manifests, before, after: before, withRest, ...rules });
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

/** No claim can shrink. */
function withGrownSize(ref: ObjectRef, found: JsonMap, live: JsonMap | undefined): JsonMap {
  const storage = isClaim(ref) && dig(live, 'spec', 'resources', 'requests', 'storage');
  return storage ? overlay(found, { spec: { resources: { requests: { storage } } } }) : found;
}
