/** A rollback is needed in a hurry. So it keeps an object whose deletion would be refused, and goes on. */

import { holdsData, isClaim, isCustomResource, isSecret } from '../../objects/kubernetes.js';
import { EDIT_FIELD_MANAGER, RESOURCE_POLICY } from '../../objects/marks.js';
import { isWorkload } from '../../objects/workloads/workloads.js';
import { decided } from '../../ownership/reason.js';
import { type FindingCode, refuses, warning } from '../../util/findings.js';
import { cascade } from '../checks/cascade.js';
import { runChecks } from '../checks/findings.js';
import { inUse } from '../checks/in-use.js';
import { runFacts } from '../checks/run-facts.js';
import { secretOverwrite } from '../checks/secret-overwrite.js';
import type { Facts } from '../facts.js';
import { keepingAction } from './dropped.js';
import type { AdoptionStep, DroppedStep } from './step.js';

export function withLossesSpared(facts: Facts, steps: AdoptionStep[], dropped: DroppedStep[]): DroppedStep[] {
  const { options, overrides } = facts;
  if (options.route !== 'rollback' || !dropped.some(({ deleted }) => deleted)) return dropped;
  const findingsOf = runChecks(runFacts(facts, steps, dropped), [cascade, inUse, secretOverwrite]);
  const reasonFor = (step: DroppedStep) =>
    // A workload that stayed would go on running beside the old version.
    holdsData(step) || !(isWorkload(step) || isCustomResource(step))
      ? overrides.applyOverrides(step, findingsOf(step)).find(refuses)?.code
      : undefined;
  const keepsClaim = dropped.some((step) => isClaim(step) && reasonFor(step));
  const next = dropped.map((step) => {
    const opensClaim = keepsClaim && step.deleted && isSecret(step) && !overrides.allows('secret-overwrite', step);
    const code = reasonFor(step) ?? (opensClaim ? 'secret-overwrite' : undefined);
    return code ? spared(step, code) : step;
  });
  // What stays may need others that would have gone with it.
  return next.some((step, index) => step !== dropped[index]) ? withLossesSpared(facts, steps, next) : next;
}

const WHY: Partial<Record<FindingCode, string>> = {
  cascade: 'data would be lost with it',
  'in-use': 'an object that stays refers to it',
  'secret-overwrite': 'its values may be the only copy',
};

function spared(step: DroppedStep, code: FindingCode): DroppedStep {
  const annotations = { [RESOURCE_POLICY]: 'keep' };
  const note = `is not in that revision, but ${WHY[code]}. So it gets ${RESOURCE_POLICY}=keep, and stays`;
  return {
    ...step,
    ...decided(step.state, { code: 'dropped', kept: true }, ...step.findings, warning('kept', note, { because: code })),
    deleted: false,
    // Under our usual field manager, this keep would later be taken for a guard.
    keeping: keepingAction(step, { annotations }, EDIT_FIELD_MANAGER),
  };
}
