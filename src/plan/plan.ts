import type { Driver } from '../helm/releases/history.js';
import type { Effect } from '../objects/compare/prediction.js';
import type { Existing, FieldsEntry, LiveObject, Located, StringMap, Whole } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import type { LabelPatch } from '../objects/workloads/labels.js';
import type { Attribution } from '../ownership/record.js';
import type { JsonMap } from '../util/json.js';
import type { Action } from './action.js';
import type { Switch } from './switch.js';

/**
 * All that a run does, in order, as data. A dry run prints it, and `runner/` carries it out. An operation starts only
 * when the one before it has succeeded.
 */
export type Plan = Operation[];

export type Operation =
  | WriteStage
  | Backup
  | ConfirmHistory
  | ConfirmNotDeletable
  | HelmRun
  | ReadBack
  | ApplyCustomResources
  | RestoreGuards
  | ConfirmAlone
  | AwaitLease
  | Settle
  | RevertSwap
  | KeepListed
  | AwaitLock
  | Pause
  | LabelPods
  | CarryRevisions
  | SetManagedFields
  | ReadVersions
  | RollBack
  | AmendHistory
  | EndSwitches
  | AwaitCrds
  | MigrateCrds
  | Prune
  | StorePruned
  | CopyMarks;

interface Described<Type extends string, O extends ObjectRef = ObjectRef> {
  type: Type;
  /** What it does, for the user. */
  summary: string;
  objects: O[];
}

/** Writes that may run in any order. */
export interface WriteStage extends Omit<Described<'write'>, 'objects'> {
  name: string;
  actions: Action[];
  /** Emitted for each object that the stage writes. */
  event?: { reason: string; message: string } | undefined;
  /** A failure here does not fail the run. */
  optional?: boolean | undefined;
  /** A write whose object has gone or was replaced is left out, so that the stage can run twice. */
  skipsChanged?: boolean | undefined;
  /** Its one write makes the release pending under our lease, which the run then renews; or it ends that. */
  lease?: 'take' | 'end' | undefined;
  /** It runs before Helm starts, since Helm reads what it writes before it renders. */
  precedesHelm?: boolean | undefined;
}

/** Saves the objects' `content` in a file that only the user can read. */
export interface Backup extends Described<'backup', ObjectRef & { content: JsonMap }> {
  file: string;
  /** Said as soon as the file is written, so that a run that is killed has said it too. */
  notice: string;
}

/** Helm writes with no precondition, so one that started after our read may have undone our edit of its history. */
export interface ConfirmHistory extends Described<'confirm-history'> {
  release: Release;
  driver: Driver;
  latest: { number: number; status: string };
  /** No revision may list the objects, or the release must be uninstalled. */
  expects: 'unlisted' | 'uninstalled';
}

/** An upgrade of the former release may list the objects again without writing to them, so no conflict tells us. */
export interface ConfirmNotDeletable extends Described<'confirm-not-deletable', Existing> {
  release: Release;
}

export interface HelmRun
  extends Described<
    'helm',
    ObjectRef & {
      digests?: StringMap;
      unknown?: string[] | undefined;
      isIdle?: true | undefined;
      verb?: 'delete';
      uid?: string;
    }
  > {
  /** Helm's command, with only the flags that decide how it writes. */
  command: string[];
  /** Helm may wait for what these do, so they run beside it. */
  meanwhile: Meanwhile[];
  onFailure: Plan;
}

export type Meanwhile = RollPods | SwitchServices | Prune;

/** As it was when the run was planned. */
export type Pruned = Whole & { successor: Located };

/** Deletes what the chart supersedes, and waits for the `workloads` to be healthy. */
export interface Prune extends Described<'prune', Pruned> {
  release: Release;
  workloads: Located[];
  timeoutMs: number;
  /** The objects go into the earlier revisions first. */
  stores: boolean;
}

/** Lists those of the objects that are gone in the revision before Helm's. */
export interface StorePruned extends Described<'store-pruned', Pruned> {
  release: Release;
}

export interface SwitchServices extends Described<'switch-services', Switch> {
  timeoutMs: number;
}

/** Brings Helm's new revision and the field managers in line with the switches that were made. */
export interface EndSwitches extends Described<'end-switches', Switch> {
  release: Release;
  isServerSide: boolean;
  /** All were made, so the lingering workloads go. */
  retires: boolean;
}

/** Waits until the server serves what the CRDs now say. */
export interface AwaitCrds extends Described<'await-crds', Located> {}

/** Stores every resource of each CRD in its storage version, and then gives the CRD these `versions`. */
export interface MigrateCrds extends Described<'migrate-crds', Located & { versions: unknown[] }> {}

/** Fails unless the objects belong to the release, each that has a `uid` is still that object, and each `effect` is live. */
export interface ReadBack
  extends Described<'read-back', ObjectRef & { uid: string | undefined; effect: Effect | undefined }> {
  release: Release;
}

/** Applies what client-side Helm leaves out of custom resources, under Helm's name. */
export interface ApplyCustomResources extends Described<'apply-custom-resources', Located & { content: JsonMap }> {
  release: Release;
}

/** Puts back the guard that Helm's rollback took from the objects, and the fields of each that is saved `whole`. */
export interface RestoreGuards extends Described<'restore-guards', Existing & { whole: LiveObject | undefined }> {}

/** Between the end of our lease and its own first write, Helm renders the chart, and another run may start. */
export interface ConfirmAlone extends Described<'confirm-alone'> {
  release: Release;
}

/** Waits until the run that holds the lease on a revision's record has shown no sign of life. It fails if that run lives. */
export interface AwaitLease extends Described<'await-lease', Existing> {}

/** Leaves a history as Helm can work on it: without our lease, and without objects that were listed but never stamped. */
export interface Settle extends Described<'settle'> {}

/** Brings back the objects that the release's journal says are being replaced. */
export interface RevertSwap extends Described<'revert-swap'> {}

/** Tells which version each workload runs, from its pod template before the run. */
export interface ReadVersions extends Described<'read-versions', Located & { template: JsonMap }> {}

/** Our own rollback, to the state before this run. It is left out once the new version has rolled out in all its objects. */
export interface RollBack extends Described<'roll-back', Located & { template: JsonMap }> {}

export interface Pause extends Described<'pause'> {
  milliseconds: number;
}

/** Which pods are a workload's, while it may be gone and they may have either its old or its new labels. */
export interface PodGroup extends Located {
  selectors: unknown[];
  /** For a Deployment, those of its ReplicaSets. */
  hashes: string[];
}

/** A StatefulSet's pods of these ControllerRevisions count as having this template. */
export interface CarriedTemplate {
  template: JsonMap;
  revisions: string[];
}

/** Patches the labels of the pods that each workload has by then. */
export interface LabelPods extends Described<'label-pods', PodGroup & { labels: LabelPatch }> {
  /** Without the right to patch pods, the run goes on. */
  optional?: boolean;
}

/** Has a new StatefulSet take the running pods for its own revisions, and then gives it its update strategy. */
export interface CarryRevisions
  extends Described<'carry-revisions', Located & { templates: CarriedTemplate[]; updateStrategy: JsonMap }> {}

/** Releases the fields of our edits. The entries in `claims` replace all others, Helm alone gets the fields in `forHelm`, and gives up those in `fromHelm`. */
export interface SetManagedFields
  extends Described<'set-claims', Located & { claims?: FieldsEntry[]; forHelm?: JsonMap; fromHelm?: JsonMap }> {
  /** Helm's own fields are released too. */
  releasesHelm?: boolean;
}

/** Replaces, one at a time, the pods that a StatefulSet's controller cannot. It has a `generation` if Helm writes the template. */
export interface RollPods extends Described<'roll-pods', Located & { generation: number | undefined }> {
  timeoutMs: number;
}

/** After a rollback: each of these revisions gets the manifest `to`, if it has the one that Helm was given. */
export interface AmendHistory extends Described<'amend-history'> {
  release: Release;
  manifests: { number: number; from: string; to: string }[];
}

/** Gives each Deployment's ReplicaSets its marks, since `kubectl rollout undo` copies their annotations back. */
export interface CopyMarks extends Described<'copy-marks', Located> {}

/** Gives `keep` to those of the objects that an upgrade of the release has listed meanwhile. */
export interface KeepListed extends Described<'keep-listed', Located> {
  release: Release;
}

/** Waits until the server enforces the lock on the objects, or no longer does. */
export interface AwaitLock extends Described<'await-lock', Existing> {
  enforced: boolean;
}

export function writeStage(name: string, actions: Action[], more: Partial<WriteStage> = {}): WriteStage {
  return { type: 'write', name, summary: name, actions, ...more };
}

/** The plan without the operations that have nothing to act on. */
export function withoutIdle(plan: Plan): Plan {
  return plan.filter((operation) => {
    if (operation.type === 'write') return operation.actions.length > 0;
    return (
      operation.objects.length > 0 ||
      ['helm', 'confirm-history', 'confirm-alone', 'roll-back', 'settle'].includes(operation.type)
    );
  });
}

export function actionsOf(plan: Plan): Action[] {
  return plan.flatMap((operation) => (operation.type === 'write' ? operation.actions : []));
}

/** `what` goes before the release's name, as in "Adopted into". */
export function eventFor(
  reason: string,
  what: string,
  release: Release,
  { by, reason: why }: Attribution,
): WriteStage['event'] {
  return { reason, message: `${what} Helm ${describeRelease(release)} by ${by}${why ? `: ${why}` : ''}` };
}

export const SETTLE: Settle = { type: 'settle', summary: 'let Helm work on the release again', objects: [] };
