import type { Prediction } from '../compare/prediction.js';
import { MANAGERS } from '../managers/index.js';
import { isPresent, type Observed } from '../manifests/observed.js';
import { UsageError } from '../model/errors.js';
import { refuses } from '../model/finding.js';
import type { LiveObject, Located } from '../model/kubernetes.js';
import { isSameRelease, parseRelease } from '../model/marks.js';
import type { CheckOptions } from '../model/options.js';
import { type Classification, classify, type Policy } from '../ownership/classify.js';
import { releasedManagers, type StampOptions, stamp } from '../ownership/stamp.js';
import type { State } from '../ownership/states.js';
import { patchMetadata } from '../plan/actions.js';
import { decided, isRefused, type Plan, type Step } from '../plan/plan.js';
import type { Release } from '../report/schema.js';

/** What we do to one rendered object, and what Helm then will. */
export type AdoptionStep = Observed &
  Step<State> &
  Pick<Classification, 'owners'> & {
    /** Helm has not yet written it for this release, and would not but for a stamp. */
    firstWrite: boolean;
    /** It had the release's marks before the release had it. */
    preexisting: boolean;
    /** The field managers whose claims are gone by the time Helm writes. */
    released(manager: string): boolean;
    prediction?: Prediction | undefined;
    /** It is in the chart's `crds/`, and Helm will create it. */
    creates?: boolean;
    /** The fields of a custom resource that we applied after Helm. */
    synced?: string[];
  };

/** A live object that the release holds and the render lacks. */
export type DroppedStep = Located & Step<State> & { live: LiveObject; deleted: boolean };

export interface AdoptionPlan extends Plan<AdoptionStep> {
  dropped: DroppedStep[];
}

export function policyFor(release: Release, { from = [], fromRelease = [], moveFrom = [] }: CheckOptions = {}): Policy {
  const names = MANAGERS.map(({ name }) => name);
  const unknown = [from].flat().find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`--from names no manager: ${JSON.stringify(unknown)}`, `They are: ${names.join(', ')}.`);
  const parse = (texts: string[]) => [texts].flat().map((text) => parseRelease(text, release.namespace));
  const distinct = (releases: Release[]) =>
    releases.filter((one, index) => releases.findIndex((other) => isSameRelease(one, other)) === index);
  const moved = distinct(parse(moveFrom));
  if (moved.some((other) => isSameRelease(other, release)))
    throw new UsageError('--move-from names this very release', 'Name the release that has the objects now.');
  return { release, from: [from].flat(), fromReleases: distinct([...moved, ...parse(fromRelease)]), moveFrom: moved };
}

const nobody = () => false;

/** The object with nothing yet decided about it, also where it is an earlier step. */
export function undecided(object: Observed): Omit<AdoptionStep, 'state' | 'reason'> {
  const blank = { owners: undefined, prediction: undefined, firstWrite: false, preexisting: false, released: nobody };
  return { ...object, ...blank, notes: [], findings: [], actions: {} };
}

export function classified(object: Observed, policy: Policy): AdoptionStep {
  const { notes, ...decision } = classify(object, policy);
  const { live, copies } = object;
  const foreign = live && decision.state !== 'owned' && decision.state !== 'skipped';
  return {
    ...undecided(object),
    ...decision,
    ...(foreign && { firstWrite: true, released: releasedManagers(live.metadata, decision.owners) }),
    notes: copies.length > 1 ? [...notes, { code: 'rendered-twice', copies: copies.length }] : notes,
  };
}

export function withStamp(step: AdoptionStep, options: Omit<StampOptions, 'owners' | 'chart'>): AdoptionStep {
  if (step.state !== 'adoptable' || !isPresent(step)) return step;
  const ref = { ...step, apiVersion: step.resource.apiVersion };
  const stamped = stamp(ref, step.live.metadata, { ...options, owners: step.owners, chart: step.rendered });
  if (!stamped) return { ...step, ...decided('blocked', { code: 'no-room' }) };
  return {
    ...step,
    notes: [...step.notes, ...stamped.notes],
    actions: { stamp: [patchMetadata(step, stamped.patch)] },
  };
}

/** A refusing finding blocks an adoptable object. */
export function blockIfRefused(step: AdoptionStep): AdoptionStep {
  const blocks = step.state === 'adoptable' && step.findings.some(refuses);
  return blocks ? { ...step, state: 'blocked', reason: { code: 'findings' }, actions: {} } : step;
}

/** A dropped object that is someone else's is in nobody's way, unless Helm would delete it. */
export function refusedAmong<T extends Step, D extends Step>({
  steps,
  dropped = [],
}: {
  steps: T[];
  dropped?: D[];
}): (T | D)[] {
  return [...steps.filter(isRefused), ...dropped.filter(({ findings }) => findings.some(refuses))];
}

export function goesAhead(plan: { steps: Step[]; dropped?: Step[]; failure?: unknown }): boolean {
  return !plan.failure && refusedAmong(plan).length === 0;
}
