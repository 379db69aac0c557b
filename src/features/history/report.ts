import { nameOf } from '../../objects/kubernetes.js';
import type { Table } from '../../report/blocks.js';
import type { Outcome } from '../../report/outcome.js';
import { refusalWith } from '../../report/refusal.js';
import { Failure } from '../../util/errors.js';
import type { Wording } from '../../util/wording.js';
import type { EditStep } from './plan.js';

/** Hooks that ran and went, and what an old revision had and Helm deleted, would only be noise. */
export function isWorthReporting({ live, current }: EditStep): boolean {
  return live !== undefined || current !== undefined;
}

export function listBlocked(steps: EditStep[]): Table {
  const blocked = steps.filter(({ state }) => state === 'blocked');
  return { type: 'table', head: undefined, rows: blocked.map((step) => [nameOf(step), step.reason]) };
}

/** A lock, or what stopped the run. */
export function editFailure(
  { steps, release, failure, wrote }: Outcome<EditStep>,
  { ours }: Wording,
): Failure | undefined {
  const locked = steps.filter(({ isLocked }) => isLocked);
  if (locked.length > 0) {
    const unlock = ours('lock', release.name, '--remove', '-n', release.namespace);
    return refusalWith(
      ['the release is locked. Nothing was changed.', listBlocked(locked)],
      `Unlock it first:\n  ${unlock}`,
    );
  }
  if (!failure || !wrote) return failure;
  const rerun = 'The edit is half done. Run the same command again to finish.';
  return new Failure(failure.message, [failure.remedy ?? [], rerun].flat().join('\n\n'), failure);
}
