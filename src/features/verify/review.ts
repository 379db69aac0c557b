/** The verdict of `verify` for a reviewer, as Markdown and as a page. */

import { nameOf } from '../../objects/kubernetes.js';
import { badge, FILTER, htmlPage, section, table } from '../../report/html.js';
import { longTable, text } from '../../report/markdown.js';
import { type SharedFinding, sharedFindings, type Verdict } from '../../report/review.js';
import { findingsSection } from '../../report/review-html.js';
import { findingsTable } from '../../report/review-markdown.js';
import { heading } from '../../report/text.js';
import { count } from '../../util/text.js';
import type { VerifyReport } from './schema.js';
import { resultOfObject, verifyNotes } from './text.js';

const HEAD = ['Result', 'Object', 'State', 'Notes'];

function review(report: VerifyReport): { verdict: Verdict; warnings: SharedFinding[]; rows: string[][] } {
  const { objects, summary } = report;
  // What fails is in each object's notes.
  const warnings = sharedFindings(report).filter(({ severity }) => severity === 'warn');
  const all = count(objects.length, 'object');
  const verdict: Verdict =
    summary.failed > 0
      ? { tone: 'bad', text: `Failed: ${summary.failed} of ${all}` }
      : { tone: warnings.length > 0 ? 'warn' : 'good', text: `Passed: ${all}` };
  const rows = objects
    .toSorted((a, b) => Number(b.failures.length > 0) - Number(a.failures.length > 0))
    .map((object) => [
      resultOfObject(object),
      nameOf(object),
      `${object.state}, ${object.deployed ? '' : 'not '}deployed, guard: ${object.guard}`,
      verifyNotes(object),
    ]);
  return { verdict, warnings, rows };
}

export function verifyMarkdown(report: VerifyReport): string {
  const { verdict, warnings, rows } = review(report);
  return [`### ${verdict.text}`, text(heading(report)), findingsTable(warnings), longTable(HEAD, rows)]
    .filter(Boolean)
    .join('\n\n');
}

export function verifyPage(report: VerifyReport): string {
  const { verdict, warnings, rows } = review(report);
  const cells = rows.map(([result = '', ...rest]) => [badge(result), ...rest]);
  return htmlPage(verdict, heading(report), [
    findingsSection(warnings),
    section('Objects', rows.length > 0 && [FILTER, table(HEAD, cells, 'objects')]),
  ]);
}
