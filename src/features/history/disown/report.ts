import type { Result } from '../../../cli/reports/result.js';
import { count } from '../../../model/text.js';
import type { Wording } from '../../../model/wording.js';
import { buildReport, countStates, warningLines } from '../../../report/build.js';
import { DISOWN_STATES } from '../plan.js';
import { handedOverObject, handoverFailure, isWorthReporting } from '../report.js';
import type { DisownReport } from '../schema.js';
import type { Backup, DisownOutcome } from './run.js';

export function disownResult(outcome: DisownOutcome, wording: Wording): Result<DisownReport> {
  const { steps, whole, revisions, backup } = outcome;
  const objects = (whole ? steps.filter(isWorthReporting) : steps).map(handedOverObject);
  const failure = handoverFailure(outcome, wording);
  const report = {
    ...buildReport(outcome, countStates(DISOWN_STATES, objects), objects, failure),
    revisions,
    backup: backup?.file,
  };
  return { report, failure, warnings: warningLines(objects), advice: failure ? undefined : adviceAfter(outcome) };
}

/** Said before the first write, so that a run that is killed has said it too. */
export function sayBackup({ file, earlier }: Backup, { command }: Wording): string {
  const saved = earlier
    ? `Saved what is left of the history in ${file}. The run that was stopped saved all of it in ${earlier}.`
    : `Saved the history in ${file}. It holds the release's values and Secrets.`;
  // A client-side apply would copy each record into an annotation, which has no room for it.
  const restore = command('kubectl', 'apply', '--server-side', '--force-conflicts', '-f', earlier ?? file);
  return `${saved}\nTo restore it (the next upgrade then marks the objects again):\n  ${restore}\n`;
}

function adviceAfter({ whole, revisions, dryRun }: DisownOutcome): string | undefined {
  if (revisions.length === 0)
    return whole ? 'Helm has no such release, and its history is saved here: it is disowned already.' : undefined;
  const amount = count(revisions.length, 'revision');
  if (whole)
    return dryRun
      ? `Would save ${amount} to a file, and delete them.`
      : `Deleted ${amount}: Helm no longer has this release.`;
  return `${dryRun ? 'Would take' : 'Took'} them out of ${amount}. Take them out of the chart too, or the next upgrade fails on Helm's ownership check.`;
}
