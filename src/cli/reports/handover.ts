import type { Outcome } from '../../engine/outcome.js';
import { Failure, Refusal } from '../../model/errors.js';
import { nameOf, refOf } from '../../model/kubernetes.js';
import type { ReportedObject } from '../../model/report.js';
import { columns, indent } from '../../model/text.js';
import type { HandoverStep } from '../../plan/handover.js';
import { sayHandoverNote, sayHandoverReason } from '../prose/handover.js';
import type { Wording } from '../prose/wording.js';

/** What the reports of `rename` and `disown` share. */

export function handedOverObject<S extends string>(step: HandoverStep<S>): ReportedObject<S> {
  const written = step.state === 'renamed' || step.state === 'disowned';
  const [reason, warnings] = [sayHandoverReason(step.reason, written), step.notes.map(sayHandoverNote)];
  return { ...refOf(step), state: step.state, reason, warnings, findings: [] };
}

/** Hooks that ran and went, and what an old revision had and Helm deleted, would only be noise. */
export function isWorthReporting({ live, current }: HandoverStep<string>): boolean {
  return live !== undefined || current !== undefined;
}

export function listBlocked(steps: HandoverStep<string>[]): string {
  const blocked = steps.filter(({ state }) => state === 'blocked');
  return indent(columns(blocked.map((step) => [nameOf(step), sayHandoverReason(step.reason)])));
}

/** A lock, or what stopped the run. */
export function handoverFailure(
  { steps, release, failure, wrote }: Outcome<HandoverStep<string>>,
  { ours }: Wording,
): Failure | undefined {
  const locked = steps.filter(({ reason }) => reason.code === 'locked');
  if (locked.length > 0) {
    const unlock = ours('lock', release.name, '--remove', '-n', release.namespace);
    return new Refusal(
      `the release is locked. Nothing was changed.\n\n${listBlocked(locked)}`,
      `Unlock it first:\n  ${unlock}`,
    );
  }
  if (!failure || !wrote) return failure;
  const rerun = failure.remedy?.includes('again') ? [] : ['Run the same command again to finish.'];
  return new Failure(failure.message, [failure.remedy ?? [], rerun].flat().join('\n\n'), failure);
}
