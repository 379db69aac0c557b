import type { Rerender } from '../../helm/charts/chart-source.js';
import type { History } from '../../helm/releases/history.js';
import type { Contents } from '../../kube/neighbours.js';
import type { RenderAs } from '../../objects/compare/first-deploy.js';
import type { Prediction } from '../../objects/compare/prediction.js';
import type {
  Depth,
  Existing,
  LiveObject,
  Located,
  PartialObject,
  ReadAs,
  StringMap,
} from '../../objects/kubernetes.js';
import type { Observed } from '../../objects/manifests/observed.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import type { Classification, Policy } from '../../ownership/classify.js';
import type { Holding } from '../../ownership/containers.js';
import type { ListingRelease } from '../../ownership/former-releases.js';
import type { GuardPart } from '../../ownership/guard.js';
import type { Held } from '../../ownership/handover.js';
import type { Finding, FindingCode } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import type { Wording } from '../../util/wording.js';

/** A flag that gets an object past a refusal. */
export type WayThrough = 'exact' | 'recreate';

/** A rendered object: who owns it, and what Helm will do to it. */
export interface CheckedObject extends Observed, Classification {
  /** Helm has not yet written it for this release, and only a stamp lets it. */
  firstWrite: boolean;
  /** It had the release's marks before any deployed revision listed it. */
  preexisting: boolean;
  /** Other releases whose stored revisions still have it, or have its Namespace or CRD as the `container`. */
  listedBy: ListingRelease[];
  /** The other managers that have or had it. */
  holdings?: Holding[] | undefined;
  /** For a CRD in `crds/` that Helm will not apply: the fields in which the live one differs, or none if that is missing. */
  staleFields?: string[] | undefined;
  prediction?: Prediction | undefined;
  /** A dry run has shown that this flag ends the object's refusal. */
  way?: WayThrough | undefined;
  /** Set where `--recreate` replaces it. `interim` is the content that it has until Helm writes, unless Helm creates it. */
  replacement?:
    | {
        interim: JsonMap | undefined;
        /** Why the server would not take the old object again. */
        irreversible?: string | undefined;
      }
    | undefined;
  /** The labels that its running pods get before Helm runs, where it is not replaced. */
  podLabels?: StringMap | undefined;
  /** This route cannot remove the fields that it is to lose: not without starting `pods`, or not without those of `others`. */
  inexact?: 'pods' | 'others' | undefined;
  /** It is in the chart's `crds/`, and an install will create it. */
  creates?: boolean;
  /** Set where `--exact` applies: the content that Helm's own merge would have left. */
  merged?: JsonMap | undefined;
  /** The fields of its spec that the server changes when we stamp it. */
  stampChanges?: string[] | undefined;
}

/** A live object that the release's manifest lists and the render lacks. */
export interface DroppedObject extends Existing {
  /** Helm deletes it, because it has no `keep`. */
  deleted: boolean;
}

/** All that a check may know about a run. The functions only read, and cost requests only when they are called. */
export interface RunFacts {
  policy: Policy;
  objects: CheckedObject[];
  dropped: DroppedObject[];
  history: History | undefined;
  /** False when the history cannot be read, or the run has no need of it. */
  knowsHistory: boolean;
  /** The run is a rollback. */
  goesBack: boolean;
  /** The events for which Helm may run hooks next. Empty under --no-hooks. */
  hookEvents: string[];
  /** Helm hands us its hooks, so `--skip` can keep one from running. */
  canSkipHooks: boolean;
  /** Undefined where the run has no chart, or cannot give Helm its values a second time. */
  rerender: Rerender | undefined;
  /** Helm rendered without the cluster, as in a client dry run, so `lookup` found nothing. */
  lacksLookup: boolean;
  /** Helm would have installed, and our revision makes it upgrade: for the bare command, or so that it removes fields. */
  becomesUpgrade: 'bare' | 'exact' | undefined;
  /** Undefined where the run has no chart. */
  renderAs: RenderAs | undefined;
  /** The chart was rendered as an install. */
  renderedAsInstall: boolean;
  /** If Helm fails, it rolls back or uninstalls by itself, and we will have ended by then. */
  helmAloneIsAtomic: boolean;
  /** The run stores the objects as it found them. */
  storesAsFound: boolean;
  /** How many records it adds for that. */
  newRecords: number;
  /** The run promises to change no Secret's value, as a rename does. */
  keepsSecrets: boolean;
  /** How to name the chart to Helm. Undefined where the run does not know it. */
  chartWords: string[] | undefined;
  /** Helm rendered the objects, and will send them as they are. */
  renderedByHelm: boolean;
  /** False under --no-preflight. */
  predictsFailures: boolean;
  /** What Helm creates is checked too, and not only what is adopted. */
  checksCreated: boolean;
  /** The run ends at a conflict, so after one no other finding is worth a search. */
  stopsAtConflict: boolean;
  /** What is adopted gets the guard on the live object, and not in Helm's manifest. */
  guardsLiveOnly: boolean;
  /** The parts of a damaged guard that the run restores. */
  restores: GuardPart[];
  /** The user asked with `--exact=TYPE/NAME` for this very object to lose fields. */
  mayLoseFields(object: Located): boolean;
  /** The user has accepted this finding, and with it the losses that only say the same in other words. */
  allows(code: FindingCode, object: Located): boolean;
  helmFlagsContradict(): Promise<boolean>;
  helmMajor(): Promise<number>;
  wording: Wording;
  /** The live objects of one kind, with '' in all namespaces. Undefined when listing them is forbidden. */
  list<D extends Depth>(
    apiVersion: string,
    kind: string,
    namespace: string,
    depth: D,
  ): Promise<Existing<ReadAs<D>>[] | undefined>;
  /** Undefined when it is gone, or may not be read. */
  read(object: Located): Promise<LiveObject | undefined>;
  /** The installed releases of a namespace. Undefined when they may not be read. */
  releasesIn(namespace: string): Promise<History[] | undefined>;
  /** The release as Helm would store it, without its manifest. It is empty where the run does not know the chart. */
  storedRelease(): Promise<JsonMap>;
  contentsOf(holder: ObjectRef): Promise<Contents>;
  /** Another release's history. The objects' labels tell where Flux has stored it. */
  historyOf(release: Release, objects: { live: PartialObject | undefined }[]): Promise<History | undefined>;
  /** The managers that run Helm for a release. With `searches`, also one that has left no mark. */
  runnersOf(history: History, searches: boolean): Promise<Held[]>;
  /** Tells the user what could not be checked. */
  warn(finding: Finding): void;
}
