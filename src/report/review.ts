/** A plan as a page, with what a reviewer asks first at the top. */

import { nameOf, someNames } from '../objects/kubernetes.js';
import { groupBy } from '../util/collections.js';
import { SEVERITIES, type Severity } from '../util/findings.js';
import { count } from '../util/text.js';
import { type ChangeRow, type MaybeBlock, message, type Page, section, table, type Verdict } from './blocks.js';
import type { ChangedObject, Changes } from './changes.js';
import { diffOf } from './changes-text.js';
import { byField } from './item-fields.js';
import { planSteps } from './plan.js';
import { findingsIn, type Report } from './schema.js';
import { writeOf } from './states.js';
import { heading, isIdle, needsAttention, type PageFormat, shownState } from './text.js';

interface SharedFinding {
  severity: Severity;
  code: string;
  message: string;
  objects: ChangedObject[];
}

export function reviewPage(report: Report<ChangedObject>, format: PageFormat): Page {
  const { dropped = [], remedy = report.advice } = report;
  const findings = sharedFindings(report);
  const refused = new Set(findings.flatMap(({ severity, objects }) => (severity === 'refuse' ? objects : []))).size;
  const isDropped = new Set(dropped);
  const rows = [...report.objects, ...dropped]
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .flatMap((object) => {
      const row = rowOf(object, isDropped.has(object));
      // A comment has no room for the objects that need nothing.
      return format === 'html' || row.diff || !isIdle({ ...object, findings: [], otherFindings: [] }) ? row : [];
    });
  return [
    { type: 'verdict', ...verdictOf(report, findings, refused), subject: heading(report) },
    refused === 0 && message(report.error),
    findingsSection(findings),
    section(report.remedy || refused > 0 ? 'What to do' : 'Note', [message(remedy)]),
    section('Steps', [planSteps(report)]),
    section('Objects', [rows.length > 0 && { type: 'changes', head: ['State', 'Object', 'Reason'], rows }], {
      hasFilter: true,
    }),
  ];
}

function rankOf(object: ChangedObject): number {
  return needsAttention(object) ? 0 : (object.action ?? 'none') !== 'none' ? 1 : object.state === 'owned' ? 3 : 2;
}

function rowOf(object: ChangedObject, isDropped: boolean): ChangeRow {
  const { reason, action = 'none', changes = [], liveOnly = [], restarts } = object;
  return {
    cells: [shownState(object), nameOf(object), reason],
    actions: [...(action === 'none' ? [] : [action]), ...(restarts ? ['restart'] : [])],
    changes: byField(changes).flat(),
    liveOnly: byField(liveOnly).flat(),
    diff: diffOf(object, isDropped, 'folded'),
  };
}

export function findingsSection(findings: SharedFinding[]): MaybeBlock {
  const rows = findings.map((found) => [found.severity, found.code, someNames(found.objects), found.message]);
  return section('Findings', [table(['Severity', 'Finding', 'Objects', 'What happens'], rows, { hasStates: true })]);
}

/** Worst first. Objects that have the same finding share one entry. */
export function sharedFindings({
  objects,
  dropped = [],
  findings: ofRun = [],
}: Report<ChangedObject>): SharedFinding[] {
  const rows = [...objects, ...dropped].flatMap((object) => {
    const [{ state, reason }, findings] = [object, findingsIn(object)];
    const refusesByState =
      state === 'conflict'
        ? !dropped.includes(object)
        : state === 'blocked' && !findings.some(({ severity }) => severity === 'refuse');
    return [...(refusesByState ? [{ severity: 'refuse', code: state, message: reason }] : []), ...findings].map(
      (row) => ({ ...row, objects: [object] }),
    );
  });
  const all = [...rows, ...ofRun.map((finding) => ({ ...finding, objects: [] }))];
  return SEVERITIES.flatMap((severity) =>
    groupBy(
      all.filter((row) => row.severity === severity),
      (row) => `${row.code} ${row.message}`,
    ).map((same) => ({ ...same[0], severity, objects: same.flatMap((row) => row.objects) })),
  );
}

function verdictOf(
  report: Report<ChangedObject>,
  findings: SharedFinding[],
  refused: number,
): Pick<Verdict, 'tone' | 'text'> {
  const totals = totalsOf(report);
  const said = (text: string) => `${text}${totals.length > 0 ? ` (${totals.join(', ')})` : ''}`;
  if (refused > 0) return { tone: 'bad', text: said(`Refused: ${count(refused, 'object')} in the way`) };
  if (report.error) return { tone: 'bad', text: said('Failed') };
  const writes = totals.length > 0 || report.plan?.some(({ type }) => type === 'write');
  const tone = findings.some(({ severity }) => severity === 'warn') ? 'warn' : 'good';
  return { tone, text: said(writes ? 'Ready' : 'No changes') };
}

function totalsOf({ objects: rendered, dropped = [], summary }: Report<ChangedObject>): string[] {
  const objects = [...rendered, ...dropped];
  const total = (action: Changes['action']) => objects.filter((object) => object.action === action).length;
  const pending = writeOf(summary)?.pending ?? '';
  return Object.entries({
    [pending === 'adoptable' ? 'to adopt' : pending]: summary[pending],
    'to create': total('create'),
    'to update': total('update'),
    'to replace': total('replace'),
    'to delete': total('delete'),
    [total('run') === 1 ? 'hook to run' : 'hooks to run']: total('run'),
    'to restart': objects.filter(({ restarts }) => restarts).length,
  })
    .filter(([, amount]) => amount)
    .map(([what, amount]) => `${amount} ${what}`);
}
