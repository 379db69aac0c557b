import { nameOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { MetadataStep } from '../../plan/step.js';
import { buildReport, countStates, reportedObject, resultOf } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import { listReasons, refusalWith } from '../../report/refusal.js';
import { Failure } from '../../util/errors.js';
import { count } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { KEEP_STAYS } from './plan.js';

const TO_DISOWN = 'To take the objects out of the release and its history:\n  ';

function disownCommand({ release }: Pick<Outcome, 'release'>, objects: ObjectRef[], { ours }: Wording): string {
  return ours('disown', release.name, ...objects.map(nameOf), '-n', release.namespace);
}

export function amendResult<S extends string>(
  outcome: Outcome<MetadataStep<S>>,
  states: readonly S[],
  wording: Wording,
  advice?: string,
) {
  const objects = outcome.steps.map((step) => reportedObject(step, step.reason));
  const kept = outcome.steps.filter(({ findings }) => findings.includes(KEEP_STAYS));
  return resultOf(buildReport(outcome, countStates(states, objects), objects), {
    failure: failureOf(outcome, wording),
    advice: [advice, kept.length > 0 && `${TO_DISOWN}${disownCommand(outcome, kept, wording)}`]
      .filter(Boolean)
      .join('\n'),
  });
}

function failureOf(
  { steps, failure, wrote, release }: Outcome<MetadataStep & { isLocked?: boolean }>,
  wording: Wording,
): Failure | undefined {
  const blocked = steps.filter(({ state }) => state === 'blocked');
  const rerun = 'The report says what was done. Run the same command again to finish.';
  if (blocked.length === 0) return failure && wrote ? new Failure(failure.message, rerun, failure) : failure;
  const effect = wrote ? 'That came about while this run was writing.' : 'Nothing was changed.';
  const reasons = listReasons(blocked.map((step) => [nameOf(step), step.reason]));
  const scope = [release.name, '-n', release.namespace];
  if (blocked.some(({ isLocked }) => isLocked))
    return refusalWith(
      [`the release is locked. ${effect}`, reasons],
      `Unlock it first:\n  ${wording.ours('lock', ...scope, '--remove')}`,
    );
  return refusalWith(
    [`Helm could still delete ${count(blocked.length, 'object')}. ${effect}`, reasons],
    'Deploy once with the guard (`kubectl adopt upgrade`), which puts keep in the stored manifest, and run undo again.\n' +
      `${TO_DISOWN}${disownCommand({ release }, blocked, wording)}`,
  );
}
