import { STATES } from '../../ownership/reason.js';
import { buildReport, countStates } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import type { VerifySettings } from './options.js';
import type { VerifyObject, VerifyReport } from './schema.js';

export function verifyReport(
  outcome: Omit<Outcome, 'steps'>,
  objects: VerifyObject[],
  { anyOwner, since }: VerifySettings,
  { failures, isComplete }: { failures: string[]; isComplete: boolean },
): VerifyReport {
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
    failed: total((object) => object.failures.length) + Number(failures.length > 0),
  };
  const verdict = summary.failed > 0 ? 'failed' : isComplete ? 'passed' : 'incomplete';
  return { ...buildReport(outcome, summary as VerifyReport['summary'], objects), verdict, failures };
}
