import type { Cluster } from '../../helm/cluster.js';
import { blockLocked } from '../../plan/locks.js';
import type { Plan } from '../../plan/plan.js';
import { runSteps, type StepHooks } from '../../plan/runner/steps.js';
import type { EditStep } from './plan.js';

/** The server would refuse to change a locked object's marks, and by then its history would be gone. */
export function blockLockedObjects<S extends string>(cluster: Cluster, steps: EditStep<S | 'blocked'>[]) {
  return blockLocked(cluster, steps, 'is locked to this release');
}

export function isBlocked({ state }: EditStep): boolean {
  return state === 'blocked';
}

/** Runs the plan of a handover. `done` is the state of an object whose marks are written. */
export function runHandover<S extends string>(
  cluster: Cluster,
  plan: Plan,
  steps: EditStep<S>[],
  { done, ...hooks }: { done: S } & Pick<StepHooks<EditStep<S>>, 'decide' | 'runHelm'>,
) {
  const written = ({ reason, reasonAfter = reason }: EditStep<S>) => ({ state: done, reason: reasonAfter });
  return runSteps(cluster, plan, steps, { ...hooks, written });
}
