import { nameOf } from '../../objects/kubernetes.js';
import { list, type MaybeBlock, section, table } from '../../report/blocks.js';
import { type Brevity, counts, onCluster, warningLines } from '../../report/text.js';
import type { Views } from '../../report/views.js';
import { groupBy } from '../../util/collections.js';
import { count, some } from '../../util/text.js';
import type { ExportReport } from './schema.js';

export const EXPORT_VIEWS: Views<ExportReport> = {
  text,
  summary: (report) => counts(report, ['exported', 'leftOut', 'references', 'unreadable']),
  warnings: ({ objects }) => warningLines(objects.map((object) => ({ ...object, reason: '' }))),
};

function text(report: ExportReport, brevity: Brevity): MaybeBlock[] {
  const { chart, namespace, cluster, objects, leftOut, references, releases, environments } = report;
  const { edited } = report;
  const what = edited
    ? `${objects.length > 0 ? `Added ${count(objects.length, 'object')}` : 'Nothing new'}`
    : releases
      ? `${count(releases.length, 'chart')} and helmfile.yaml`
      : `Chart "${chart.name}"`;
  const scope = `${namespace ? `namespace "${namespace}"` : 'all namespaces'}${onCluster(cluster)}`;
  const where = report.dryRun || (objects.length === 0 && !edited) ? 'not written' : `in ${chart.path}`;
  const existence = (live: boolean | null) => (live === null ? 'unreadable' : live ? 'live' : 'not found');
  const referred = references.map((one) => [nameOf(one), existence(one.live), `by ${some(one.referredBy, 3)}`]);
  return [
    `${what} of ${environments?.map(({ name }) => name).join(', ') ?? scope}, ${where}`,
    objects.length > 0 && brevity !== 'quiet' && contents(report),
    section('Added to', edited ?? []),
    section(
      releases || edited ? 'Left out' : 'Left out (name an object to export it all the same)',
      groupBy(leftOut, ({ reason }) => reason).map((same) => `${some(same.map(nameOf))}: ${same[0].reason}`),
    ),
    referred.length > 0 && list(['Referred to, and not in the chart:', table(undefined, referred)]),
  ];
}

function contents({ objects, releases, environments, edited }: ExportReport): MaybeBlock {
  if (releases && !edited) {
    const rows = releases.map((one) => [
      one.environments?.join(', ') ?? one.namespace,
      one.name,
      String(one.size),
      one.folder,
    ]);
    return table([environments ? 'Environments' : 'Namespace', 'Release', 'Count', 'Chart'], rows);
  }
  const files = groupBy(objects, ({ file }) => file);
  const rows = environments
    ? files.map((same) => [same[0].file, same.map((one) => one.environment).join(', ')])
    : objects.map((object) => [nameOf(object), object.file]);
  return table(environments ? ['File', 'Environments'] : ['Object', 'File'], rows);
}
