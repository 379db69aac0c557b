/** What a reviewer asks of a plan first. The Markdown and the HTML both say this. */

import { groupBy } from '../util/collections.js';
import { SEVERITIES, type Severity } from '../util/findings.js';
import { count } from '../util/text.js';
import type { Changes } from './changes.js';
import type { ChangedObject } from './changes-text.js';
import type { Report } from './schema.js';

export interface Verdict {
  tone: 'good' | 'warn' | 'bad';
  text: string;
}

export interface SharedFinding {
  severity: Severity;
  code: string;
  message: string;
  objects: ChangedObject[];
}

/** Worst first. Objects that have the same finding share one entry. */
export function sharedFindings({
  objects,
  dropped = [],
  findings: ofRun = [],
}: Report<ChangedObject>): SharedFinding[] {
  const rows = [...objects, ...dropped].flatMap((object) => {
    const { state, reason, findings = [] } = object;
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
      ({ code, message }) => `${code} ${message}`,
    ).map((same) => ({ ...same[0], severity, objects: same.flatMap((row) => row.objects) })),
  );
}

export function verdictOf(report: Report<ChangedObject>, findings: SharedFinding[]): Verdict & { refused: boolean } {
  const totals = totalsOf(report);
  const said = (text: string) => `${text}${totals.length > 0 ? ` (${totals.join(', ')})` : ''}`;
  const refused = new Set(findings.flatMap(({ severity, objects }) => (severity === 'refuse' ? objects : []))).size;
  if (refused > 0) return { tone: 'bad', text: said(`Refused: ${count(refused, 'object')} in the way`), refused: true };
  if (report.error) return { tone: 'bad', text: said('Failed'), refused: false };
  const writes = totals.length > 0 || report.plan?.some(({ type }) => type === 'write');
  const tone = findings.some(({ severity }) => severity === 'warn') ? 'warn' : 'good';
  return { tone, text: said(writes ? 'Ready' : 'No changes'), refused: false };
}

function totalsOf({ objects: rendered, dropped = [], summary }: Report<ChangedObject>): string[] {
  const objects = [...rendered, ...dropped];
  const total = (action: Changes['action']) => objects.filter((object) => object.action === action).length;
  // A summary's second state is the one that awaits the command's write.
  const pending = Object.keys(summary)[1] ?? '';
  return Object.entries({
    [pending === 'adoptable' ? 'to adopt' : pending]: summary[pending],
    'to create': total('create'),
    'to update': total('update'),
    'to delete': total('delete'),
    'to restart': objects.filter(({ restarts }) => restarts).length,
  })
    .filter(([, amount]) => amount)
    .map(([what, amount]) => `${amount} ${what}`);
}
