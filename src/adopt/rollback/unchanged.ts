import type { TargetRelease } from '../../helm/cluster.js';
import { blankRevision, type FoundObject, withFound } from '../../helm/releases/as-found.js';
import { editedRevision } from '../../helm/releases/codec.js';
import { type History, hasSucceeded, listedObjects } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { readFormer, readMany } from '../../kube/read-many.js';
import { project } from '../../objects/compare/found.js';
import { merge } from '../../objects/compare/merge.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { mergeRules } from '../../objects/compare/prediction.js';
import type { Schema } from '../../objects/compare/schema.js';
import { refOf, someNames } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { type AdoptionRecord, recordIfReadable, unpackFields } from '../../ownership/record.js';
import { UsageError } from '../../util/errors.js';
import { dig, type JsonMap } from '../../util/json.js';
import { withoutUnlisted } from '../as-found/listing.js';
import { withoutManaged } from '../plan/exact-content.js';

/**
 * An adoption that changes no object stores nothing, since the revision that deployed them has them as they were. Undefined
 * when the last adoption is no such one, or is the `stored` one.
 */
export async function unchangedAdoption(
  { cluster, release }: TargetRelease,
  history: History,
  stored: Revision | undefined,
): Promise<Revision | undefined> {
  const storedAt = Date.parse(String(dig(stored?.body, 'info', 'last_deployed'))) || 0;
  const objects = await readFormer(cluster, listedObjects([history.latest], { hooks: false }).map(refOf), 'metadata');
  const later = objects.flatMap(({ live, resource, ...ref }) => {
    const record = live && recordIfReadable(ref, live.metadata);
    const isLater = record && !record.restored && Date.parse(record.at) > storedAt && !stored?.copiesOf(ref).length;
    return resource && isLater ? [{ ref: { ...ref, resource }, record }] : [];
  });
  const at = later
    .map(({ record }) => record.at)
    .sort()
    .at(-1);
  const adopted = later.filter(({ record }) => record.at === at);
  const first = history.revisions.findLast(
    (revision) => !revision.isDamaged && adopted.some(({ ref }) => revision.copiesOf(ref).length > 0),
  );
  if (!first) return undefined;
  const earlier = history.revisions.filter(({ number }) => number < first.number);
  if (!adopted.every(({ record }) => record.unchanged) || (earlier.length === 0 && first.number > 1))
    throw new UsageError(
      `no revision of ${describeRelease(release)} has ${someNames(adopted.map(({ ref }) => ref))} as they were before their adoption`,
      'They were adopted with --no-guard or with an earlier kubectl-adopt, or --history-max has removed that revision. Name a revision of `helm history`.',
    );
  const base = earlier.find(hasSucceeded) ?? blankRevision(history.release, history.driver, 0, at ?? '');
  const live = await readMany(
    cluster.client,
    adopted.map(({ ref }) => ref),
    'whole',
  );
  const found = await Promise.all(
    adopted.map(async ({ ref, record }): Promise<FoundObject[]> => {
      const [listed, now] = [first.copiesOf(ref).at(-1)?.content(), live.get(ref)];
      if (!listed || !now) return [];
      const whole = wholeByRecord(ref, { listed, live: now, record }, await cluster.openApi.schemaOf(ref));
      return [
        {
          ...refOf(ref),
          asFound: 'adopted',
          keep: true,
          listed,
          details: { version: 1, uid: now.metadata.uid, whole },
        },
      ];
    }),
  );
  return editedRevision(base, { manifest: withFound(base, found.flat()), serverSide: first.serverSide || undefined });
}

/** The record tells which fields the former applier had set beside the chart's. It has no values, so these keep today's. */
function wholeByRecord(
  ref: ObjectRef,
  { listed, live, record }: { listed: JsonMap; live: JsonMap; record: AdoptionRecord },
  schema: Schema,
): JsonMap | undefined {
  const entries = unpackFields(record) ?? [];
  if (entries.length === 0) return undefined;
  const [chart, before] = [contentOf(ref, listed), contentOf(ref, live)];
  const rules = mergeRules({ ref, method: 'client', schema });
  const others = project(before, {
    // Without the chart, each container would pass for a live-only item, and its own fields be left out.
    manifests: [chart],
    before,
    after: withoutManaged(before, chart, entries, schema),
    ...rules,
  });
  const whole = merge(
    project(before, { manifests: [chart, others], before, after: before, ...rules }),
    chart,
    undefined,
    rules,
  );
  return withoutUnlisted(ref, whole, chart);
}
