import { finding } from '../model/finding.js';
import type { LiveObject, Located } from '../model/kubernetes.js';
import { parseRelease } from '../model/marks.js';
import type { CheckOptions } from '../model/options.js';
import { decided, isRefused, type Plan, type Step } from '../model/plan.js';
import type { Release } from '../model/report.js';
import type { State } from '../model/states.js';
import { type Classification, classify, type Policy } from '../ownership/classify.js';
import { type StampOptions, stamp } from '../ownership/stamp.js';
import { patchMetadata } from './actions.js';
import { isPresent, type Observed } from './observed.js';
import type { Prediction } from './prediction.js';

/** What we do to one rendered object, and what Helm then will. */
export type AdoptionStep = Observed &
  Step<State> &
  Pick<Classification, 'owners'> & {
    prediction?: Prediction | undefined;
    /** The fields of a custom resource that we applied after Helm. */
    synced?: string[];
  };

/** A live object that the release holds and the render lacks. */
export type DroppedStep = Located & Step<State> & { live: LiveObject; deleted: boolean };

export interface AdoptionPlan extends Plan<AdoptionStep> {
  dropped: DroppedStep[];
}

export function policyFor(release: Release, { from = [], fromRelease = [] }: CheckOptions = {}): Policy {
  return { release, from, fromReleases: fromRelease.map((text) => parseRelease(text, release.namespace)) };
}

export function classified(object: Observed, policy: Policy): AdoptionStep {
  const { notes, ...decision } = classify(object, policy);
  const { length } = object.copies;
  return {
    ...object,
    owners: undefined,
    prediction: undefined,
    ...decision,
    notes: length > 1 ? [...notes, { code: 'rendered-twice', copies: length }] : notes,
    findings: [],
    actions: {},
  };
}

export function withStamp(step: AdoptionStep, options: Omit<StampOptions, 'owners' | 'chartKeeps'>): AdoptionStep {
  if (step.state !== 'adoptable' || !isPresent(step)) return step;
  const stamped = stamp({ ...step, apiVersion: step.resource.apiVersion }, step.live.metadata, {
    ...options,
    owners: step.owners,
    chartKeeps: step.rendered.keep,
  });
  if (!stamped) return { ...step, ...decided('blocked', { code: 'no-room' }) };
  const actions = { ...step.actions, stamp: [patchMetadata(step, stamped.patch)] };
  return { ...step, notes: [...step.notes, ...stamped.notes], actions };
}

export function withPrediction(step: AdoptionStep, prediction: Prediction): AdoptionStep {
  const { failures, notes } = prediction;
  const findings = failures.length > 0 ? [finding({ code: 'helm-fails', failures })] : [];
  return { ...step, prediction, notes: [...step.notes, ...notes], findings: [...step.findings, ...findings] };
}

/** A refusing finding blocks an adoptable object. */
export function judged(step: AdoptionStep): AdoptionStep {
  const blocks = step.state === 'adoptable' && step.findings.some(({ severity }) => severity === 'refuse');
  return blocks ? { ...step, state: 'blocked', reason: { code: 'findings' }, actions: {} } : step;
}

export function goesAhead({ steps, failure }: { steps: Step[]; failure?: unknown }): boolean {
  return !failure && !steps.some(isRefused);
}
