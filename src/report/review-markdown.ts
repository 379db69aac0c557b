import { nameOf, someNames } from '../objects/kubernetes.js';
import { count } from '../util/text.js';
import { type ChangedObject, diffBody } from './changes-text.js';
import { codeBlock, folded, longTable, table, text } from './markdown.js';
import { planLines } from './plan.js';
import { type SharedFinding, sharedFindings, verdictOf } from './review.js';
import type { Report } from './schema.js';
import { heading, isIdle } from './text.js';

/** GitHub takes 65,536 characters in a comment. */
const ROOM_FOR_CHANGES = 40_000;

export function findingsTable(findings: SharedFinding[]): string {
  const rows = findings.map(({ severity, code, objects, message }) => [severity, code, someNames(objects), message]);
  return rows.length > 0 ? table(['Severity', 'Finding', 'Objects', 'What happens'], rows) : '';
}

/** For a pull request: the verdict, the findings, the objects that we write to, and then the field changes and the plan, folded. */
export function reviewView(report: Report<ChangedObject>): string {
  const { dropped = [], remedy = report.advice } = report;
  const findings = sharedFindings(report);
  const verdict = verdictOf(report, findings);
  const written = report.objects.filter(
    (object) => !['conflict', 'blocked'].includes(object.state) && !isIdle({ ...object, findings: [] }),
  );
  const lines = diffBody(report.objects, dropped, 'folded');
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
    `### ${verdict.text}`,
    text(heading(report)),
    !verdict.refused && report.error && codeBlock(report.error.split('\n')),
    findingsTable(findings),
    remedy && codeBlock(remedy.split('\n')),
    longTable(
      ['State', 'Object', 'Reason'],
      written.map((object) => [object.state, nameOf(object), object.reason]),
    ),
    changes.length > 0 && folded('Field changes', codeBlock(changes, 'diff')),
    plan.length > 0 && folded('Plan', codeBlock(plan)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
