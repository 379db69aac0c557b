import type { TargetRelease } from '../helm/cluster.js';
import type { ChartName } from '../helm/releases/revision.js';
import type { ClusterRef, Release } from '../objects/refs.js';
import type { Plan } from '../plan/plan.js';
import type { Step } from '../plan/step.js';
import type { Failure } from '../util/errors.js';

/** What a command decided and did. It is worth reporting even when the run failed. */
export interface Outcome<T = Step> {
  release: Release;
  /** Null when the run needed no cluster. */
  cluster: ClusterRef | null;
  chart?: ChartName | undefined;
  dryRun: boolean;
  steps: T[];
  plan?: Plan | undefined;
  /** How many of the plan's writes were made, if it ran. */
  wrote?: 'all' | 'part' | undefined;
  /** A refusal that concerns single objects is not here: it shows in their steps. */
  failure?: Failure | undefined;
}

export function outcomeOf<R extends object>({ cluster, release }: TargetRelease, dryRun: boolean, result: R) {
  // The marks of a restored copy name another namespace than its own.
  return { release: { name: release.name, namespace: cluster.namespace }, cluster: cluster.ref, dryRun, ...result };
}
