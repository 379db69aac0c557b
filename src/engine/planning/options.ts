import type { AdoptionOptions } from '../../model/options.js';
import type { Policy } from '../../ownership/classify.js';
import type { AdoptionStep } from '../../plan/adoption.js';
import type { Choices } from '../../plan/choices.js';
import type { History } from '../../releases/history.js';
import type { HelmApplyMode } from '../apply-mode.js';
import type { TargetRelease } from '../cluster.js';
import type { Predictor } from '../predict.js';
import type { Source } from '../source.js';
import type { FormerReleases } from './former-releases.js';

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
  choices: Choices;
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
