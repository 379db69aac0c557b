import { confirmRemoved, refuseIfBusy } from '../cluster/history.js';
import { lockedAmong } from '../cluster/locks.js';
import { isPresent } from '../manifests/observed.js';
import { Failure } from '../model/errors.js';
import { keyOf, nameOf } from '../model/kubernetes.js';
import { describeRelease } from '../model/marks.js';
import { some } from '../model/text.js';
import { namedRelease } from '../ownership/classify.js';
import { removeFromHistory } from '../plan/history.js';
import { decided, type WriteStage } from '../plan/plan.js';
import { type History, listingIn } from '../releases/history.js';
import type { Planning } from './planning.js';
import type { AdoptionStep } from './step.js';

/** The history of a --move-from release, with the objects that leave it. */
export interface Move {
  history: History;
  objects: AdoptionStep[];
  stages: WriteStage[];
}

/** Every object that this release will hold leaves, also one that has already moved or does not exist. */
export async function planMoves({ target, policy, formerReleases }: Planning, steps: AdoptionStep[]): Promise<Move[]> {
  const objects = steps.filter(({ state }) => ['adoptable', 'owned', 'absent'].includes(state));
  const moves: Move[] = [];
  for (const release of policy.moveFrom) {
    const history = await formerReleases.historyOf(
      release,
      objects.map(({ live }) => live?.metadata),
    );
    const stages = history ? removeFromHistory(history, objects) : [];
    if (!history || stages.length === 0) continue;
    refuseIfBusy(target.cluster, history);
    moves.push({ history, objects, stages });
  }
  return moves;
}

export async function confirmMoves({ target }: Planning, moves: Move[]): Promise<void> {
  for (const { history, objects } of moves) await confirmRemoved(target.cluster, history, objects);
}

/** The server would refuse to give a locked object to this release, or to delete it. */
export async function blockLocked(
  { target }: Planning,
  steps: AdoptionStep[],
  leaves: (step: AdoptionStep) => unknown,
): Promise<AdoptionStep[]> {
  const locked = new Set((await lockedAmong(target.cluster, steps.filter(isPresent).filter(leaves))).map(keyOf));
  return steps.map((step) =>
    locked.has(keyOf(step)) && step.state !== 'skipped'
      ? { ...step, ...decided('blocked', { code: 'locked' }), actions: {} }
      : step,
  );
}

/** An upgrade of the former release may have landed meanwhile, and need not have touched the objects to list them again. */
export async function confirmTaken({ policy, formerReleases }: Planning, steps: AdoptionStep[]): Promise<void> {
  formerReleases.forget();
  for (const release of policy.fromReleases) {
    const taken = steps.filter(
      ({ state, owners }) => state === 'adopted' && namedRelease(owners?.release, policy) === release,
    );
    if (taken.length === 0) continue;
    const history = await formerReleases.historyOf(
      release,
      taken.map(({ live }) => live?.metadata),
    );
    const listed = taken.filter((step) => listingIn(history, step) === 'deletable');
    if (listed.length === 0) continue;
    throw new Failure(
      `${describeRelease(release)} was upgraded while this run was writing, and its uninstall would now delete ${some(listed.map(nameOf))}`,
      `Take them out of its chart, and add --move-from ${release.namespace}/${release.name}.`,
    );
  }
}
