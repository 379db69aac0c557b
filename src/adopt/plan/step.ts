import type { LiveMetadata, MetadataPatch } from '../../objects/kubernetes.js';
import { ownEntry } from '../../objects/managed-fields.js';
import type { Observed, Present } from '../../objects/manifests/observed.js';
import { FIELD_MANAGER, RECORD, RESOURCE_POLICY } from '../../objects/marks.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { type Classification, classify, type Policy } from '../../ownership/classify.js';
import { type Decision, decided, type State } from '../../ownership/reason.js';
import { readRecord } from '../../ownership/record.js';
import { releasedManagers, type StampOptions, stamp } from '../../ownership/stamp.js';
import type { Action } from '../../plan/action.js';
import { patchMetadata } from '../../plan/action.js';
import type { Plan } from '../../plan/plan.js';
import type { Step } from '../../plan/step.js';
import type { Outcome } from '../../report/outcome.js';
import { Failure } from '../../util/errors.js';
import type { Finding } from '../../util/findings.js';
import { refuses, warning, withFindings } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { asMap, dig } from '../../util/json.js';
import type { HelmStart } from '../as-found/decision.js';
import type { CheckedObject, DroppedObject } from '../checks/facts.js';

/** What we do to one rendered object, and what Helm then will. */
export interface AdoptionStep extends CheckedObject, Step<State> {
  /** The field managers whose claims are gone by the time Helm writes. */
  released: string[];
  /** Fields to set in the render. A null makes a client-side Helm remove the live field. */
  renderEdit?: JsonMap | undefined;
  /** Its document in the revision "as found" that Helm starts from. A client-side Helm removes what only this has. */
  listedAs?: JsonMap | undefined;
  /** We replace those of a StatefulSet's pods that its controller cannot. */
  rollsPods?: boolean | undefined;
  /** The fields of a custom resource that we applied after Helm. */
  applied?: string[];
}
export type LiveStep = AdoptionStep & Present;

export interface DroppedStep extends DroppedObject, Decision {
  /** The write that keeps Helm from deleting it. */
  keeping?: Action | undefined;
}

/** The decisions about a release's objects, and the plan that follows from them. */
export interface Planned extends Pick<Outcome<AdoptionStep>, 'steps' | 'plan' | 'failure' | 'wrote'> {
  dropped: DroppedStep[];
  /** How Helm must be started for this plan. */
  helmStart?: HelmStart | undefined;
  /** How many operations of the plan run before Helm starts. */
  preceding?: number;
  /** An earlier run left this to do. Nothing else is planned, since the chart must be rendered again after it. */
  unfinished?: Plan | undefined;
  /** About the run as a whole. */
  findings?: Finding[];
}
export interface AdoptionOutcome extends Outcome<AdoptionStep>, Planned {}

/** A step with this decision and nothing else, also where the object is an earlier step. */
export function stepOf(object: Observed, decision: Classification): AdoptionStep {
  const blank = { owners: undefined, prediction: undefined, way: undefined, firstWrite: false, preexisting: false };
  const unplanned = {
    replacement: undefined,
    merged: undefined,
    stampChanges: undefined,
    renderEdit: undefined,
    podLabels: undefined,
    rollsPods: false,
  };
  return {
    ...object,
    ...blank,
    ...unplanned,
    listedBy: [],
    released: [],
    actions: {},
    ...decision,
  };
}

export function classified(object: Observed, policy: Policy): AdoptionStep {
  const step = stepOf(object, classify(object, policy));
  const { live, copies } = object;
  const repeated = `is rendered ${copies.length} times; applying client-side, Helm then removes its live-only fields`;
  const foreign = live && step.state !== 'owned' && step.state !== 'skipped';
  return {
    ...(copies.length > 1 ? withFindings(step, warning('rendered-twice', repeated, { times: copies.length })) : step),
    ...(foreign && { firstWrite: true, released: releasedManagers(live.metadata, step.owners) }),
  };
}

export function withStamp(step: LiveStep, options: Omit<StampOptions, 'owners' | 'chart'>): AdoptionStep {
  const ref = { ...step, apiVersion: step.resource.apiVersion };
  const stamped = stamp(ref, step.live.metadata, { ...options, owners: step.owners, chart: step.rendered });
  if (!stamped) return { ...step, ...decided('blocked', { code: 'no-room' }) };
  return { ...withFindings(step, ...stamped.findings), actions: { stamp: [patchMetadata(step, stamped.patch)] } };
}

/** The live object's metadata once the stamp is in. */
export function stampedMetadata({ live, actions, resource }: LiveStep): LiveMetadata {
  const {
    labels = {},
    annotations = {},
    managedFields,
  } = asMap(dig(actions.stamp?.[0], 'patch', 'metadata')) as MetadataPatch;
  const { metadata } = live;
  const guard = [RECORD, RESOURCE_POLICY].filter((key) => annotations[key]);
  const claims = (managedFields ?? metadata.managedFields ?? []).filter(
    ({ manager }) => guard.length === 0 || manager !== FIELD_MANAGER,
  );
  return {
    ...metadata,
    labels: withLabels(metadata.labels, labels),
    annotations: withLabels(metadata.annotations, annotations),
    managedFields: guard.length > 0 ? [...claims, ownEntry(resource.apiVersion, ...guard)] : claims,
  };
}

export function withRecordDamage(step: AdoptionStep): AdoptionStep {
  const record = step.state === 'owned' && step.live && readRecord(step, step.live.metadata);
  return record instanceof Failure
    ? withFindings(step, warning('partial-record', `${record.message}, so the object stays guarded. ${record.remedy}`))
    : step;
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

export function isAdopted({ state, preexisting, live }: AdoptionStep): boolean {
  return state === 'adoptable' || preexisting || live?.metadata.annotations?.[RECORD] !== undefined;
}
