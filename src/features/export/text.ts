import { groupBy } from '../../model/collections.js';
import { nameOf } from '../../model/kubernetes.js';
import { columns, indent, oneLine, some } from '../../model/text.js';
import { type Brevity, onCluster } from '../../report/text.js';
import type { ExportReport } from './schema.js';

export function exportView(report: ExportReport, brevity: Brevity): string {
  const { chart, namespace, cluster, objects, leftOut, references, summary } = report;
  const where = report.dryRun || objects.length === 0 ? 'not written' : `in ${chart.path}`;
  const existence = (live: boolean | null) => (live === null ? 'unreadable' : live ? 'live' : 'not found');
  const titled = (title: string, lines: string[]) => lines.length > 0 && `${title}\n${indent(lines)}`;
  const files = objects.map((object) => [nameOf(object), object.file]);
  const sections = [
    oneLine(`Chart "${chart.name}" of namespace "${namespace}"${onCluster(cluster)}, ${where}`),
    files.length > 0 && brevity !== 'quiet' && columns([['OBJECT', 'FILE'], ...files]).join('\n'),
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
