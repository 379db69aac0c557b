import { refuseIfBusy } from '../../helm/history-trouble.js';
import { revisionsListing } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { unattributed } from '../../ownership/attribution.js';
import { backUpHistory, confirmHistory, removeFromHistory } from '../../plan/history.js';
import type { Plan } from '../../plan/plan.js';
import { defaultBackupPath } from '../../system/backup-path.js';
import type { Planning } from '../planning.js';
import type { AdoptionStep } from './step.js';

/**
 * Takes the objects out of the history of each --move-from release, after a backup. Every object that this release will
 * hold leaves, also one that has already moved or does not exist.
 */
export async function planMoves(
  { target: { cluster }, policy, options, formerReleases, author }: Planning,
  steps: AdoptionStep[],
): Promise<Plan> {
  const objects = steps.filter(({ state }) => ['adoptable', 'owned', 'absent'].includes(state));
  const plan: Plan = [];
  for (const release of policy.moveFrom) {
    const history = await formerReleases.historyOf(release, objects);
    const revisions = history ? revisionsListing(history, objects) : [];
    if (!history || revisions.length === 0) continue;
    refuseIfBusy(cluster, history);
    const anonymous = options.route.stamps && unattributed(await author(), 'moving objects from another release');
    if (anonymous) throw anonymous;
    const file = defaultBackupPath(`${release.namespace}.${release.name}-history.yaml`, cluster.context.env);
    plan.push(
      backUpHistory(revisions, file, wordingFor(cluster)),
      ...removeFromHistory(history, objects),
      confirmHistory(history, objects),
    );
  }
  return plan;
}
