import type { ObjectRef, Release } from '../../../objects/refs.js';

/** In the order in which they are played. */
export const REHEARSAL_STEPS = [
  'adopt',
  'redeploy',
  'failed-upgrade',
  'rollback',
  'uninstall-former',
  'uninstall',
] as const;
export type StepName = (typeof REHEARSAL_STEPS)[number];

export const STEP_RESULTS = ['passed', 'refused', 'failed', 'lost', 'skipped'] as const;
export type StepResult = (typeof STEP_RESULTS)[number];

export const FATES = ['kept', 'created', 'deleted', 'recreated', 'transient'] as const;
export type Fate = (typeof FATES)[number];

export const REHEARSAL_STATES = ['kept', 'lost', 'removed', 'recreated', 'created', 'absent', 'copyable'] as const;
export type RehearsalState = (typeof REHEARSAL_STATES)[number];

/** What a scratch cluster cannot show. */
export const GAPS = [
  'admission-webhooks',
  'conversion-webhooks',
  'aggregated-apis',
  'operators',
  'containers',
  'pods',
  'pod-hooks',
  'volumes',
  'controllers',
] as const;
export type Gap = (typeof GAPS)[number];

/** What one step did to one object. */
export interface StepEffect extends ObjectRef {
  fate: Fate;
  changedFields: string[];
  podTemplateChanged: boolean;
  /** Its deletion, or its recreation, was nobody's to make. */
  lost: boolean;
  /** A controller made it on the scratch cluster, as it makes a Deployment's ReplicaSets. */
  generated: boolean;
}

/** A point in which the plan and the scratch cluster disagree. */
export interface Surprise extends ObjectRef {
  planned: 'create' | 'update' | 'delete' | 'none';
  fate: Fate;
  unplannedFields: string[];
  unchangedFields: string[];
}

export interface StepToPlay {
  name: StepName;
  /** The release that Helm is run on. */
  release: Release;
  /** For a rollback. */
  revision?: number;
}
