import type { HelmApplyMode } from '../cluster/apply-mode.js';
import type { TargetRelease } from '../cluster/cluster.js';
import type { FormerReleases } from '../cluster/former-releases.js';
import type { Source } from '../cluster/source.js';
import type { AdoptionOptions } from '../model/options.js';
import type { Policy } from '../ownership/classify.js';
import type { History } from '../releases/history.js';
import type { Overrides } from './overrides.js';
import type { Predictor } from './predict.js';
import type { AdoptionStep } from './step.js';

export interface PlannerOptions extends AdoptionOptions {
  route: 'stamp' | 'post-render' | 'deploy' | 'diff';
  dryRun: boolean;
  mode: HelmApplyMode;
  /** Work out every field that changes, as `diff` does. */
  detail?: boolean | undefined;
}

export type PlannerSource = Pick<Source, 'objects' | 'crds' | 'installs' | 'skipsHooks' | 'confirmCrds'> &
  Partial<Pick<Source, 'origin'>> & {
    /** The steps for `crds/`, where an earlier plan has dealt with those. */
    chartCrds?: AdoptionStep[];
  };

/** What every part of the planning knows. */
export interface Planning {
  target: TargetRelease;
  source: PlannerSource;
  options: PlannerOptions;
  policy: Policy;
  choices: Overrides;
  formerReleases: FormerReleases;
  predictor: Predictor;
  /** False where the release's history cannot be read, or this run has no need to. */
  knowsHistory: boolean;
  history: History | undefined;
}

/** The bare command and the post-renderer check what they adopt; the others check the whole release. */
export function checksAll({ route }: PlannerOptions): boolean {
  return route === 'deploy' || route === 'diff';
}
