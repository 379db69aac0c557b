/** Makes the files of one chart, or of a chart for each app and their helmfile. */

import { posix } from 'node:path';
import { hidingLines } from '../../helm/helm-diff.js';
import { wordingFor } from '../../helm/wording.js';
import { readFormer } from '../../kube/read-many.js';
import { referencesOf } from '../../objects/apps/references.js';
import { keyOf, nameOf } from '../../objects/kubernetes.js';
import { isReleaseName, markedRelease } from '../../objects/marks.js';
import { isAutoscaler } from '../../objects/workloads/workloads.js';
import { mapLimited } from '../../system/async.js';
import { groupBy, unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import type { Finding } from '../../util/findings.js';
import { warning } from '../../util/findings.js';
import { count } from '../../util/text.js';
import type { Described } from './describe.js';
import { describe, lackedBy, lookUp } from './describe.js';
import type { FileToWrite } from './folder.js';
import type { ExportRequest } from './options.js';
import type { Chart } from './plan/chart.js';
import { buildChart } from './plan/chart.js';
import type { SplitRelease } from './plan/helmfile.js';
import { HELMFILE, helmfileOf, idOf, needsOf } from './plan/helmfile.js';
import type { ChartFile } from './plan/items.js';
import { releaseNameFor } from './plan/names.js';
import { planReleases } from './plan/split.js';
import { chartReadme, helmfileReadme } from './readme.js';
import type { ExportOutcome } from './report.js';
import { contextOf } from './sites.js';
import type { ExportSource } from './source.js';
import { chartAdditions, helmfileAdditions, readExisting } from './update/additions.js';
import type { EarlierChart, EarlierExport, Site } from './update/earlier.js';
import { copyAmong } from './update/earlier.js';

interface Job {
  request: ExportRequest;
  /** One for each site. */
  sources: ExportSource[];
  sites: Site[];
  environments: Site[] | undefined;
  /** Under --update, the folder and its charts. */
  earlier: EarlierExport | undefined;
  charts: EarlierChart[];
}

type Placed = Described & { environment: number };
type Written = Pick<ExportOutcome, 'objects' | 'leftOut' | 'references' | 'release' | 'releases'> & {
  files: FileToWrite[];
};

/** The objects of each selection, and what they refer to. */
async function describeChosen({ sources, environments, earlier, charts }: Job) {
  const read = await Promise.all(
    sources.map(async ({ cluster, selections, unreadable }, environment) => {
      const chosen = selections.map((selection) => selection.chosen);
      cluster.context.progress(`Reading ${count(chosen.flat().length, 'object')}`);
      const described = await describe(cluster, chosen, unreadable);
      const lacking = lackedBy(described.flat()).filter(
        (ref) => !charts.some(({ renders }) => copyAmong(renders[environment], ref)),
      );
      return {
        described: described.map((objects) => objects.map((object): Placed => ({ ...object, environment }))),
        references: await lookUp(cluster, lacking),
      };
    }),
  );
  const empty = environments?.find((_, index) => read[index]?.described.flat().length === 0);
  if (empty && !earlier && read.some(({ described }) => described.flat().length > 0))
    throw new UsageError(
      `nothing to export in the environment "${empty.name}", so no chart was written`,
      `Check its namespace and context. To see what is there: ${wordingFor(empty.cluster).ours('scan', '--apps', '-n', empty.namespace)}`,
    );
  return {
    described: read.map(({ described }) => described),
    gaps: {
      // Environments in one cluster see the same cluster-scoped objects.
      leftOut: groupBy(
        sources.flatMap(({ cluster, selections }) =>
          selections.flatMap(({ leftOut }) =>
            leftOut.map((one) => ({ one, key: cluster.ref.server + keyOf(one.ownership.object) })),
          ),
        ),
        ({ key }) => key,
      ).map(([{ one }]) => one),
      references: read.flatMap(({ references }) => references),
      unreadable: sources.flatMap(({ unreadable }) => unreadable),
      isSurveyed: sources.every(({ isSurveyed }) => isSurveyed),
    },
  };
}

/** A new chart, or the additions to one that is there. `readme` is for a new one. */
async function chartFiles(
  { request, sites, earlier, charts }: Job,
  { name, namespace, folder, environments }: Pick<SplitRelease, 'name' | 'namespace' | 'folder' | 'environments'>,
  members: Placed[],
  readme: (chart: Chart<Placed>) => ChartFile,
): Promise<Pick<Written, 'files' | 'objects'> & { passwordLines: string[] }> {
  const [{ cluster }] = sites as [Site];
  const own = sites.filter((site) => environments?.includes(site.name) ?? true);
  const old = charts.find((chart) => chart.folder === folder);
  const chart = buildChart(
    members.map((object) => ({ ...object, environment: own.indexOf(sites[object.environment] as Site) })),
    {
      name: old?.name ?? name,
      namespace,
      environments: environments && own,
      includeSecrets: request.includeSecrets ?? false,
      secrecy: cluster.context.secrecy,
      existing: earlier && old && (await readExisting(earlier, old, sites)),
    },
  );
  const inFolder = (file: ChartFile) => ({ ...file, path: posix.join(folder, file.path) });
  const objects = members.map((object, index) => ({
    ...object,
    file: posix.join(folder, chart.objects[index]?.file ?? ''),
  }));
  const { passwordLines } = chart;
  if (!earlier || !old) return { objects, passwordLines, files: [...chart.files, readme(chart)].map(inFolder) };
  const files = chartAdditions(earlier, chart.files.map(inFolder));
  for (const found of members.flatMap((one) => fixedReplicas(one, charts))) cluster.context.warn(found);
  await earlier.tryOut(old, files, members, sites);
  return { objects, passwordLines, files };
}

/** A new autoscaler would lose against a template that is there, and that may not be edited. */
function fixedReplicas(object: Placed, charts: EarlierChart[]): Finding[] {
  const targets = isAutoscaler(object) ? referencesOf(object, object.manifest) : [];
  return charts.flatMap(({ folder, renders }) =>
    targets.flatMap((target) => {
      const copy = copyAmong(renders[object.environment], target);
      const file = posix.join(folder, copy?.file ?? '');
      const text = `${nameOf(object)} scales ${nameOf(target)}, and each deploy would reset that. Take \`replicas\` out of ${file}`;
      return copy?.setsReplicas ? warning('not-exported', text) : [];
    }),
  );
}

export async function oneChart(job: Job, name: string): Promise<Written> {
  const { sources, environments, earlier } = job;
  const [{ cluster }] = sources as [ExportSource];
  const { described, gaps } = await describeChosen(job);
  const members = described.flat(2);
  const taken = sources.flatMap(({ cluster, releases }) =>
    releases.filter(({ namespace }) => namespace === cluster.namespace),
  );
  const release = (earlier && (await releaseOf(job))) ?? releaseNameFor(name, new Set(taken.map((one) => one.name)));
  const place = { name, namespace: cluster.namespace, folder: '', environments: environments?.map((one) => one.name) };
  const readme = (chart: Chart<Placed>) =>
    chartReadme({
      ...gaps,
      ...chart,
      name,
      release,
      namespace: cluster.namespace,
      environments: environments?.map((one) => ({ ...one, context: one.cluster.options.context })),
    });
  const written = members.length > 0 ? await chartFiles(job, place, members, readme) : { objects: [], files: [] };
  return { ...gaps, ...written, release };
}

/** The release under which the chart is installed, as the marks of its objects tell. */
async function releaseOf({ charts: [chart], sites: [site] }: Job): Promise<string | undefined> {
  const read = site ? await readFormer(site.cluster, chart?.renders[0] ?? [], 'metadata') : [];
  return read.map(({ live }) => live && markedRelease(live.metadata).name).find(isReleaseName);
}

export async function splitCharts(job: Job): Promise<Written> {
  const { request, sources, environments, earlier } = job;
  const [{ cluster }] = sources as [ExportSource];
  const { described, gaps } = await describeChosen(job);
  const parts = sources.flatMap(({ selections }, environment) =>
    selections.flatMap(({ group, release }, index) =>
      group ? { ...group, release, environment, objects: described[environment]?.[index] ?? [] } : [],
    ),
  );
  const old = job.charts.flatMap(({ release }) => release ?? []);
  const planned = planReleases(parts, {
    environments,
    namespace: request.allNamespaces ? undefined : cluster.namespace,
    taken: [
      ...sources.flatMap(({ releases }) => releases),
      ...(earlier?.entries() ?? []).map(({ name, namespace }) => ({
        name: String(name),
        namespace: String(namespace),
      })),
    ],
    folders: (earlier?.filesIn('.') ?? []).filter((path) => path.endsWith('/Chart.yaml')).map(posix.dirname),
  });

  cluster.context.progress('Writing the charts');
  const held = new Set([...described.flat(2), ...gaps.references].map(keyOf));
  const charts = await mapLimited(planned, 1, ({ release, objects }) =>
    chartFiles(job, release, objects, (chart) =>
      chartReadme({
        ...release,
        ...chart,
        release: release.name,
        environments: undefined,
        leftOut: [],
        references: lackedBy(objects).filter((reference) => held.has(keyOf(reference))),
        unreadable: [],
        isSurveyed: false,
        inHelmfile: true,
      }),
    ),
  );
  const added = planned.map(({ release }) => release).filter((release) => !old.includes(release));
  const hiding = unique(charts.flatMap(({ passwordLines }) => passwordLines)).map(hidingLines);
  const all = [...old, ...added];
  const contexts = environments?.map((site) => ({ ...site, context: contextOf(site.cluster) }));
  const top = earlier
    ? helmfileAdditions(earlier, { added, all, hiding }, environments)
    : [
        { path: HELMFILE, text: helmfileOf(all, { ...cluster.ref, context: contextOf(cluster) }, contexts, hiding) },
        helmfileReadme(gaps, environments),
      ];
  return {
    ...gaps,
    objects: charts.flatMap(({ objects }) => objects),
    releases: planned.map(({ release, objects }) => ({
      ...release,
      size: objects.length,
      needs: needsOf(release, all).map(idOf),
    })),
    files: [...top, ...charts.flatMap(({ files }) => files)],
  };
}
