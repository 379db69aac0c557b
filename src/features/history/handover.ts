import type { Cluster } from '../../cluster/cluster.js';
import { blockLocked } from '../../cluster/locks.js';
import type { Plan } from '../../plan/plan.js';
import { hasActions } from '../../plan/step.js';
import { runSteps, type StepHooks } from '../../runner/steps.js';
import { BELONGS, type HandoverStep, LOCKED_TO_RELEASE } from './plan.js';

/** The server would refuse to change a locked object's marks, and by then its history would be gone. */
export function blockLockedObjects<S extends string>(cluster: Cluster, steps: HandoverStep<S | 'blocked'>[]) {
  return blockLocked(cluster, steps, hasActions, { state: 'blocked', reason: LOCKED_TO_RELEASE });
}

export function isBlocked({ state }: HandoverStep): boolean {
  return state === 'blocked';
}

/** Runs the plan of a handover. `done` is the state of an object whose marks are written. */
export function runHandover<S extends string>(
  cluster: Cluster,
  plan: Plan,
  steps: HandoverStep<S>[],
  { done, ...hooks }: { done: S } & Pick<StepHooks<HandoverStep<S>>, 'decide' | 'runHelm'>,
) {
  const written = ({ reason }: HandoverStep<S>) => ({
    state: done,
    reason: reason === BELONGS ? 'belonged to this release' : reason,
  });
  return runSteps(cluster, plan, steps, { ...hooks, written });
}
