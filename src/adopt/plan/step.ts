import type { Flag } from '../../helm/pflag.js';
import type { Difference } from '../../objects/compare/compare.js';
import { differences } from '../../objects/compare/compare.js';
import { formatPath } from '../../objects/compare/path.js';
import type { Effect, Prediction } from '../../objects/compare/prediction.js';
import type { Existing, LiveMetadata, MetadataPatch } from '../../objects/kubernetes.js';
import { ownEntry } from '../../objects/managed-fields.js';
import type { Observed, Present } from '../../objects/manifests/observed.js';
import { FIELD_MANAGER, RECORD, RESOURCE_POLICY } from '../../objects/marks.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { type Classification, classify, type Policy } from '../../ownership/classify.js';
import type { Holding } from '../../ownership/enclosures.js';
import type { ListingRelease } from '../../ownership/former-releases.js';
import type { ChartCrd, Decision, State, Superseded } from '../../ownership/reason.js';
import { readRecord } from '../../ownership/record.js';
import { releasedManagers } from '../../ownership/stamp.js';
import type { Action, PatchAction } from '../../plan/action.js';
import type { Plan } from '../../plan/plan.js';
import type { Step } from '../../plan/step.js';
import type { Switch } from '../../plan/switch.js';
import type { Outcome } from '../../report/outcome.js';
import { Failure } from '../../util/errors.js';
import type { FindingCode } from '../../util/findings.js';
import { type Finding, refuses, warning, withFindings } from '../../util/findings.js';
import { asMap, type JsonMap } from '../../util/json.js';

/** What a run does to a rendered object before Helm writes it. */
export type Treatment =
  | { type: 'leave' }
  /** Only its metadata is written. */
  | { type: 'stamp'; stamp: PatchAction }
  /** It loses the live fields that the chart does not set. */
  | ({ type: 'exact'; merged: JsonMap } & Cleared)
  /** Helm's own merge would leave `merged`, and so not deliver the chart. */
  | ({ type: 'deliver'; merged: JsonMap } & Cleared)
  | Replacing;

/** It is deleted and created again, because an immutable field changes. */
export interface Replacing extends Cleared {
  type: 'replace';
  /** The content that it has until Helm writes. Undefined where Helm creates it. */
  interim: JsonMap | undefined;
  /** Why the server would not take the old object again. */
  irreversible: string | undefined;
}

interface Cleared {
  stamp: PatchAction | undefined;
  /** Where it loses live fields: the content that Helm's own merge would have left. */
  merged: JsonMap | undefined;
  /** Fields to set in the render. A null makes a client-side Helm remove the live field. */
  renderEdit?: JsonMap | undefined;
}

/** A rendered object: whose it is, what we do to it, and what Helm then will. */
export interface AdoptionStep extends Observed, Classification, Step<State> {
  treatment: Treatment;
  /** Helm has not yet written it for this release, and only a stamp lets it. */
  firstWrite: boolean;
  /** It had the release's marks before any deployed revision listed it. */
  preexisting: boolean;
  listedBy: ListingRelease[];
  /** The other managers that have or had it. */
  holdings: Holding[];
  /** The field managers whose entries are gone by the time Helm writes. */
  released: string[];
  /** Undefined where nothing suggests that Helm changes it. */
  prediction: Prediction | undefined;
  /** The path of a field that the chart drops, and that keeps its value because a controller sets it from now on. */
  yields: string[] | undefined;
  /** Its document in the revision "as found" that Helm starts from. A client-side Helm removes what only this has. */
  listedAs: JsonMap | undefined;
}
export type LiveStep = AdoptionStep & Present;

/** A live object that the render lacks, and that the release's manifest lists or --prune deletes. */
export interface DroppedStep extends Existing, Decision {
  /** Helm deletes it, because it has no `keep`; or we do, because it is superseded. */
  deleted: boolean;
  /** The write that keeps Helm from deleting it. */
  keeping?: Action | undefined;
}

/** How our own Helm must be started. */
export interface HelmStart {
  /** Set where it has to find our revision: it then installs over that, or upgrades from it. */
  verb: 'install' | 'upgrade' | undefined;
  /** The revision that it starts from has a chart, and so has values to reuse. */
  hasChart: boolean;
  /** It runs without its `--atomic`, and if it fails, we roll back. */
  rollsBack: boolean;
  /** We apply the chart's `crds/` in its place. */
  skipsCrds?: boolean;
  /** A revision holds the state before this run. */
  canGoBack: boolean;
}

/** The decisions about a release's objects, and the plan that follows from them. */
export interface Planned extends Pick<Outcome<AdoptionStep>, 'steps' | 'plan' | 'failure' | 'wrote' | 'chart'> {
  dropped: DroppedStep[];
  switches?: Switch[];
  /** For a refusal: what trials have shown to get the run through. */
  wayOut?: WayOut;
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
  return {
    ...object,
    treatment: { type: 'leave' },
    owners: undefined,
    firstWrite: false,
    preexisting: false,
    listedBy: [],
    holdings: [],
    released: [],
    prediction: undefined,
    yields: undefined,
    listedAs: undefined,
    actions: {},
    ...decision,
  };
}

export function stampOf({ treatment }: AdoptionStep): PatchAction | undefined {
  return treatment.type === 'leave' ? undefined : treatment.stamp;
}

export function withStamp<T extends AdoptionStep>(step: T, stamp: PatchAction | undefined): T {
  const { treatment } = step;
  if ('merged' in treatment) return { ...step, treatment: { ...treatment, stamp } };
  return { ...step, treatment: stamp ? { type: 'stamp', stamp } : { type: 'leave' } };
}

export function replacementOf({ treatment }: AdoptionStep): Replacing | undefined {
  return treatment.type === 'replace' ? treatment : undefined;
}

/** The user, or a rollback, has asked for more than Helm's own write. */
export function isCleared({ treatment: { type } }: AdoptionStep): boolean {
  return type === 'exact' || type === 'replace';
}

/** A client-side Helm gives the planned object only from an old manifest of ours. */
export function needsListing(step: AdoptionStep): boolean {
  const isClientSide = step.prediction?.effect?.write.method === 'client';
  return mergedOf(step) !== undefined && (isCleared(step) || isClientSide);
}

/** Set where Helm's own merge would not give the planned object. */
export function mergedOf({ treatment }: AdoptionStep): JsonMap | undefined {
  return 'merged' in treatment ? treatment.merged : undefined;
}

/** Its writes, by the name of their stage. */
export function writesOf(step: AdoptionStep): Step['actions'] {
  return { ...step.actions, stamp: [stampOf(step) ?? []].flat() };
}

export function isWritten({ state }: AdoptionStep): boolean {
  return state !== 'skipped';
}

/** Helm writes it for the first time for this release. */
export function isAdopting({ firstWrite, preexisting }: AdoptionStep): boolean {
  return firstWrite || preexisting;
}

/** For a CRD in the chart's `crds/`: what Helm does to it. */
export function chartCrdOf({ reason }: AdoptionStep): ChartCrd | undefined {
  return reason.code === 'chart-crd' ? reason : undefined;
}

/** It is a hook, and Helm runs it in this deploy. */
export function isRunningHook({ reason }: AdoptionStep): boolean {
  return reason.code === 'hook' && reason.runsAt !== undefined;
}

export function supersededOf({ reason }: AdoptionStep | DroppedStep): Superseded | undefined {
  return reason.code === 'superseded' ? reason : undefined;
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

/** The live object's metadata once the stamp is in. */
export function stampedMetadata(step: LiveStep): LiveMetadata {
  const { live, resource } = step;
  const { labels = {}, annotations = {}, managedFields } = asMap(stampOf(step)?.patch.metadata) as MetadataPatch;
  const { metadata } = live;
  const guard = [RECORD, RESOURCE_POLICY].filter((key) => annotations[key]);
  const entries = (managedFields ?? metadata.managedFields ?? []).filter(
    ({ manager }) => guard.length === 0 || manager !== FIELD_MANAGER,
  );
  return {
    ...metadata,
    labels: withLabels(metadata.labels, labels),
    annotations: withLabels(metadata.annotations, annotations),
    managedFields: guard.length > 0 ? [...entries, ownEntry(resource.apiVersion, ...guard)] : entries,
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
  return blocks ? { ...withStamp(step, undefined), state: 'blocked', reason: { code: 'findings' }, actions: {} } : step;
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

export function effectOn(object: AdoptionStep): Effect | undefined {
  return object.state === 'skipped' ? undefined : object.prediction?.effect;
}

/** More flags for the run. With `deploys`, our own deploy takes the place of its route. */
export interface Attempt {
  flags: Flag[];
  deploys: boolean;
}

export interface WayOut {
  /** The run goes through with this. Undefined where no flags get it there. */
  command: (Attempt & { accepts: FindingCode[] }) | undefined;
  /** The flags that only lead to another refusal, or to a loss. */
  useless: string[];
}

/** The fields that only --exact removes. */
export function liveOnlyOf(step: AdoptionStep): Difference[] {
  const [merged, effect] = [mergedOf(step), effectOn(step)];
  if (!merged || !effect || !isCleared(step)) return [];
  // What the server fills in again is not among the changes.
  const changed = new Set(effect.changes.map(({ path }) => formatPath(path)));
  return differences(merged, effect.after, effect.write.schema).filter(({ path }) => changed.has(formatPath(path)));
}
