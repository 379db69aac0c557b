import { expect } from 'chai';
import { PODS } from '../../../src/objects/kubernetes.js';
import { runEdit } from '../../../src/plan/edit.js';
import { writeStage } from '../../../src/plan/plan.js';
import { Failure } from '../../../src/util/errors.js';

const target = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web', resource: PODS };
const PLAN = [writeStage('metadata', [{ type: 'patch', target, patch: {} }])];
const byNobody = { command: 'disown', author: { unknown: true } };

describe('an edit of a history or of marks', () => {
  for (const [name, { allowed = true, objection, ...edit }, calls, denial] of [
    ['checks, confirms and writes', {}, 'review confirm write'],
    ['makes the same checks in a dry run', { dryRun: true }, 'review confirm'],
    ['stops at a missing right', { allowed: false }, 'review', 'lacks 1 permission'],
    ['stops there in a dry run too', { allowed: false, dryRun: true }, 'review', 'lacks 1 permission'],
    ['stops at the last check', { objection: new Failure('no') }, 'review confirm', 'no'],
    ['asks nothing for a run that nobody signs', { signed: byNobody }, '', 'disown must be attributed'],
    ['needs no name when it has nothing to write', { signed: byNobody, plan: [] }, 'confirm write'],
    ['checks the rights that it is given', { needs: [], allowed: false }, 'confirm write'],
  ]) {
    it(name, async () => {
      const seen = new Set();
      const noting = (call, answer) => async () => seen.add(call) && answer;
      const cluster = {
        client: { concurrency: 1, request: noting('review', { status: { allowed } }) },
        context: { progress() {} },
        identity: async () => 'ann',
      };
      const steps = { confirm: noting('confirm', objection), write: noting('write', 'written') };
      const { denied, result } = await runEdit(cluster, { plan: PLAN, dryRun: false, ...steps, ...edit });
      expect([...seen].join(' ')).to.equal(calls);
      expect(result).to.equal(seen.has('write') ? 'written' : undefined);
      if (denial) expect(denied.message).to.include(denial);
      else expect(denied).to.equal(undefined);
    });
  }
});
