import { nameOf } from '../../objects/kubernetes.js';
import { type Brevity, onCluster } from '../../report/text.js';
import { groupBy } from '../../util/collections.js';
import { columns, count, indent, oneLine, some } from '../../util/text.js';
import type { ExportReport } from './schema.js';

export function exportView(report: ExportReport, brevity: Brevity): string {
  const { chart, namespace, cluster, objects, leftOut, references, summary } = report;
  const where = report.dryRun || objects.length === 0 ? 'not written' : `in ${chart.path}`;
  const existence = (live: boolean | null) => (live === null ? 'unreadable' : live ? 'live' : 'not found');
  const titled = (title: string, lines: string[]) => lines.length > 0 && `${title}\n${indent(lines)}`;
  const { releases, environments } = report;
  const table = releases
    ? [
        ['NAMESPACE', 'RELEASE', 'COUNT', 'CHART'],
        ...releases.map((one) => [one.namespace, one.name, String(one.size), one.folder]),
      ]
    : environments
      ? [
          ['FILE', 'ENVIRONMENTS'],
          ...groupBy(objects, ({ file }) => file).map((same) => [
            same[0].file,
            same.map((one) => one.environment).join(', '),
          ]),
        ]
      : [['OBJECT', 'FILE'], ...objects.map((object) => [nameOf(object), object.file])];
  const what = releases ? `${count(releases.length, 'chart')} and helmfile.yaml` : `Chart "${chart.name}"`;
  const scope = `${namespace ? `namespace "${namespace}"` : 'all namespaces'}${onCluster(cluster)}`;
  const sections = [
    oneLine(`${what} of ${environments?.map(({ name }) => name).join(', ') ?? scope}, ${where}`),
    objects.length > 0 && brevity !== 'quiet' && columns(table).join('\n'),
    titled(
      'Left out (name an object to export it all the same):',
      groupBy(leftOut, ({ reason }) => reason).map((same) => `${some(same.map(nameOf))}: ${same[0].reason}`),
    ),
    titled(
      'Referred to, and not in the chart:',
      columns(references.map((one) => [nameOf(one), existence(one.live), `by ${some(one.referredBy, 3)}`])),
    ),
    `exported=${summary.exported} left-out=${summary.leftOut} references=${summary.references} unreadable=${summary.unreadable}`,
  ];
  return sections.filter(Boolean).join('\n\n');
}
