import { refuseIfBusy } from '../../helm/releases/busy.js';
import { revisionsListing } from '../../helm/releases/history.js';
import { unattributed } from '../../ownership/attribution.js';
import { backUpHistory, confirmHistory, removeFromHistory } from '../../plan/history.js';
import type { Plan } from '../../plan/plan.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import type { AdoptionStep } from './step.js';

/**
 * Takes the objects out of the history of each --move-from release, after a backup. Every object that this release will
 * hold leaves, also one that has already moved or does not exist.
 */
export function planMoves(
  { policy, options, wording, historyOf, author, backupPath }: Facts,
  steps: AdoptionStep[],
): Plan {
  const objects = steps.filter(({ state }) => ['adoptable', 'owned', 'absent'].includes(state));
  const plan: Plan = [];
  for (const release of policy.moveFrom) {
    const history = historyOf(release, objects);
    const revisions = history ? revisionsListing(history, objects) : [];
    if (!history || revisions.length === 0) continue;
    refuseIfBusy(wording, history);
    const anonymous = can(options.route, 'write') && unattributed(author(), 'moving objects from another release');
    if (anonymous) throw anonymous;
    const file = backupPath(`${release.namespace}.${release.name}-history.yaml`);
    plan.push(
      backUpHistory(revisions, file, wording),
      ...removeFromHistory(history, objects),
      confirmHistory(history, objects),
    );
  }
  return plan;
}
