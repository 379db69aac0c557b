import type { AdoptionStep, DroppedStep } from '../adoption/step.js';
import type { TargetRelease } from '../cluster/cluster.js';
import type { Failure } from '../model/errors.js';
import type { Step } from '../plan/plan.js';
import type { ClusterRef, Release } from './schema.js';

/** What an operation decided and did. It is worth reporting even when the run failed. */
export interface Outcome<T = Step> {
  release: Release;
  /** Null when the run needed no cluster. */
  cluster: ClusterRef | null;
  dryRun: boolean;
  steps: T[];
  /** How much of the plan the executor got through, if it ran. */
  wrote?: 'all' | 'part' | undefined;
  /** A refusal is not here: it shows in the steps. */
  failure?: Failure | undefined;
}

export interface AdoptionOutcome<T = AdoptionStep> extends Outcome<T> {
  dropped: DroppedStep[];
}

export function outcomeOf<R extends object>({ cluster, release }: TargetRelease, dryRun: boolean, result: R) {
  return { release, cluster: cluster.ref, dryRun, ...result };
}
