import { SEVERITIES } from '../checks/check.js';
import { groupBy } from '../model/collections.js';
import { nameOf } from '../model/kubernetes.js';
import { count, some } from '../model/text.js';
import type { Changes } from './changes.js';
import { type ChangedObject, diffBody } from './changes-text.js';
import { codeBlock, folded, table, text } from './markdown.js';
import { planLines } from './plan.js';
import type { Report } from './schema.js';
import { heading } from './text.js';

/** GitHub takes 65,536 characters in a comment. */
const ROOM_FOR_CHANGES = 40_000;

/** For a pull request: the verdict, the findings, and then the field changes and the plan, folded. */
export function reviewView(report: Report<ChangedObject>): string {
  const { dropped = [], remedy = report.advice } = report;
  const objects = [...report.objects, ...dropped];
  const rows = objects.flatMap((object) => [
    ...(object.state === 'conflict' && !dropped.includes(object)
      ? [{ object, severity: 'refuse', code: 'conflict', message: object.reason }]
      : []),
    ...(object.state === 'blocked' && !object.findings?.some(({ severity }) => severity === 'refuse')
      ? [{ object, severity: 'refuse', code: 'blocked', message: object.reason }]
      : []),
    ...(object.findings ?? []).map((finding) => ({ object, ...finding })),
    ...object.warnings.map((message) => ({ object, severity: 'warn', code: '', message })),
  ]);
  const findings = SEVERITIES.flatMap((severity) =>
    groupBy(
      rows.filter((row) => row.severity === severity),
      ({ code, message }) => `${code} ${message}`,
    ).map((same) => [severity, same[0].code, some(same.map(({ object }) => nameOf(object))), same[0].message]),
  );
  const refused = new Set(rows.filter(({ severity }) => severity === 'refuse').map(({ object }) => object)).size;
  const total = (action: Changes['action']) => objects.filter((object) => object.action === action).length;
  const totals = Object.entries({
    adopt: report.summary.adoptable,
    create: total('create'),
    update: total('update'),
    delete: total('delete'),
    restart: objects.filter(({ restarts }) => restarts).length,
  })
    .filter(([, amount]) => amount)
    .map(([verb, amount]) => `${amount} to ${verb}`);
  const verdict =
    refused > 0
      ? `Refused: ${count(refused, 'object')} in the way`
      : report.error
        ? 'Failed'
        : totals.length > 0
          ? 'Ready'
          : 'No changes';

  const lines = diffBody(report.objects, dropped);
  const plan = planLines(report);
  let room = ROOM_FOR_CHANGES;
  const shown = lines.filter((line) => {
    room -= line.length + 1;
    return room > 0;
  });
  const rest =
    lines.length > shown.length
      ? [`... and ${count(lines.length - shown.length, 'more line')}: see kubectl adopt diff`]
      : [];
  // GitHub colours a line of a diff by its first character.
  const changes = [...shown, ...rest].map((line) => line.replace(/^ {4}(\S) /, '$1   '));
  return [
    `### ${verdict}${totals.length > 0 ? ` (${totals.join(', ')})` : ''}`,
    text(heading(report)),
    refused === 0 && report.error && codeBlock(report.error.split('\n')),
    findings.length > 0 && table(['Severity', 'Finding', 'Objects', 'What happens'], findings),
    remedy && codeBlock(remedy.split('\n')),
    changes.length > 0 && folded('Field changes', codeBlock(changes, 'diff')),
    plan.length > 0 && folded('Plan', codeBlock(plan)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
