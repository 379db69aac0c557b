/** The text view of a report on one release, and the parts that other views share. */

import { nameOf, someNames } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import type { ClusterRef } from '../objects/refs.js';
import { groupBy } from '../util/collections.js';
import { isWarning } from '../util/findings.js';
import { count } from '../util/text.js';
import { type MaybeBlock, section, table } from './blocks.js';
import type { ChangedObject } from './changes.js';
import { planSteps } from './plan.js';
import { findingsIn, type Report, type ReportedFinding, type ReportedObject } from './schema.js';
import { writeOf } from './states.js';

/** `folded` only counts the rows that need nothing, for a terminal. `quiet` keeps only those that need attention. */
export type Brevity = 'wide' | 'whole' | 'folded' | 'quiet';

/** Fewer rows than this fit on a screen. */
const FOLD_FROM = 16;

export function heading({ release, cluster }: Pick<Report, 'release' | 'cluster'>): string {
  return describeRelease(release).replace(/^r/, 'R') + onCluster(cluster);
}

export function counts({ summary }: Pick<Report, 'summary'>, keys = Object.keys(summary)): string {
  const label = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return keys
    .filter((key) => key in summary)
    .map((key) => `${label(key)}=${summary[key]}`)
    .join(' ');
}

/** It starts with the written state, or with the one that awaits that write. A run that stopped part-way shows both. */
export function summaryLine(report: Report): string {
  const { done = '', pending = '' } = writeOf(report.summary) ?? {};
  const others = Object.keys(report.summary).filter((state) => state !== done && state !== pending);
  const [written = 0, waiting = 0] = [report.summary[done], report.summary[pending]];
  const nothingWritten = written === 0 && (report.dryRun || report.error !== undefined);
  return counts(report, [...(nothingWritten ? [pending] : waiting > 0 ? [done, pending] : [done]), ...others]);
}

export function needsAttention(object: ReportedObject): boolean {
  const isLoud = (found: ReportedFinding) => isWarning(found) || found.severity !== 'info';
  return object.state === 'conflict' || object.state === 'blocked' || findingsIn(object).some(isLoud);
}

/** To the rest of a report a hook is `skipped`, since it has no owner. A reader would take that to mean that it does not run. */
export function shownState({ state, action }: ChangedObject): string {
  return action === 'run' ? 'hook' : state;
}

export function isIdle(object: ChangedObject): boolean {
  return (
    ['none', 'create'].includes(object.action ?? 'none') &&
    ['owned', 'absent', 'unchanged', 'skipped'].includes(object.state) &&
    !needsAttention(object) &&
    !object.findings?.length
  );
}

function effectOf({ action, state, findings }: ChangedObject): string | undefined {
  if (action === 'replace') return '; it is deleted and created again';
  if (findings?.some(({ code }) => code === 'restart')) return '; its pods will be replaced';
  return action === 'update' && state === 'owned' ? '; the chart changes it' : undefined;
}

export function tableView(report: Report<ChangedObject>, brevity: Brevity): MaybeBlock[] {
  const foldsAll = brevity === 'folded' && report.objects.length >= FOLD_FROM;
  // A deploy says what it has changed, and counts the rest.
  const isFolded = (object: ChangedObject) =>
    isIdle(object) && (foldsAll || (!report.dryRun && object.action === 'none' && object.state === 'owned'));
  const shows = (object: ChangedObject) => (brevity === 'quiet' ? needsAttention(object) : !isFolded(object));
  const idle = brevity === 'quiet' ? [] : groupBy(report.objects.filter(isFolded), ({ state }) => state);
  const rows = [
    ...idle.map((same) => [same[0].state, count(same.length, 'object'), foldsAll ? 'not listed' : 'no change']),
    ...report.objects
      .filter(shows)
      .map((object) => [shownState(object), nameOf(object), object.reason + (effectOf(object) ?? '')]),
    ...(report.dropped ?? [])
      .filter((object) => brevity !== 'quiet' || object.successor || needsAttention(object))
      .map((object) => [object.successor ? 'pruned' : 'dropped', nameOf(object), object.reason]),
  ];
  const objects = table(['State', 'Object', 'Reason'], rows, { hasStates: true });
  if (brevity === 'quiet') return objects ? [heading(report), objects] : [];
  return withPlan(report, objects);
}

/** The heading, the body, and the steps of a dry run. */
export function withPlan(report: Report, body: MaybeBlock): MaybeBlock[] {
  const plan = report.dryRun && section('Plan', [planSteps(report)]);
  // An empty line stands for a missing body.
  return [heading(report), body, plan && (body ? plan : { type: 'list', blocks: ['', plan] })];
}

/** For Helm's log: without the objects that needed nothing. */
export function briefView(report: Report): MaybeBlock[] {
  const objects = report.objects.filter(
    (object) => !['owned', 'absent'].includes(object.state) || needsAttention(object),
  );
  return tableView({ ...report, objects }, 'whole');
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
    const found = findingsIn(object).filter((finding) => isSaid(finding) && shows(finding, object));
    return found.map((one) => ({ object, text: isWarning(one) ? one.message : `${one.message} [${one.code}]` }));
  });
  return groupBy(all, ({ text }) => text).map(
    (same) => `${someNames(same.map(({ object }) => object))}: ${same[0].text}`,
  );
}

/** The formats for a reviewer. */
export type PageFormat = 'markdown' | 'html';

export function isPageFormat(output: string | undefined): output is PageFormat {
  return output === 'markdown' || output === 'html';
}
