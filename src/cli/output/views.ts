import { groupBy } from '../../model/collections.js';
import { toJson } from '../../model/json.js';
import { nameOf } from '../../model/kubernetes.js';
import { describeRelease } from '../../model/marks.js';
import type { Report, ReportedObject } from '../../model/report.js';
import type { DiffObject, DiffReport, FieldChange } from '../../model/reports/diff.js';
import type { VerifyObject, VerifyReport } from '../../model/reports/verify.js';
import { columns, count, oneLine, truncate } from '../../model/text.js';
import type { Color } from './terminal.js';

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

function counts({ summary }: Report, keys: string[]): string {
  const label = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return keys
    .filter((key) => key in summary)
    .map((key) => `${label(key)}=${summary[key]}`)
    .join(' ');
}

function page(report: Report, body: string[], last: string): string {
  return [heading(report), '', ...body.map(oneLine), ...(body.length > 0 ? [''] : []), last].join('\n');
}

/** The summary starts with the written state and its pending twin. The line shows the one that applies; both, part-way. */
export function summaryLine(report: Report): string {
  const [done = '', pending = '', ...others] = Object.keys(report.summary);
  const [written = 0, waiting = 0] = [report.summary[done], report.summary[pending]];
  const nothingWritten = written === 0 && (report.dryRun || report.error !== undefined);
  return counts(report, [...(nothingWritten ? [pending] : waiting > 0 ? [done, pending] : [done]), ...others]);
}

function needsAttention({ state, warnings, findings = [] }: ReportedObject): boolean {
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

const show = (value: unknown) => truncate(toJson(value), 200);

function changeLine({ path, live, rendered }: FieldChange): string {
  if (live === undefined) return `+ ${path}: ${show(rendered)}`;
  if (rendered === undefined) return `- ${path}: ${show(live)}`;
  const [before, after] = [toJson(live), toJson(rendered)];
  // Of two long texts, show the part where they differ.
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = (text: string) => truncate(same > 120 ? `...${text.slice(same - 40)}` : text, 200);
  return `~ ${path}: ${from(before)} -> ${from(after)}`;
}

function diffLines(object: DiffObject, dropped: boolean): string[] {
  const details = [
    ...object.failures.map((failure) => `! Helm will fail: ${failure}`),
    ...(object.findings ?? [])
      .filter(({ severity, code }) => severity === 'refuse' && code !== 'helm-fails')
      .map(({ message, code }) => `! ${message} [${code}]`),
    ...object.changes.map(changeLine),
    ...object.liveOnly.map(({ path, live }) => `= ${path}: ${show(live)} (live-only, stays)`),
    ...(object.restarts ? ['* its pods will restart'] : []),
  ];
  const ordinary = object.state !== 'conflict' && !dropped;
  const title = `${object.action === 'none' ? 'same' : object.action} ${nameOf(object)} (${ordinary ? object.state : object.reason})`;
  return object.action === 'none' && details.length === 0 && ordinary
    ? []
    : [title, ...details.map((line) => `    ${line}`)];
}

export function diffBody({ objects, dropped }: DiffReport): string[] {
  return objects.flatMap((object) => diffLines(object, dropped?.includes(object) ?? false));
}

export function diffView(report: DiffReport, brevity: Brevity = 'whole'): string {
  const last = counts(report, ['create', 'update', 'delete', 'restart', 'fail', 'liveOnly', 'conflict']);
  const body = diffBody(brevity === 'quiet' ? { ...report, objects: report.objects.filter(needsAttention) } : report);
  if (brevity === 'quiet' && body.length === 0) return last;
  return page(report, body.length > 0 ? body : ['No differences.'], last);
}

function verifyNotes({ failures, since, adoptedBy, state }: VerifyObject): string {
  const notes = [...failures];
  if (adoptedBy) notes.push(`adopted by ${adoptedBy}`);
  if (since?.fate === 'created') notes.push('new since the capture');
  else if (since && state !== 'absent') {
    if (since.ownerBefore !== since.ownerNow)
      notes.push(`owner: ${since.ownerBefore ?? 'nobody'} -> ${since.ownerNow ?? 'nobody'}`);
    if (since.newFieldManagers.length > 0) notes.push(`new field managers: ${since.newFieldManagers.join(', ')}`);
    if (since.podTemplateChanged) notes.push('pod template changed');
    if (since.changedFields.length > 0) notes.push(`changed: ${truncate(since.changedFields.join(', '), 300)}`);
  }
  return notes.join('; ');
}

export function verifyView(report: VerifyReport, brevity: Brevity = 'whole'): string {
  const shown = report.objects.filter(
    (object) => brevity !== 'quiet' || object.failures.length > 0 || needsAttention(object),
  );
  const rows = shown.map((object) => [
    object.failures.length > 0 ? 'failed' : 'ok',
    nameOf(object),
    object.state,
    object.deployed ? 'yes' : 'no',
    object.guard,
    verifyNotes(object),
  ]);
  const last = counts(report, [
    'owned',
    'absent',
    'notDeployed',
    'halfGuarded',
    'deleted',
    'recreated',
    'changed',
    'podTemplatesChanged',
    'failed',
  ]);
  if (brevity === 'quiet' && rows.length === 0) return last;
  return page(report, columns([['RESULT', 'OBJECT', 'STATE', 'DEPLOYED', 'GUARD', 'NOTES'], ...rows]), last);
}
