import type { HelmApplyMode } from '../helm/apply-mode.js';
import type { Source } from '../helm/charts/source.js';
import type { Cluster, TargetRelease } from '../helm/cluster.js';
import type { History, Records } from '../helm/releases/history.js';
import { wordingFor } from '../helm/wording.js';
import { unlessForbidden } from '../kube/api-error.js';
import { listIfAllowed, readContents } from '../kube/neighbours.js';
import { readObject } from '../kube/objects.js';
import { locatedOf, refOf } from '../objects/kubernetes.js';
import type { Rendered } from '../objects/manifests/objects.js';
import type { Author } from '../ownership/attribution.js';
import type { Policy } from '../ownership/classify.js';
import type { FormerReleases } from '../ownership/former-releases.js';
import type { ManagerReader } from '../ownership/manager-resources.js';
import { memoized } from '../system/async.js';
import type { Finding } from '../util/findings.js';
import type { HelmStart, WayBack } from './as-found/decision.js';
import { newRecordsOf } from './as-found/decision.js';
import type { CheckedObject, DroppedObject, RunFacts } from './checks/facts.js';
import type { AdoptionOptions } from './options.js';
import type { Overrides } from './plan/overrides.js';
import type { AdoptionStep } from './plan/step.js';
import type { Predictor } from './read/predict.js';

/** What a command that plans an adoption can see and do. */
export interface Route {
  /** It writes what it plans, unless it is a dry run. Otherwise it only predicts. */
  stamps: boolean;
  /** It has Helm's whole render, so it knows what the upgrade drops, and the guard reaches the manifest. */
  wholeRelease: boolean;
  /** It runs Helm, and so can act after Helm. */
  runsHelm: boolean;
  /** Helm applies the manifests as we hand them back. */
  editsRender: boolean;
  /** It goes back to a stored revision, whose immutable fields need no `--recreate`. */
  goesBack: boolean;
  /** Where it stores the objects as found: in a `revision` that Helm starts from, or in a `record` that Helm does not read. */
  stores: 'revision' | 'record' | 'nothing';
  /** Plain Helm follows, whose failed atomic install would delete even the objects that it does not change. */
  alwaysStores?: boolean;
}

const DEPLOY = {
  stamps: true,
  wholeRelease: true,
  runsHelm: true,
  editsRender: true,
  goesBack: false,
  stores: 'revision',
} as const;

export const ROUTES = {
  stamp: { ...DEPLOY, wholeRelease: false, runsHelm: false, editsRender: false, alwaysStores: true },
  postRender: { ...DEPLOY, runsHelm: false, stores: 'record' },
  deploy: DEPLOY,
  rollback: { ...DEPLOY, editsRender: false, goesBack: true, stores: 'nothing' },
  preview: { ...DEPLOY, stamps: false, runsHelm: false },
} satisfies Record<string, Route>;

export interface PlannerOptions extends AdoptionOptions {
  route: Route;
  dryRun: boolean;
  mode: HelmApplyMode;
  /** Work out every field that changes, as `diff` does. */
  detail?: boolean | undefined;
  /** The plan was approved, so after a race an object's step may not come to do more than it did. */
  approved?: boolean | undefined;
  /** Helm has been started so, after a plan from an earlier render. */
  started?: HelmStart | undefined;
  /** Keep the release pending while this run writes, whatever it writes. */
  leases?: boolean | undefined;
  /** See `RunFacts`. */
  keepsSecrets?: boolean | undefined;
}

export interface PlannerSource extends Omit<Source, 'cliArgs'> {
  /** The steps for `crds/`, where an earlier plan has dealt with those. */
  chartCrds?: AdoptionStep[];
  cliArgs?: string[];
  /** Where reading `crds/` is too costly for every run: it is asked only when the render drops a CRD. */
  crdsOnDemand?: () => Promise<Rendered[]>;
  /** See `RunFacts`. */
  lacksLookup?: boolean;
  /** What the route cannot see of the render, and so cannot check. */
  unseen?: string | undefined;
}

/** What every part of the planning knows. */
export interface Planning {
  target: TargetRelease;
  source: PlannerSource;
  options: PlannerOptions;
  policy: Policy;
  overrides: Overrides;
  formerReleases: FormerReleases;
  managers: ManagerReader;
  predictor: Predictor;
  /** False where the release's history cannot be read, or this run has no need to. */
  knowsHistory: boolean;
  history: History | undefined;
  records: Records | undefined;
  /** See `RunFacts`. */
  canSkipHooks: boolean;
  /** Asking who we are costs a request, so only a write calls this. */
  author(): Promise<Author>;
  /** Each list is read once. */
  list: RunFacts['list'];
  /** Tells the user what could not be checked, which `--strict` refuses too. */
  warn(finding: Finding): void;
}

/** The run knows all that Helm will apply and delete. Manifests may be only a part of that. */
export function seesRelease({ options, source }: Pick<Planning, 'options' | 'source'>): boolean {
  return options.route.wholeRelease || source.origin === 'chart';
}

export function listerFor(cluster: Cluster): RunFacts['list'] {
  const list = memoized((key) => listIfAllowed(cluster, ...(JSON.parse(key) as Parameters<RunFacts['list']>)));
  return ((...what) => list(JSON.stringify(what))) as RunFacts['list'];
}

/** What the checks may know of the run. */
export function runFacts(
  planning: Planning,
  objects: CheckedObject[],
  dropped: DroppedObject[],
  way?: WayBack,
): RunFacts {
  const {
    target: { cluster },
    source,
    options,
    policy,
    overrides,
    history,
    knowsHistory,
    formerReleases,
  } = planning;
  const { route, guard = true, preflight = true } = options;
  const installs = way?.becomesUpgrade ? false : (source.installs ?? (knowsHistory ? !history : undefined));
  const events = route.goesBack
    ? ['rollback']
    : installs === undefined
      ? ['install', 'upgrade']
      : [installs ? 'install' : 'upgrade'];
  const contents = memoized((key) => readContents(cluster, JSON.parse(key)));
  const read = memoized((key) => readObject(cluster.client, JSON.parse(key), 'whole').catch(unlessForbidden));
  return {
    policy,
    objects,
    dropped,
    history,
    knowsHistory,
    goesBack: route.goesBack,
    hookEvents: source.skipsHooks ? [] : events,
    canSkipHooks: planning.canSkipHooks,
    rerender: source.rerender,
    lacksLookup: source.lacksLookup ?? false,
    becomesUpgrade: way?.becomesUpgrade ? (route.alwaysStores ? 'bare' : 'exact') : undefined,
    renderAs: source.renderAs,
    renderedAsInstall: Boolean(source.installs),
    helmAloneIsAtomic: options.mode.atomic && route.stores === 'record',
    storesAsFound: way?.stores !== undefined,
    newRecords: way ? newRecordsOf(way) : 0,
    keepsSecrets: options.keepsSecrets ?? false,
    chartWords: source.origin === 'chart' && source.cliArgs?.length ? source.cliArgs : undefined,
    read: (object) => read(JSON.stringify(locatedOf(object))),
    releasesIn: formerReleases.installedIn,
    storedRelease: async () => (await source.storedRelease?.()) ?? {},
    renderedByHelm: source.origin === 'chart',
    predictsFailures: preflight,
    checksCreated: route.wholeRelease || objects.some(({ firstWrite }) => firstWrite),
    stopsAtConflict: route.stamps,
    guardsLiveOnly: guard && !route.wholeRelease,
    restores: !route.stamps ? [] : route.wholeRelease ? ['live', 'record', 'manifest'] : ['live', 'record'],
    mayLoseFields: (object) => overrides.names('exact', object),
    allows: (code, object) => overrides.allows(code, object),
    helmFlagsContradict: options.mode.isContradictory,
    helmMajor: options.mode.major,
    wording: wordingFor(cluster),
    list: planning.list,
    contentsOf: (holder) => contents(JSON.stringify(refOf(holder))),
    historyOf: (release, marked) => formerReleases.historyOf(release, marked),
    runnersOf: (stored, searches) => planning.managers.runnersOf(stored, searches),
    warn: planning.warn,
  };
}
