import type { Color } from '../cli/terminal.js';
import { groupBy } from '../model/collections.js';
import { nameOf } from '../model/kubernetes.js';
import { describeRelease } from '../model/marks.js';
import { columns, count, oneLine } from '../model/text.js';
import type { ClusterRef, Report, ReportedObject } from './schema.js';

/** Reports as people read them. The last line is for scripts. */

export const WORD_COLORS: Record<string, Color> = {
  adopted: 'green',
  renamed: 'green',
  disowned: 'green',
  locked: 'green',
  unlocked: 'green',
  helm: 'green',
  renamable: 'yellow',
  disownable: 'yellow',
  lockable: 'yellow',
  unreadable: 'yellow',
  unmarked: 'yellow',
  unmanaged: 'yellow',
  contested: 'red',
  missing: 'red',
  orphaned: 'red',
  stuck: 'red',
  restored: 'green',
  unguarded: 'green',
  ok: 'green',
  passed: 'green',
  kept: 'green',
  lost: 'red',
  refused: 'red',
  create: 'green',
  '+': 'green',
  adoptable: 'yellow',
  restorable: 'yellow',
  guarded: 'yellow',
  update: 'yellow',
  '~': 'yellow',
  conflict: 'red',
  blocked: 'red',
  failed: 'red',
  delete: 'red',
  '-': 'red',
  '!': 'red',
};

/** `folded` counts the rows that need nothing, for a terminal. `quiet` keeps only those that need attention. */
export type Brevity = 'whole' | 'folded' | 'quiet';

/** Fewer rows than this fit on a screen. */
const FOLD_FROM = 16;

export function heading({ release, cluster }: Report): string {
  const where = cluster ? ` on ${cluster.server}${cluster.context ? ` (context "${cluster.context}")` : ''}` : '';
  return `${describeRelease(release).replace(/^r/, 'R')}${where}`;
}

export function counts({ summary }: Report, keys: string[]): string {
  const label = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return keys
    .filter((key) => key in summary)
    .map((key) => `${label(key)}=${summary[key]}`)
    .join(' ');
}

export function page(report: Report, body: string[], last: string): string {
  return [heading(report), '', ...body.map(oneLine), ...(body.length > 0 ? [''] : []), last].join('\n');
}

/** The summary starts with the written state and its pending twin. The line shows the one that applies; both, part-way. */
export function summaryLine(report: Report): string {
  const [done = '', pending = '', ...others] = Object.keys(report.summary);
  const [written = 0, waiting = 0] = [report.summary[done], report.summary[pending]];
  const nothingWritten = written === 0 && (report.dryRun || report.error !== undefined);
  return counts(report, [...(nothingWritten ? [pending] : waiting > 0 ? [done, pending] : [done]), ...others]);
}

export function needsAttention({ state, warnings, findings = [] }: ReportedObject): boolean {
  return (
    state === 'conflict' ||
    state === 'blocked' ||
    warnings.length > 0 ||
    findings.some(({ severity }) => severity !== 'info')
  );
}

function isIdle(object: ReportedObject): boolean {
  return (
    ['owned', 'absent', 'unchanged', 'skipped'].includes(object.state) &&
    !needsAttention(object) &&
    !object.findings?.length
  );
}

export function tableView(report: Report, brevity: Brevity = 'whole'): string {
  const folds = brevity === 'folded' && report.objects.length >= FOLD_FROM;
  const shows = (object: ReportedObject) => (brevity === 'quiet' ? needsAttention(object) : !folds || !isIdle(object));
  const restarts = ({ findings }: ReportedObject) =>
    findings?.some(({ code }) => code === 'restart') ? '; its pods will be replaced' : '';
  const idle = folds ? groupBy(report.objects.filter(isIdle), ({ state }) => state) : [];
  const rows = [
    ...idle.map((same) => [same[0].state, count(same.length, 'object'), 'not listed']),
    ...report.objects.filter(shows).map((object) => [object.state, nameOf(object), object.reason + restarts(object)]),
    ...(report.dropped ?? [])
      .filter((object) => brevity !== 'quiet' || needsAttention(object))
      .map((object) => ['dropped', nameOf(object), object.reason]),
  ];
  if (brevity === 'quiet' && rows.length === 0) return summaryLine(report);
  return page(report, rows.length > 0 ? columns([['STATE', 'OBJECT', 'REASON'], ...rows]) : [], summaryLine(report));
}

/** For Helm's log: without the objects that needed nothing, and with the messages before the last line. */
export function briefView(report: Report, messages: string): string {
  const objects = report.objects.filter(
    (object) => !['owned', 'absent'].includes(object.state) || needsAttention(object),
  );
  return tableView({ ...report, objects }).replace(/[^\n]*$/, (last) => messages + last);
}

export function onCluster(cluster: ClusterRef | null): string {
  return cluster ? ` on ${cluster.server}${cluster.context ? ` (context "${cluster.context}")` : ''}` : '';
}
