/** What the runner needs for the operations of a replacement, and for a run that fails half-way. */

import type { TargetRelease } from '../../helm/cluster.js';
import { SETTLE } from '../../plan/plan.js';
import type { Perform, RunHooks } from '../../plan/runner/run-plan.js';
import { settle } from './forget.js';
import { carryRevisions, labelPods, rollPods } from './pods.js';
import { REVERT, revertSwap } from './revert.js';

export function replacementHooks({
  release,
}: TargetRelease): Pick<RunHooks, 'rollPods' | 'onFailure'> & { perform: Perform } {
  return {
    rollPods,
    onFailure: [REVERT, SETTLE],
    async perform(writer, operation, run) {
      switch (operation.type) {
        case 'label-pods':
          return labelPods(writer, operation);
        case 'carry-revisions':
          return carryRevisions(writer, operation);
        case 'revert-swap':
          return revertSwap(writer, release, run);
        case 'settle':
          return settle(writer, release, run);
      }
    },
  };
}
