import type { HelmApplyMode } from '../helm/apply-mode.js';
import type { Rerender, Rerendered, Source } from '../helm/charts/chart-source.js';
import type { Flag } from '../helm/pflag.js';
import type { Driver, History, Records } from '../helm/releases/history.js';
import type { ApiError } from '../kube/api-error.js';
import type { Contents } from '../kube/neighbours.js';
import type { Write } from '../kube/objects.js';
import type { renderDifference } from '../objects/compare/first-deploy.js';
import type { Prediction } from '../objects/compare/prediction.js';
import type { Schema } from '../objects/compare/schema.js';
import type { Depth, Existing, LiveObject, Located, PartialObject, ReadAs, Whole } from '../objects/kubernetes.js';
import type { Rendered } from '../objects/manifests/objects.js';
import type { Observed, Present } from '../objects/manifests/observed.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import type { Author } from '../ownership/attribution.js';
import type { Policy } from '../ownership/classify.js';
import type { Holding } from '../ownership/enclosures.js';
import type { ListingRelease } from '../ownership/former-releases.js';
import type { Handover, Held } from '../ownership/handover.js';
import type { HoldingOptions } from '../ownership/manager-resources.js';
import type { Action } from '../plan/action.js';
import type { Need } from '../plan/needs.js';
import type { Plan } from '../plan/plan.js';
import type { Failure } from '../util/errors.js';
import type { Finding } from '../util/findings.js';
import type { JsonMap } from '../util/json.js';
import type { Wording } from '../util/wording.js';
import type { AdoptionOptions } from './options.js';
import type { Overrides } from './plan/overrides.js';
import type { AdoptionStep, HelmStart } from './plan/step.js';
import { can, type Route } from './route.js';

/**
 * All that the planner may know. `read/facts.ts` gives it from a cluster, and a test from a table. The fields are read
 * before planning. Each function is a fact that costs a request, and so is read only if a rule asks: see `util/unread.ts`.
 */
export interface Facts {
  /** As Helm's marks name it. */
  release: Release;
  /** Where its records are stored. That is another namespace only for a restored copy. */
  home: { namespace: string; driver: Driver };
  source: SourceFacts;
  options: Omit<PlannerOptions, 'mode'> & { mode: Answered<HelmApplyMode> };
  policy: Policy;
  overrides: Overrides;
  wording: Wording;
  /** The rendered objects, with what the cluster has under their names. */
  observed: Observed[];
  /** Undefined where the release's history cannot be read, or this run has no need to. */
  records: Records | undefined;
  history: History | undefined;
  /** What a killed run has left to do. The chart must be rendered again after that. */
  unfinished: Plan;
  /** Those of the run so far. */
  findings: Finding[];
  now: string;
  backupPath(name: string): string;

  /** The live objects of one kind, with '' in all namespaces. Undefined when listing them is forbidden. */
  list<D extends Depth>(
    apiVersion: string,
    kind: string,
    namespace: string,
    depth: D,
  ): Existing<ReadAs<D>>[] | undefined;
  /** Undefined when it is gone. */
  whole(object: Located): LiveObject | undefined;
  /** The same for many objects, by key. */
  wholeObjects(objects: Located[]): Map<string, LiveObject>;
  /** Those that exist, of the objects that an older manifest names. */
  existing(refs: ObjectRef[]): Existing[];
  contentsOf(holder: ObjectRef): Contents;
  /** A workload's ReplicaSets or ControllerRevisions. */
  revisionsOf(workload: Existing): Whole[];

  /** Why `records` could not be read. */
  recordsFailure(): Failure | undefined;
  /** Another release's history. The objects' labels tell where Flux has stored it. */
  historyOf(release: Release, objects: { live: PartialObject | undefined }[]): History | undefined;
  /** The installed releases of a namespace. Undefined when they may not be read. */
  releasesIn(namespace: string): History[] | undefined;
  /** The release that an adopted object was taken from, if that can still delete it. */
  stillListing(object: Existing): ListingRelease[];
  /** The managers that run Helm for a release. With `searches`, also one that has left no mark. */
  runners(release: Release, history: History | undefined, searches: boolean): Held[];
  holding(handover: Handover, object: Located, options: HoldingOptions): Holding;
  mayPatch(enclosure: Located): boolean;

  author(): Author;
  missingRights(needs: Need[]): Failure | undefined;
  /** The keys of those that a lock holds. */
  locked(objects: Existing[]): string[];

  /** What the server says to Helm's own write. */
  helmCreates(object: Observed): Prediction;
  helmUpdates(object: Present, question: Question): Prediction;
  schemaOf(object: Located): Schema;
  /** The object as written, the server's refusal of it, or undefined when it is gone. */
  dryRun<D extends Depth>(object: Located, write: Write<D>): ReadAs<D> | ApiError | undefined;
  /** The same for one of our own creates. */
  dryRunAction(action: Action): PartialObject | undefined;
  /** What would be otherwise on this route, and with these flags of Helm's. It serves to try a remedy. */
  under(
    route: Route,
    flags: Flag[],
  ): Partial<Pick<Facts, 'helmCreates' | 'helmUpdates'>> & { mode?: Facts['options']['mode'] };
}

/** What is known of the chart or the manifests. */
export interface SourceFacts
  extends Pick<
    PlannerSource,
    'origin' | 'objects' | 'chart' | 'installs' | 'skipsHooks' | 'cliArgs' | 'chartCrds' | 'lacksLookup' | 'unseen'
  > {
  /** Its values are from a file that `values` wrote. */
  hasFoundValues?: boolean;
  /** The chart's `crds/`. They are empty where reading them is too costly for every run, unless it is `needed`. */
  crds(needed: boolean): Rendered[];
  /** The same, located. `isReadable` is false where the live CRDs may not be read. */
  liveCrds(): { crds: Observed[]; isReadable: boolean };
  /** The names of those that an install really has, where Helm can tell. */
  enabledCrds(): Set<string> | undefined;
  /** The release as Helm would store it, without its manifest. It is empty where the run does not know the chart. */
  storedRelease(): JsonMap;
  /** Undefined where Helm fails, the run has no chart, or it cannot give Helm its values a second time. */
  rerender(...args: Parameters<Rerender>): Rerendered | undefined;
  /** How the chart renders otherwise as an upgrade than as an install. */
  differenceAsUpgrade(runsHooks: boolean): Awaited<ReturnType<typeof renderDifference>>;
}

type Answered<T> = { [K in keyof T]: T[K] extends () => Promise<infer R> ? () => R : T[K] };

export interface PlannerOptions extends AdoptionOptions {
  route: Route;
  dryRun: boolean;
  mode: HelmApplyMode;
  /** Work out every field that changes, as `diff` does. */
  detail?: boolean | undefined;
  /** The plan was approved, so after a race an object's step may not come to do more than it did. */
  approved?: boolean | undefined;
  /** By key, the fields that the approved plan has as random. After a first try, `lookup` may give them a fixed value. */
  unknown?: Map<string, string[]> | undefined;
  /** Helm has been started so, after a plan from an earlier render. */
  started?: HelmStart | undefined;
  /** Keep the release pending while this run writes, whatever it writes. */
  leases?: boolean | undefined;
  /** The run promises to change no Secret's value, as a rename does. */
  keepsSecrets?: boolean | undefined;
  /** The writes that come before Helm's start have been made. */
  hasWritten?: boolean | undefined;
}

export interface PlannerSource extends Omit<Source, 'cliArgs'> {
  /** The steps for `crds/`, where an earlier plan has dealt with those. */
  chartCrds?: AdoptionStep[];
  cliArgs?: string[];
  /** Where reading `crds/` is too costly for every run: it is asked only when the render drops a CRD. */
  crdsOnDemand?: () => Promise<Rendered[]>;
  /** Helm rendered without the cluster, as in a client dry run, so `lookup` found nothing. */
  lacksLookup?: boolean;
  /** What the route cannot see of the render, and so cannot check. */
  unseen?: Finding | undefined;
}

/** The run knows all that Helm will apply and delete. Manifests may be only a part of that. */
export function seesRelease({ options, source }: Facts): boolean {
  return can(options.route, 'see-release') || source.origin === 'chart';
}

export interface Question {
  /** The effect is wanted, and not only the failures. */
  effect: boolean;
  /** The field managers whose fields we release before Helm runs. */
  released: string[];
  /** We stamp the object first, and so may patch it. */
  stamps: boolean;
  /** Send no dry run for an object that would stay as it is. */
  onlyIfChanged: boolean;
}
