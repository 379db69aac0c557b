import { sayReason } from '../../cli/prose/reasons.js';
import type { Result } from '../../cli/reports/result.js';
import { Failure } from '../../model/errors.js';
import { nameOf, refOf } from '../../model/kubernetes.js';
import { count, indent } from '../../model/text.js';
import type { Wording } from '../../model/wording.js';
import { lockParts } from '../../ownership/lock-policy.js';
import { buildReport, countStates, warningLines } from '../../report/build.js';
import type { WithFindings } from '../../report/schema.js';
import { LOCK_STATES, type LockReason, UNLOCK_STATES } from './plan.js';
import type { LockOutcome } from './run.js';
import type { LockReport } from './schema.js';

const REASONS: Record<LockReason, string> = {
  listed: 'the server refuses to delete it, or to take it from this release',
  adopted: 'was adopted',
  released: 'only its guard protects it now',
  'not-owned': sayReason({ code: 'not-owned' }),
  'no-guard': 'was not adopted, or has no guard',
  terminating: sayReason({ code: 'terminating' }),
  exempt: 'is of a kind that admission policies do not apply to',
};

export function lockResult(outcome: LockOutcome, wording: Wording): Result<WithFindings<LockReport>> {
  const { steps, remove, dryRun, manifests, forbidden } = outcome;
  const objects = steps.map((step) => ({
    ...refOf(step),
    state: step.state,
    reason: REASONS[step.reason],
    warnings: step.reason === 'exempt' ? ['cannot be locked: only its guard protects it'] : [],
    findings: [],
  }));
  // The policy is printed for someone else to apply.
  const printsPolicy = dryRun && !remove;
  const failure = printsPolicy ? undefined : failureOf(outcome, wording);
  const summary = countStates(remove ? UNLOCK_STATES : LOCK_STATES, objects);
  const warnings = warningLines(objects);
  if (printsPolicy && forbidden)
    warnings.push('Warning: you lack permissions that a lock needs. Give this policy to an administrator.');
  if (!failure && !remove && manifests.length === 0)
    warnings.push('Warning: nothing is locked, because the release has no adopted object with a guard.');
  if (!failure && remove && steps.length === 0) warnings.push('Warning: no object of this release was locked.');
  const list = printsPolicy && ({ apiVersion: 'v1', kind: 'List', items: manifests } as const);
  return { report: { ...buildReport(outcome, summary, objects, failure), objects, ...list }, failure, warnings };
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
