/** Ends a deploy that has failed through our own rollback. */

import { HelmArguments } from '../../helm/arguments.js';
import { type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { isBusy } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { locatedOf } from '../../objects/kubernetes.js';
import type { RollBack } from '../../plan/plan.js';
import type { Perform } from '../../plan/runner/run-plan.js';
import { haveRolledOut } from '../../plan/runner/versions.js';
import type { Writer } from '../../plan/runner/writer.js';
import type { Finished } from '../../system/process.js';
import { Failure } from '../../util/errors.js';
import { FINDING_CODES } from '../../util/findings.js';
import { asText, dig } from '../../util/json.js';
import { adoptionHooks } from '../apply/operations.js';
import { type AdoptionStep, replacementOf } from '../plan/step.js';
import { rollBack, rollbackResult, sayRolledBack } from '../rollback/rollback.js';

export interface FailedRun {
  args: HelmArguments;
  helm: Finished | undefined;
  /** The latest revision when this run began. */
  known: number;
  /** Its objects, as it planned them. */
  steps: AdoptionStep[];
}

/** The operations of a deploy. `failed` is asked once Helm has ended. */
export function rollingBack(target: TargetRelease, failed: () => FailedRun): Perform {
  const { perform } = adoptionHooks(target);
  return (writer, operation, run) =>
    operation.type === 'roll-back'
      ? rollBackAfterFailure(writer, target.release.name, operation, failed())
      : perform(writer, operation, run);
}

/** What `--atomic` does. As there, no finding stops it, unless it would lose an adopted object. */
async function rollBackAfterFailure(
  writer: Writer,
  name: string,
  { objects }: RollBack,
  run: FailedRun,
): Promise<void> {
  const { cluster, execution } = writer;
  const target = targetRelease(cluster, name);
  const latest = (await target.history())?.latest;
  const isOurs = latest && writer.lastWritten(latest.record) && (latest.found.length > 0 || latest.isOnlyAsFound);
  const isUntouched = latest && (latest.number <= run.known || isOurs) && !isBusy({ latest });
  if (!latest || (isUntouched ? !run.steps.some(replacementOf) : !wasWrittenBy(run, latest))) return;
  if (objects.length > 0 && (await haveRolledOut(cluster, objects))) return;

  const args = new HelmArguments(['rollback', name], run.args.withRole('inherited'));
  const allow = FINDING_CODES.filter((code) => code !== 'loses-adopted');
  const earlier = run.steps.flatMap((step) => {
    const live = step.firstWrite ? undefined : step.prediction?.effect?.write.live;
    return live ? [{ ...locatedOf(step), live }] : [];
  });
  const outcome = await rollBack(target, { upTo: run.known }, args, { allow, earlier, hidesHelm: true });
  const { failure } = rollbackResult(cluster, outcome);
  if (failure)
    throw new Failure(`the rollback to revision ${outcome.revision} failed too: ${failure.message}`, failure.remedy);
  for (const object of outcome.steps.filter(({ prediction }) => prediction?.effect?.changes.length))
    execution.affected.push({
      by: 'roll-back',
      object,
      fields: [],
      note: 'is put back as it was, because Helm failed',
    });
  for (const line of outcome.kept) cluster.context.inform?.(line);
  cluster.context.inform?.(sayRolledBack(outcome));
}

/**
 * Another run may have taken the revision that our Helm meant to write, or written the next. Helm describes a failed
 * revision by its error, which tells ours from any other.
 */
export function wasWrittenBy(
  { helm }: Pick<FailedRun, 'helm'>,
  { status, body }: Pick<Revision, 'status' | 'body'>,
): boolean {
  // Helm succeeded, and we failed at the pods that it could not roll.
  if (helm?.code === 0) return status === 'deployed';
  const cause = /^\w+ "[^"]*" failed: (.+)/.exec(asText(dig(body, 'info', 'description')) ?? '')?.[1];
  return status === 'failed' && cause !== undefined && Boolean(helm?.said.includes(cause.trim()));
}
