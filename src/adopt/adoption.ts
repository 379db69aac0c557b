import type { TargetRelease } from '../helm/cluster.js';
import type { Author } from '../ownership/attribution.js';
import type { OwnWrites } from '../plan/runner/writer.js';
import type { PlannerOptions, PlannerSource } from './facts.js';

/** One run's adoption: read the facts, plan with no I/O, and apply the plan. */
export interface Adoption {
  target: TargetRelease;
  source: PlannerSource;
  options: PlannerOptions;
  /** One time and one name for all the records of the run. Asking who we are costs a request, so only a write calls this. */
  author(): Promise<Author>;
  /** What the run has written so far, also by a plan from an earlier render. */
  written: OwnWrites;
}
