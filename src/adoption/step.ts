import type { CheckedObject, DroppedObject } from '../checks/facts.js';
import { type Finding, refuses } from '../checks/findings.js';
import type { Observed, Present } from '../manifests/observed.js';
import { type Classification, classify, type Policy } from '../ownership/classify.js';
import { type Decision, decided, type State } from '../ownership/reason.js';
import { releasedManagers, type StampOptions, stamp } from '../ownership/stamp.js';
import { patchMetadata } from '../plan/action.js';
import { type Step, withWarnings } from '../plan/step.js';
import type { Outcome } from '../report/outcome.js';

/** What we do to one rendered object, and what Helm then will. */
export interface AdoptionStep extends CheckedObject, Step<State> {
  findings: Finding[];
  /** The field managers whose claims are gone by the time Helm writes. */
  released: string[];
  /** It is in the chart's `crds/`, and Helm will create it. */
  creates?: boolean;
  /** The fields of a custom resource that we applied after Helm. */
  applied?: string[];
}
export type LiveStep = AdoptionStep & Present;

export interface DroppedStep extends DroppedObject, Decision {
  findings: Finding[];
}

/** The decisions about a release's objects, and the plan that follows from them. */
export interface Planned extends Pick<Outcome<AdoptionStep>, 'steps' | 'plan' | 'failure' | 'wrote'> {
  dropped: DroppedStep[];
}
export interface AdoptionOutcome extends Outcome<AdoptionStep>, Planned {}

/** A step with this decision and nothing else, also where the object is an earlier step. */
export function stepOf(object: Observed, decision: Classification): AdoptionStep {
  const blank = { owners: undefined, prediction: undefined, way: undefined, firstWrite: false, preexisting: false };
  return { ...object, ...blank, listedBy: [], released: [], findings: [], actions: {}, ...decision };
}

export function classified(object: Observed, policy: Policy): AdoptionStep {
  const step = stepOf(object, classify(object, policy));
  const { live, copies } = object;
  const repeated = `is rendered ${copies.length} times; applying client-side, Helm then removes its live-only fields`;
  const foreign = live && step.state !== 'owned' && step.state !== 'skipped';
  return {
    ...(copies.length > 1 ? withWarnings(step, repeated) : step),
    ...(foreign && { firstWrite: true, released: releasedManagers(live.metadata, step.owners) }),
  };
}

export function withStamp(step: LiveStep, options: Omit<StampOptions, 'owners' | 'chart'>): AdoptionStep {
  const ref = { ...step, apiVersion: step.resource.apiVersion };
  const stamped = stamp(ref, step.live.metadata, { ...options, owners: step.owners, chart: step.rendered });
  if (!stamped) return { ...step, ...decided('blocked', { code: 'no-room' }) };
  return { ...withWarnings(step, ...stamped.warnings), actions: { stamp: [patchMetadata(step, stamped.patch)] } };
}

export function blockIfRefused(step: AdoptionStep): AdoptionStep {
  const blocks = step.state === 'adoptable' && step.findings.some(refuses);
  return blocks ? { ...step, state: 'blocked', reason: { code: 'findings' }, actions: {} } : step;
}

export function isRefused({ state, findings }: AdoptionStep): boolean {
  return state === 'conflict' || state === 'blocked' || findings.some(refuses);
}

/** A dropped object that is someone else's is in nobody's way, unless Helm would delete it. */
export function refusedAmong({ steps, dropped }: Planned): (AdoptionStep | DroppedStep)[] {
  return [...steps.filter(isRefused), ...dropped.filter(({ findings }) => findings.some(refuses))];
}

export function goesAhead(planned: Planned): boolean {
  return !planned.failure && refusedAmong(planned).length === 0;
}
