import { buildReport, countStates, type Result, reportedObject, resultOf } from '../../../report/build.js';
import type { Outcome } from '../../../report/outcome.js';
import { count } from '../../../util/text.js';
import type { Wording } from '../../../util/wording.js';
import { DISOWN_STATES, type DisownState, type EditStep } from '../plan.js';
import { editFailure, isWorthReporting } from '../report.js';
import type { DisownReport } from '../schema.js';

export interface DisownOutcome extends Outcome<EditStep<DisownState>> {
  whole: boolean;
  revisions: number[];
  backup?: string | undefined;
}

export function disownResult(outcome: DisownOutcome, wording: Wording): Result<DisownReport> {
  const { steps, whole, revisions, backup } = outcome;
  const objects = (whole ? steps.filter(isWorthReporting) : steps).map((step) => reportedObject(step, step.reason));
  const failure = editFailure(outcome, wording);
  const report = { ...buildReport(outcome, countStates(DISOWN_STATES, objects), objects), revisions, backup };
  return resultOf(report, { failure, advice: failure ? undefined : adviceAfter(outcome) });
}

function adviceAfter({ whole, revisions, dryRun }: DisownOutcome): string | undefined {
  if (revisions.length === 0)
    return whole ? 'Helm has no such release, and its history is saved: it is disowned already.' : undefined;
  const amount = count(revisions.length, 'revision');
  if (whole)
    return dryRun
      ? `Would save ${amount} to a file, and delete them.`
      : `Deleted ${amount}: Helm no longer has this release.`;
  return `${dryRun ? 'Would take' : 'Took'} them out of ${amount}. Take them out of the chart too, or the next upgrade fails on Helm's ownership check.`;
}
