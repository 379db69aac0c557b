import { nameOf } from '../../objects/kubernetes.js';
import type { Outcome } from '../../report/outcome.js';
import { Failure, Refusal } from '../../util/errors.js';
import { columns, indent } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { type EditStep, LOCKED_TO_RELEASE } from './plan.js';

/** Hooks that ran and went, and what an old revision had and Helm deleted, would only be noise. */
export function isWorthReporting({ live, current }: EditStep): boolean {
  return live !== undefined || current !== undefined;
}

export function listBlocked(steps: EditStep[]): string {
  const blocked = steps.filter(({ state }) => state === 'blocked');
  return indent(columns(blocked.map((step) => [nameOf(step), step.reason])));
}

/** A lock, or what stopped the run. */
export function editFailure(
  { steps, release, failure, wrote }: Outcome<EditStep>,
  { ours }: Wording,
): Failure | undefined {
  const locked = steps.filter(({ reason }) => reason === LOCKED_TO_RELEASE);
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
