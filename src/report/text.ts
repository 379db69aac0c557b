import { nameOf, someNames } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import type { ClusterRef } from '../objects/refs.js';
import { groupBy } from '../util/collections.js';
import { isWarning } from '../util/findings.js';
import type { JsonMap } from '../util/json.js';
import { columns, count, indent, oneLine } from '../util/text.js';
import { planLines } from './plan.js';
import type { Report, ReportedFinding, ReportedObject } from './schema.js';

/** `folded` only counts the rows that need nothing, for a terminal. `quiet` keeps only those that need attention. */
export type Brevity = 'wide' | 'whole' | 'folded' | 'quiet';

/** Fewer rows than this fit on a screen. */
const FOLD_FROM = 16;

export function heading({ release, cluster }: Report): string {
  return describeRelease(release).replace(/^r/, 'R') + onCluster(cluster);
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

/** A summary starts with the written state and the state that awaits that write. A run that stopped part-way shows both. */
export function summaryLine(report: Report): string {
  const [done = '', pending = '', ...others] = Object.keys(report.summary);
  const [written = 0, waiting = 0] = [report.summary[done], report.summary[pending]];
  const nothingWritten = written === 0 && (report.dryRun || report.error !== undefined);
  return counts(report, [...(nothingWritten ? [pending] : waiting > 0 ? [done, pending] : [done]), ...others]);
}

export function needsAttention({ state, findings = [] }: ReportedObject): boolean {
  return (
    state === 'conflict' ||
    state === 'blocked' ||
    findings.some((found) => isWarning(found) || found.severity !== 'info')
  );
}

export function isIdle(object: ReportedObject): boolean {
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
  const table = rows.length > 0 ? columns([['STATE', 'OBJECT', 'REASON'], ...rows]) : [];
  const plan = brevity === 'quiet' ? [] : planLines(report).map((line) => `  ${line}`);
  return page(report, [...table, ...(plan.length > 0 ? ['', 'Plan:', ...plan] : [])], summaryLine(report));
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

/** A restart shows in the table. Any other finding that does not refuse would go unseen without a line. */
function isSaid({ severity, code }: ReportedFinding): boolean {
  return severity === 'warn' || (severity === 'info' && code !== 'restart');
}

/** One line for each finding that warns, with the objects that share it. */
export function warningLines(
  objects: ReportedObject[],
  shows: (finding: ReportedFinding, object: ReportedObject) => boolean = () => true,
): string[] {
  const all = objects.flatMap((object) => {
    const found = (object.findings ?? []).filter((finding) => isSaid(finding) && shows(finding, object));
    return found.map((one) => ({ object, text: isWarning(one) ? one.message : `${one.message} [${one.code}]` }));
  });
  return groupBy(all, ({ text }) => text).map(
    (same) => `${someNames(same.map(({ object }) => object))}: ${same[0].text}`,
  );
}

/** How a report is shown to people. Each view is made from the report alone. */
export interface Views<R> {
  /** Its last line is for scripts. */
  text?(report: R, brevity: Brevity): string;
  markdown?(report: R): string;
  /** One self-contained page. */
  html?(report: R): string;
  /** The warnings about single objects, for stderr. */
  warnings?(report: R): string[];
  /** The report may hold 100,000 objects, so JSON and YAML are printed in batches. */
  large?: boolean;
  /** A file's content, which takes the place of the text on stdout. */
  document?(report: R): string;
  /** Objects for kubectl, which take the place of the text on stdout. */
  manifests?(report: R): { items: JsonMap[]; comment: string[] } | undefined;
}

/** The formats for a reviewer. */
export function isPageFormat(output: string | undefined): output is 'markdown' | 'html' {
  return output === 'markdown' || output === 'html';
}

/** Of objects that are refused for one reason, so many are named. The report has them all. */
export const MOST_LISTED = 10;

/** For a refusal: each object's name beside its reason. */
export function listReasons(rows: (readonly [name: string, reason: string])[]): string {
  const shown = groupBy(rows, ([, text]) => text).flatMap((same) =>
    same.length > MOST_LISTED
      ? [...same.slice(0, MOST_LISTED - 1), [`and ${same.length - MOST_LISTED + 1} more`, 'likewise']]
      : same,
  );
  return indent(columns(shown.map((row) => [...row])));
}
