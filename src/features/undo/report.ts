import { listReasons } from '../../adoption/refusal.js';
import type { Result } from '../../cli/reports/result.js';
import { POST_RENDERER } from '../../helm/caller.js';
import { Failure, Refusal } from '../../model/errors.js';
import { count } from '../../model/text.js';
import type { Wording } from '../../model/wording.js';
import { isRefused, type Step } from '../../plan/plan.js';
import { buildReport, countStates, reportedObject, warningLines } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import type { Report, ReportedObject } from '../../report/schema.js';
import { UNDO_STATES, UNGUARD_STATES, type UndoState, type UnguardState } from './plan.js';
import type { UndoReport, UnguardReport } from './schema.js';

function resultOf<S extends string>(
  outcome: Outcome<Step<S>>,
  states: readonly S[],
  wording: Wording,
): Result<Report<ReportedObject<S>>> {
  const objects = outcome.steps.map(reportedObject);
  const failure = failureOf(outcome, wording);
  return {
    report: buildReport(outcome, countStates(states, objects), objects, failure),
    failure,
    warnings: warningLines(objects),
  };
}

function failureOf({ steps, failure, wrote, release }: Outcome, { ours }: Wording): Failure | undefined {
  const blocked = steps.filter(isRefused);
  const rerun = 'The report says what was done. Run the same command again to finish.';
  if (blocked.length === 0) return failure && wrote ? new Failure(failure.message, rerun, failure) : failure;
  const list = `${wrote ? 'That came about while this run was writing.' : 'Nothing was changed.'}\n\n${listReasons(blocked)}`;
  const scope = [release.name, '-n', release.namespace];
  if (blocked.some(({ reason }) => reason.code === 'locked'))
    return new Refusal(`the release is locked. ${list}`, `Unlock it first:\n  ${ours('lock', ...scope, '--remove')}`);
  return new Refusal(
    `Helm could still delete ${count(blocked.length, 'object')}. ${list}`,
    'Deploy once with the guard (`kubectl adopt upgrade`), which puts keep in the stored manifest, and run undo again.\n' +
      'Or take them out of the release and its history: `kubectl adopt disown RELEASE TYPE/NAME`.',
  );
}

export function undoResult(outcome: Outcome<Step<UndoState>>, wording: Wording): Result<UndoReport> {
  return resultOf(outcome, UNDO_STATES, wording);
}

export function unguardResult(outcome: Outcome<Step<UnguardState>>, wording: Wording): Result<UnguardReport> {
  const result = resultOf(outcome, UNGUARD_STATES, wording);
  const advice = `The stored manifest keeps its guard until the next upgrade, with or without --post-renderer ${POST_RENDERER}.`;
  return result.report.summary.unguarded ? { ...result, advice } : result;
}
