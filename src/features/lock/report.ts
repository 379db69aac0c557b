import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { lockParts } from '../../ownership/lock-policy.js';
import { buildReport, countStates, type Result, reportedObject, resultOf } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import { TABLE_VIEWS, type Views } from '../../report/views.js';
import { Failure } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { count, indent } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { LOCK_STATES, type LockState, type LockStep, UNLOCK_STATES } from './plan.js';
import type { LockReport } from './schema.js';

export interface LockOutcome extends Outcome<LockStep> {
  remove: boolean;
  manifests: JsonMap[];
  /** What the user may not do. Nothing was written. */
  forbidden?: Failure | undefined;
  /** The objects for which the server's answer did not change in time. */
  lagging?: ObjectRef[];
}

export function lockResult(outcome: LockOutcome, wording: Wording): Result<LockReport> {
  const { steps, remove, dryRun, manifests, forbidden } = outcome;
  const objects = steps.map((step) => reportedObject(step, step.reason));
  // The policy is printed for someone else to apply.
  const printsPolicy = dryRun && !remove;
  const failure = printsPolicy ? undefined : failureOf(outcome, wording);
  const summary = countStates<LockState>(remove ? UNLOCK_STATES : LOCK_STATES, objects);
  const findings = [
    printsPolicy &&
      forbidden &&
      warning('not-locked', 'you lack permissions that a lock needs. Give this policy to an administrator.'),
    !failure &&
      !remove &&
      manifests.length === 0 &&
      warning('not-locked', 'nothing is locked, because the release has no adopted object with a guard.'),
    !failure && remove && steps.length === 0 && warning('not-locked', 'no object of this release was locked.'),
  ];
  const list = printsPolicy && ({ apiVersion: 'v1', kind: 'List', items: manifests } as const);
  return resultOf({ ...buildReport(outcome, summary, objects), ...list }, { failure, findings });
}

function failureOf(
  { release, remove, forbidden, failure, lagging = [] }: LockOutcome,
  { ours }: Wording,
): Failure | undefined {
  const again = (flag: string) => ours('lock', release.name, '-n', release.namespace, flag);
  if (forbidden) {
    const remedy = remove
      ? `Ask an administrator to run:\n  ${again('--remove')}`
      : `Ask an administrator to run this, or to apply the policy that this prints:\n  ${again('--dry-run')}`;
    return new Failure(forbidden.message, remedy);
  }
  if (failure) return new Failure(failure.message, 'Run the same command again to finish.', failure);
  if (lagging.length === 0) return undefined;
  const policy = nameOf(lockParts(release).policy);
  const which = `${count(lagging.length, 'object')}:\n\n${indent(lagging.map(nameOf))}`;
  if (remove)
    return new Failure(
      `${policy} is deleted, but the server still enforces it for ${which}`,
      'Check whether a GitOps tool puts it back.',
    );
  return new Failure(
    `${policy} is stored, but the server does not enforce it for ${which}`,
    "Check that the server's ValidatingAdmissionPolicy plugin is on, and that the objects and their Namespace are not\n" +
      `being deleted; then run this again. To delete the policy:\n  ${again('--remove')}`,
  );
}

export const LOCK_VIEWS: Views<LockReport> = {
  ...TABLE_VIEWS,
  manifests: ({ items, release }) =>
    items && {
      items,
      comment: [`The lock of ${describeRelease(release)}. It lists uids, so it fits this cluster only.`],
    },
};
