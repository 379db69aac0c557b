import { sayReason } from '../../cli/prose/reasons.js';
import type { Result } from '../../cli/reports/result.js';
import { STATES } from '../../ownership/states.js';
import { buildReport, countStates, reportedObject, warningLines } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import type { VerifyObject, VerifyReport } from './schema.js';
import type { Verification, VerifyOptions, VerifyProblem } from './verification.js';

const PLAIN = {
  deleted: 'was deleted since the capture',
  recreated: 'was recreated since the capture',
  absent: 'does not exist',
  'not-deployed': "is stamped, but not yet deployed: it is not in the release's stored manifest",
  'live-only-guard': 'is guarded on the live side only: an uninstall would delete it',
  'manifest-only-guard': 'is guarded in the stored manifest only: a rollback would delete it',
  'guard-lost': 'has lost its guard: an upgrade ran without the post-renderer',
  'record-erased': 'has lost its record, as in a forced replace: the next adoption or guarded deploy writes it again',
  'undeployed-guard': 'is guarded on the live side only: a failed atomic install would delete it',
};

function sayProblem(problem: VerifyProblem): string {
  if (problem.code === 'renewed-mark')
    return `has ${problem.claim.manager.title}'s mark again (${problem.claim.evidence})`;
  if (problem.code !== 'not-owned') return PLAIN[problem.code];
  return `is not owned by the release: it ${problem.reason.code === 'unowned' ? 'has no owner' : sayReason(problem.reason)}`;
}

export function verifyResult(
  outcome: Outcome<Verification>,
  { anyOwner, since }: VerifyOptions & { since?: string | undefined },
): Result<VerifyReport> {
  const objects = outcome.steps.map((step): VerifyObject => {
    const { warnings, ...object } = reportedObject(step);
    const { deployed, guard, adoptedBy, failures, doubts } = step;
    const checks = { deployed, guard, adoptedBy, failures: failures.map(sayProblem), since: step.since };
    return { ...object, warnings: [...warnings, ...doubts.map(sayProblem)], ...checks };
  });
  const total = (matches: (object: VerifyObject) => unknown) => objects.filter(matches).length;
  const ours = (object: VerifyObject) => object.state === 'owned' && !anyOwner;
  const summary = {
    ...countStates(STATES, objects),
    notDeployed: total((object) => ours(object) && !object.deployed),
    halfGuarded: total((object) => ours(object) && ['live', 'manifest'].includes(object.guard)),
    ...(since !== undefined && {
      deleted: total((object) => object.since?.fate === 'deleted'),
      recreated: total((object) => object.since?.fate === 'recreated'),
      changed: total((object) => object.since?.changedFields.length),
      podTemplatesChanged: total((object) => object.since?.podTemplateChanged),
    }),
    failed: total(({ failures }) => failures.length),
  };
  return {
    report: buildReport(outcome, summary, objects),
    warnings: warningLines(objects, ({ code }) => code !== 'unguarded'),
  };
}
