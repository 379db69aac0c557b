import { basename, resolve } from 'node:path';
import type { Cluster } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { requireTypeName } from '../../objects/type-name.js';
import { asJson } from '../../report/documents.js';
import type { Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import { asText } from '../../util/json.js';
import { oneChart, splitCharts } from './charts.js';
import { checkEmptyFolder, writeFiles } from './folder.js';
import { checkCombination, type ExportRequest, exportOptions } from './options.js';
import { chartNameFor } from './plan/names.js';
import { checkSkips, noSuchApp } from './plan/selection.js';
import { type ExportOutcome, exportResult } from './report.js';
import type { ExportReport } from './schema.js';
import { checkPlace, contextOf, sitesOf, withoutShared } from './sites.js';
import { type ExportSource, readSource } from './source.js';
import { EXPORT_VIEWS } from './text.js';
import type { Site } from './update/earlier.js';
import { EarlierExport } from './update/earlier.js';
import { withoutKnown } from './update/new-objects.js';
import type { ExportRecord } from './update/record.js';
import { continued, exportedId, RECORD_FILE } from './update/record.js';

export const exportTask: Task<typeof exportOptions, ExportReport> = {
  options: exportOptions,
  run: async (cluster, options) => exportResult(await exportCharts(cluster, options)),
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

async function exportCharts(given: Cluster, asked: ExportRequest): Promise<ExportOutcome> {
  const { to: path, dryRun = false } = asked;
  const earlier = asked.update ? new EarlierExport(path) : undefined;
  const request = earlier?.record ? continued(asked, earlier.record) : asked;
  checkCombination(request);
  if (earlier && earlier.isSplit !== Boolean(request.split))
    throw new UsageError(
      `${path} holds ${earlier.isSplit ? 'a helmfile' : 'one chart'}`,
      `${earlier.isSplit ? 'Add' : 'Leave out'} --split, as in its export.`,
    );
  if (!earlier) checkEmptyFolder(path);
  const sites = sitesOf(given, request, earlier?.record);
  const [[{ cluster }], environments] = [sites, sites[0].name ? sites : undefined];
  const namespace = request.allNamespaces ? '' : cluster.namespace;
  const [read, charts = []] = await Promise.all([
    Promise.all(sites.map((site) => readSource(site.cluster, request))),
    earlier?.charts(sites),
  ]);
  checkSelection(read, request, asked.skip);
  const exported = new Set(earlier?.record?.exported);
  const sources = withoutShared(read, sites, request).map((source, site) => ({
    ...source,
    selections: source.selections.map((one) => (earlier ? withoutKnown(one, site, { charts, exported, sites }) : one)),
  }));
  if (earlier && !earlier.record) await checkPlace(request, charts, sites);

  const name = chartNameFor(basename(resolve(path))) || chartNameFor(cluster.namespace);
  const job = { request, sources, sites, environments, earlier, charts };
  const { files, ...written } = request.split ? await splitCharts(job) : await oneChart(job, charts[0]?.name ?? name);
  const record: ExportRecord = {
    version: 1,
    namespace: cluster.namespace,
    context: contextOf(cluster),
    ...earlier?.record,
    selection: selectionOf(request, environments, earlier?.record),
    exported: [...exported, ...written.objects.map((one) => exportedId(one, sites[one.environment ?? 0]))].sort(),
  };
  const recordFile = { path: RECORD_FILE, text: `${asJson(record)}\n` };
  cluster.context.interrupt.stopping.throwIfAborted();
  const writes = !dryRun && (written.objects.length > 0 || Boolean(earlier && asked.skip?.length));
  if (writes && !earlier) checkEmptyFolder(path);
  if (writes) writeFiles(path, [...files, earlier?.changed(recordFile) ?? recordFile]);
  return {
    ...written,
    cluster: cluster.ref,
    wording: wordingFor(cluster),
    namespace,
    chart: { name, path },
    dryRun,
    environments,
    edited: earlier && files.filter(({ before }) => before).map((file) => file.path),
    unreadable: sources.flatMap(({ unreadable }) => unreadable),
    secretFiles: writes ? files.filter(({ confidential }) => confidential).map((file) => file.path) : [],
  };
}

function selectionOf(request: ExportRequest, environments: Site[] | undefined, record: ExportRecord | undefined) {
  const { app, selector, objects, split, allNamespaces, skip } = request;
  const named = environments?.map(({ name, namespace, cluster }) =>
    [`${name}=${namespace}`, contextOf(cluster)].filter(Boolean).join('@'),
  );
  return { ...(record?.selection ?? { app, selector, objects, split, allNamespaces, environments: named }), skip };
}

function checkSelection(sources: ExportSource[], { app }: ExportRequest, skip: string[] = []): void {
  const [{ cluster, groups }] = sources as [ExportSource];
  const scan = wordingFor(cluster).ours('scan', '--apps', '-n', cluster.namespace);
  if (app !== undefined && sources.every(({ lacksApp }) => lacksApp))
    throw noSuchApp(app, groups, `namespace "${cluster.namespace}"`, scan);
  checkSkips(
    skip.map((text) => requireTypeName(text)),
    sources.flatMap(({ considered }) => considered),
  );
}
