/** What the runner needs for the operations that only an adoption has, and for a run that fails half-way. */

import type { TargetRelease } from '../../helm/cluster.js';

import { SETTLE } from '../../plan/plan.js';
import type { Perform, RunHooks } from '../../plan/runner/run-plan.js';
import { awaitCrds, migrateCrds } from '../crds/apply.js';
import { prune, pruneBeside, storePruned } from '../prune/apply.js';
import { endSwitches, switchServices } from '../switch/apply.js';
import { settle } from './forget.js';
import { carryRevisions, labelPods, rollPods } from './pods.js';
import { REVERT, revertSwap } from './revert.js';

export function adoptionHooks({
  release,
}: TargetRelease): Pick<RunHooks, 'performBeside' | 'onFailure'> & { perform: Perform } {
  return {
    performBeside(writer, operation, helm) {
      if (operation.type === 'prune') return pruneBeside(writer, operation, helm);
      return operation.type === 'roll-pods'
        ? rollPods(writer, operation, helm)
        : switchServices(writer, operation, helm);
    },
    onFailure: [REVERT, SETTLE],
    async perform(writer, operation, run) {
      switch (operation.type) {
        case 'label-pods':
          return labelPods(writer, operation);
        case 'carry-revisions':
          return carryRevisions(writer, operation);
        case 'revert-swap':
          return revertSwap(writer, release, run);
        case 'end-switches':
          return endSwitches(writer, operation);
        case 'await-crds':
          return awaitCrds(writer, operation);
        case 'migrate-crds':
          return migrateCrds(writer, operation);
        case 'prune':
          return prune(writer, operation);
        case 'store-pruned':
          return storePruned(writer, operation);
        case 'settle':
          return settle(writer, release, run);
      }
    },
  };
}
