import { basename, resolve } from 'node:path';
import { type Cluster, connect } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { isCustomResource, keyOf } from '../../objects/kubernetes.js';
import { requireTypeName } from '../../objects/type-name.js';
import type { Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import { asText } from '../../util/json.js';
import { count } from '../../util/text.js';
import { describe, lackedBy, lookUp } from './describe.js';
import { checkEmptyFolder, writeNewFolder } from './new-folder.js';
import { checkCombination, type ExportRequest, exportOptions, parseEnvironment } from './options.js';
import { buildChart } from './plan/chart.js';
import { helmfileOf, type SplitRelease } from './plan/helmfile.js';
import type { ChartFile } from './plan/items.js';
import { chartNameFor, releaseNameFor } from './plan/names.js';
import { checkSkips, noSuchApp } from './plan/selection.js';
import { chartReadme, helmfileReadme } from './readme.js';
import { type ExportOutcome, exportResult } from './report.js';
import type { ExportReport } from './schema.js';
import { type ExportSource, readSource } from './source.js';
import { EXPORT_VIEWS } from './text.js';

type Written = Pick<ExportOutcome, 'objects' | 'leftOut' | 'references' | 'release' | 'releases'> & {
  files: ChartFile[];
};

export const exportTask: Task<typeof exportOptions, ExportReport> = {
  options: exportOptions,
  run: async (cluster, options) => exportResult(await exportCharts(cluster, options), wordingFor(cluster)),
  emptyReport: ({ cluster, release, dryRun, options }) => ({
    schemaVersion: 1,
    cluster,
    namespace: release.namespace,
    chart: { name: '', path: asText(options.to) ?? '' },
    dryRun,
    summary: { exported: 0, leftOut: 0, references: 0, unreadable: 0 },
    objects: [],
    leftOut: [],
    references: [],
    unreadable: [],
  }),
  views: EXPORT_VIEWS,
};

async function exportCharts(cluster: Cluster, request: ExportRequest): Promise<ExportOutcome> {
  const { to: path, app, dryRun = false } = request;
  checkCombination(request);
  checkEmptyFolder(path);
  const named = (request.environments ?? []).map(parseEnvironment).map(({ name, namespace, context }) => ({
    name,
    namespace,
    cluster: connect({ ...cluster.options, namespace, ...(context && { context }) }, cluster.context),
  }));
  const environments = named.length > 0 ? named : undefined;
  const sources = await Promise.all((environments ?? [{ cluster }]).map((one) => readSource(one.cluster, request)));
  const [first] = sources as [ExportSource];
  const namespace = request.allNamespaces ? '' : first.cluster.namespace;
  if (app !== undefined && sources.every(({ lacksApp }) => lacksApp))
    throw noSuchApp(
      app,
      first.groups,
      `namespace "${namespace}"`,
      wordingFor(first.cluster).ours('scan', '--apps', '-n', namespace),
    );
  checkSkips(
    (request.skip ?? []).map((text) => requireTypeName(text)),
    sources.flatMap(({ considered }) => considered),
  );

  const name = chartNameFor(basename(resolve(path))) || chartNameFor(first.cluster.namespace);
  const { files, ...written } = request.split
    ? await splitCharts(first, request)
    : await oneChart(sources, name, environments, request);
  cluster.context.interrupt.stopping.throwIfAborted();
  const writes = !dryRun && written.objects.length > 0;
  if (writes) writeNewFolder(path, files);
  return {
    ...written,
    cluster: first.cluster.ref,
    namespace,
    chart: { name, path },
    dryRun,
    environments,
    unreadable: sources.flatMap(({ unreadable }) => unreadable),
    secretFiles: writes ? files.filter(({ confidential }) => confidential).map((file) => file.path) : [],
  };
}

async function describeChosen({ cluster, selections, unreadable }: ExportSource) {
  const charts = selections.map(({ chosen }) => chosen);
  cluster.context.progress(`Reading ${count(charts.flat().length, 'object')}`);
  const described = await describe(cluster, charts, unreadable);
  return { described, references: await lookUp(cluster, lackedBy(described.flat())) };
}

async function oneChart(
  sources: ExportSource[],
  name: string,
  environments: ExportOutcome['environments'],
  request: ExportRequest,
): Promise<Written> {
  const [first] = sources as [ExportSource];
  const read = await Promise.all(sources.map(describeChosen));
  const empty = environments?.find((_, index) => read[index]?.described.flat().length === 0);
  if (empty && read.some(({ described }) => described.flat().length > 0))
    throw new UsageError(
      `nothing to export in the environment "${empty.name}", so no chart was written`,
      `Check its namespace and context. To see what is there: ${wordingFor(empty.cluster).ours('scan', '--apps', '-n', empty.namespace)}`,
    );
  const { files, objects, hasPasswords } = buildChart(
    read.flatMap(({ described }, environment) => described.flat().map((object) => ({ ...object, environment }))),
    {
      name,
      namespace: first.cluster.namespace,
      environments,
      includeSecrets: request.includeSecrets ?? false,
      secrecy: first.cluster.context.secrecy,
    },
  );
  const taken = sources.flatMap(({ cluster, releases }) =>
    releases.filter(({ namespace }) => namespace === cluster.namespace),
  );
  const written = {
    objects,
    leftOut: sources.flatMap(({ selections }) => selections.flatMap(({ leftOut }) => leftOut)),
    references: read.flatMap(({ references }) => references),
    release: releaseNameFor(name, new Set(taken.map((release) => release.name))),
  };
  const unreadable = sources.flatMap((source) => source.unreadable);
  const readme = chartReadme({
    ...written,
    name,
    unreadable,
    hasPasswords,
    environments: environments?.map((one) => ({ ...one, context: one.cluster.options.context })),
    namespace: first.cluster.namespace,
  });
  return { ...written, files: [...files, readme] };
}

async function splitCharts(
  source: ExportSource,
  { includeSecrets = false, allNamespaces }: ExportRequest,
): Promise<Written> {
  const { cluster, selections, unreadable } = source;
  const { secrecy } = cluster.context;
  const { described, references } = await describeChosen(source);
  const held = new Set([...described.flat(), ...references].map(keyOf));
  const taken = new Map<string, Set<string>>();
  const namesIn = (namespace: string) =>
    taken.get(namespace) ?? (taken.set(namespace, new Set()).get(namespace) as Set<string>);
  for (const { namespace, name } of source.releases) namesIn(namespace).add(name);

  // Helm cannot install a Namespace through a release that is stored in it, and `default` is in no chart.
  const home = allNamespaces ? 'default' : cluster.namespace;
  cluster.context.progress('Writing the charts');
  const charts = selections.flatMap(({ group, leftOut }, index) => {
    const members = described[index] ?? [];
    if (!group || members.length === 0) return [];
    const namespace = group.namespace || home;
    const name = releaseNameFor(group.name, namesIn(namespace));
    namesIn(namespace).add(name);
    const folder = allNamespaces
      ? group.namespace
        ? `namespaces/${namespace}/${name}`
        : `cluster/${name}`
      : `charts/${name}`;
    const release: SplitRelease = {
      type: group.type,
      name,
      namespace,
      folder,
      isClusterWide: !group.namespace,
      hasCustomResources: members.some(isCustomResource),
    };
    const { files, objects, hasPasswords } = buildChart(members, { name, namespace, includeSecrets, secrecy });
    const lacking = lackedBy(members).filter((reference) => held.has(keyOf(reference)));
    const readme = chartReadme({
      name,
      release: name,
      namespace,
      objects,
      leftOut,
      references: lacking,
      unreadable: [],
      hasPasswords,
      inHelmfile: true,
    });
    return {
      release,
      files: [...files, readme].map((file) => ({ ...file, path: `${folder}/${file.path}` })),
      objects: objects.map((object) => ({ ...object, file: `${folder}/${object.file}` })),
    };
  });
  const releases = charts.map(({ release, objects }) => ({ ...release, size: objects.length }));
  const leftOut = selections.flatMap((selection) => selection.leftOut);
  return {
    objects: charts.flatMap(({ objects }) => objects),
    leftOut,
    references,
    releases,
    files: [
      {
        path: 'helmfile.yaml',
        text: helmfileOf(releases, cluster.options.server ? { ...cluster.ref, context: null } : cluster.ref),
      },
      helmfileReadme({ leftOut, references, unreadable }),
      ...charts.flatMap(({ files }) => files),
    ],
  };
}
