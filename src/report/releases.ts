/** The report on every release of a namespace or a cluster, and its views. */

import * as v from 'valibot';
import type { ClusterRef } from '../objects/refs.js';
import { described } from '../objects/refs.js';
import { groupBy } from '../util/collections.js';
import { count, some } from '../util/text.js';
import type { MaybeBlock } from './blocks.js';
import { message, section, table } from './blocks.js';
import { countStates } from './build.js';
import type { Report } from './schema.js';
import { commonEntries } from './schema.js';
import type { Brevity, PageFormat } from './text.js';
import { counts, onCluster, warningLines } from './text.js';
import type { Views } from './views.js';

const RESULTS = ['ok', 'differs', 'failed', 'unreadable'] as const;

const checkedEntries = {
  revision: v.number(),
  status: described(v.string(), "Helm's status of that revision."),
  result: described(v.picklist(RESULTS), 'A release whose last revision is not deployed is `failed`.'),
};
export type CheckedRelease<R> = R & v.InferOutput<v.ObjectSchema<typeof checkedEntries, undefined>>;

/** `entries` are those of the report on one release. */
export function releasesSchema<E extends v.ObjectEntries>(entries: E) {
  return v.object({
    ...commonEntries(['releases', ...RESULTS]),
    namespace: described(v.nullable(v.string()), 'Null for the whole cluster.'),
    releases: v.array(v.object({ ...entries, ...checkedEntries })),
  });
}
export type ReleasesReport<R> = Omit<v.InferOutput<ReturnType<typeof releasesSchema>>, 'releases'> & {
  releases: CheckedRelease<R>[];
};

export function releasesReport<R>(
  cluster: ClusterRef | null,
  namespace: string | undefined,
  releases: CheckedRelease<R>[],
): ReleasesReport<R> {
  const results = countStates(
    RESULTS,
    releases.map(({ result }) => ({ state: result })),
  );
  const summary = { releases: releases.length, ...results };
  return { schemaVersion: 1, cluster, namespace: namespace ?? null, summary, releases };
}

export function anyDiffers({ summary }: ReleasesReport<unknown>): boolean {
  return summary.ok < summary.releases;
}

/** `details` shows what is wrong in one release. */
export function releasesViews<R extends Report>(
  details: (report: CheckedRelease<R>, format: Brevity | PageFormat) => MaybeBlock[],
): Views<ReleasesReport<R>> {
  const isOk = ({ result }: CheckedRelease<R>) => result === 'ok';
  const overview = (releases: CheckedRelease<R>[]) =>
    table(
      ['Result', 'Namespace', 'Release', 'Revision', 'Status'],
      releases
        .toSorted((a, b) => Number(isOk(a)) - Number(isOk(b)))
        .map(({ result, release, revision, status }) => [
          result,
          release.namespace,
          release.name,
          `${revision}`,
          status,
        ]),
      { hasStates: true, ofObjects: true },
    );
  const sections = ({ releases }: ReleasesReport<R>, format: Brevity | PageFormat) =>
    releases
      .filter((one) => !isOk(one))
      .map((one) =>
        section(`${one.release.namespace}/${one.release.name}`, [
          message(one.error),
          ...details(one, format),
          message(one.remedy),
        ]),
      );
  const title = ({ namespace, cluster }: ReleasesReport<R>) =>
    `Releases in ${namespace ? `namespace "${namespace}"` : 'all namespaces'}${onCluster(cluster)}`;
  return {
    text(report, brevity) {
      if (brevity === 'quiet' && !anyDiffers(report)) return [];
      const shown = report.releases.filter((one) => brevity !== 'quiet' || !isOk(one));
      return [title(report), overview(shown) || 'There is none.', ...sections(report, brevity)];
    },
    page(report, format) {
      const { releases, ok, unreadable } = report.summary;
      const all = count(releases, 'release');
      const word = unreadable === releases - ok ? 'Incomplete' : 'Failed';
      const text = anyDiffers(report) ? `${word}: ${releases - ok} of ${all}` : `Passed: ${all}`;
      return [
        { type: 'verdict', tone: anyDiffers(report) ? 'bad' : 'good', text, subject: title(report) },
        ...sections(report, format),
        section('Releases', [overview(report.releases)], { hasFilter: true }),
      ];
    },
    summary: (report) => counts(report),
    warnings: ({ releases }) => [
      ...warningLines(releases.flatMap(({ objects }) => objects)),
      ...groupBy(
        releases.flatMap(({ release, warnings = [] }) => warnings.map((text) => ({ release, text }))),
        ({ text }) => text,
      ).map((same) => `${some(same.map(({ release }) => `${release.namespace}/${release.name}`))}: ${same[0].text}`),
    ],
  };
}
