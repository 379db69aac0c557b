import type { Failure } from '../util/errors.js';
import type { WatchedHelm } from './deploy/progress.js';
import type { PlannerOptions } from './facts.js';
import type { AdoptionOptions } from './options.js';
import type { AdoptionOutcome } from './plan/step.js';

export interface DeploySettings extends AdoptionOptions {
  unknown?: PlannerOptions['unknown'];
  /** Helm's own output stays off stdout. */
  hidesHelm?: boolean | undefined;
  /** Sees each plan before its first write, and may refuse it. `started` says that Helm has rendered by then. */
  approve?: ((outcome: AdoptionOutcome, started: boolean) => Failure | undefined) | undefined;
}

export interface DeployOutcome extends AdoptionOutcome {
  /** How to name the chart again. */
  cliArgs: string[];
  /** Set once Helm was let through. Its output is here only where the context captures that. */
  helm?: WatchedHelm | undefined;
}
