/** `--plan FILE`: compares today's plan with the one in the report of an earlier dry run. */

import * as v from 'valibot';
import { type AdoptionReport, PlanSchema } from '../../adopt/schema.js';
import { asJson } from '../../report/documents.js';
import { readJsonFile } from '../../system/files.js';
import { Refusal, UsageError } from '../../util/errors.js';
import { indent } from '../../util/text.js';
import { unapproved } from './plan-comparison.js';

export interface ApprovedPlan {
  file: string;
  report: AdoptionReport;
}

const MOST_DIFFERENCES = 30;

export async function readApprovedPlan(file: string): Promise<ApprovedPlan> {
  const report = await readJsonFile(file);
  const unusable = (why: string) =>
    new UsageError(`${file} ${why}`, 'Pass the file that `install` or `upgrade` wrote with --dry-run --report FILE.');
  if (!v.is(PlanSchema, report)) throw unusable('is damaged, or is not the report of an install or upgrade');
  if (!report.dryRun) throw unusable('is the report of a real run, and not of a dry run');
  if (report.error !== undefined) throw unusable('is the report of a dry run that failed or was refused');
  if (!report.plan?.some(({ type }) => type === 'helm')) throw unusable("holds no plan of Helm's run");
  return { file, report };
}

/** `started` says that Helm has rendered, and so the chart's `crds/` are applied. */
export function refuseIfChanged(
  { file, report }: ApprovedPlan,
  today: AdoptionReport,
  started: boolean,
): Refusal | undefined {
  const lines = unapproved(report, JSON.parse(asJson(today)));
  if (lines.length === 0) return undefined;
  const rest = lines.length > MOST_DIFFERENCES ? [`and ${lines.length - MOST_DIFFERENCES} more`] : [];
  const effect = started ? "At most the chart's crds/ are applied; nothing else was changed." : 'Nothing was changed.';
  return new Refusal(
    `the plan is not the one in ${file}. ${effect}\n\n${indent([...lines.slice(0, MOST_DIFFERENCES), ...rest])}`,
    'Make a new dry run with --report, and have that approved.',
  );
}
