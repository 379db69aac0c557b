import { namesFoundValues } from '../../helm/charts/found-values.js';
import { historyIfReadable, recordsIfReadable } from '../../helm/cluster.js';
import { refuseIfRestored } from '../../helm/history-trouble.js';
import { locate, observe } from '../../helm/observe.js';
import type { Flag } from '../../helm/pflag.js';
import { type History, withMarksOfCopy } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { readContents, revisionsOf } from '../../kube/neighbours.js';
import type { Write } from '../../kube/objects.js';
import { readFormer, readMany } from '../../kube/read-many.js';
import { Reader } from '../../kube/reader.js';
import { renderDifference } from '../../objects/compare/first-deploy.js';
import { type Existing, keyOf, type Located } from '../../objects/kubernetes.js';
import type { Observed, Present } from '../../objects/manifests/observed.js';
import type { ObjectRef } from '../../objects/refs.js';
import { policyFor } from '../../ownership/classify.js';
import { FormerReleases, homesOf } from '../../ownership/former-releases.js';
import { lostRecord } from '../../ownership/guard.js';
import { ManagerReader } from '../../ownership/manager-resources.js';
import { lockedAmong } from '../../plan/locks.js';
import { missingPermissions } from '../../plan/permissions.js';
import { dryRunAction } from '../../plan/send.js';
import { defaultBackupPath } from '../../system/backup-path.js';
import { lookup } from '../../system/lookup.js';
import { asFailure } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { toJson } from '../../util/json.js';
import { count } from '../../util/text.js';
import { remembered } from '../../util/unread.js';
import type { Adoption } from '../adoption.js';
import { earlierJournals, runUnfinished } from '../apply/unfinished.js';
import type { Facts, Question, SourceFacts } from '../facts.js';
import { Overrides } from '../plan/overrides.js';
import { can, type Route } from '../route.js';
import { dryRun } from './dry-run.js';
import { Predictor } from './predict.js';

/** Reads the facts of a run. It writes nothing: each write that it sends is a dry run. */
export async function readFacts(adoption: Adoption): Promise<Facts> {
  const { target, source, options } = adoption;
  const { cluster } = target;
  const overrides = new Overrides(options);
  const ignores = (object: Omit<Located, 'apiVersion'>) => overrides.names('skip', object);
  const [seen, history] = await Promise.all([
    observe(target, { ...source, ignores }, options.detail ? 'whole' : 'metadata'),
    needsHistory(adoption, []) && historyIfReadable(target),
  ]);
  const observed = seen.map((object) => withMarksOfCopy(object, history || undefined));
  if (history && can(options.route, 'write') && reachesOriginal(history, observed)) refuseIfRestored(cluster, history);
  const unfinished = await earlierJournals({ target, options, overrides }, observed);
  if (options.dryRun) await runUnfinished(target, unfinished, options);
  cluster.context.progress(`Checking ${count(observed.length, 'object')}`);
  return { ...(await factsAbout(adoption, observed)), unfinished: options.dryRun ? [] : unfinished };
}

/** Finding the history makes the server scan every Secret of the namespace, which plain manifests without a guard rarely call for. */
function needsHistory({ source, options }: Adoption, observed: Observed[]): boolean {
  // Only the history can tell whether an object that has lost its record was guarded.
  return (
    can(options.route, 'see-release') ||
    source.origin !== 'manifests' ||
    options.guard !== false ||
    observed.some(({ live }) => live && lostRecord(live.metadata))
  );
}

/** Helm takes the namespace that an object names as it stands, and a cluster-scoped object has no copy. */
function reachesOriginal({ latest, deployed = latest, release }: History, observed: Observed[]): boolean {
  if (!latest.restoredFrom) return false;
  const stored = new Set(observed.flatMap((object) => deployed.copiesOf(object)));
  const isOutside = (namespace: string | undefined) => namespace !== release.namespace;
  return (
    observed.some(({ namespace }) => isOutside(namespace)) ||
    deployed.objects.some((object) => (object.namespace ? isOutside(object.namespace) : !stored.has(object)))
  );
}

/** The facts around objects that have been read already. */
export async function factsAbout(adoption: Adoption, observed: Observed[]): Promise<Facts> {
  const { target, options } = adoption;
  const { cluster, release } = target;
  const { mode, route } = options;
  const records = (needsHistory(adoption, observed) && (await recordsIfReadable(target))) || undefined;
  if (!records && !can(route, 'write'))
    cluster.context.warn(
      warning('unchecked', "cannot read Helm's record of the release, so what the upgrade would delete is not known"),
    );
  const history = records && (await target.history());
  const under = remembered((_: Adoption, other: Route, flags: Flag[]) => {
    const otherwise = {
      ...adoption,
      options: { ...options, route: other, mode: flags.length > 0 ? mode.with(flags) : mode },
    };
    return helmFacts(otherwise, history);
  });
  const { mode: answered, ...predictions } = under(adoption, route, []);
  return {
    release,
    home: {
      namespace: cluster.namespace,
      driver: history?.driver ?? records?.history?.driver ?? cluster.storage.drivers[0],
    },
    source: sourceFacts(adoption),
    options: { ...options, mode: answered },
    policy: policyFor(release, options),
    overrides: new Overrides(options),
    wording: wordingFor(cluster),
    observed,
    records,
    history,
    unfinished: [],
    findings: cluster.context.findings,
    now: new Date().toISOString(),
    backupPath: (name) => defaultBackupPath(name, cluster.context.env),
    ...predictions,
    under: (other, flags) => under(adoption, other, flags),
    ...clusterFacts(adoption),
  };
}

function sourceFacts({ target, source }: Adoption): SourceFacts {
  const { crds, crdsOnDemand, renderAs } = source;
  const liveCrds = async () => {
    const objects = (await crds?.()) ?? [];
    const observed = await observe(target, { objects }, 'whole').catch(unlessForbidden);
    return { crds: observed ?? (await locate(target, { objects })), isReadable: observed !== undefined };
  };
  return {
    ...source,
    hasFoundValues: namesFoundValues(source.cliArgs ?? []),
    crds: lookup(async (needed) => (await (crds ?? (needed ? crdsOnDemand : undefined))?.()) ?? []),
    liveCrds: lookup(liveCrds),
    enabledCrds: lookup(async () => source.confirmCrds?.()),
    storedRelease: lookup(async () => (await source.storedRelease?.()) ?? {}),
    rerender: lookup(
      async (from, how) => source.rerender?.(from, how),
      (from, how) => `${from?.number} ${how}`,
    ),
    differenceAsUpgrade: lookup(
      async (runsHooks) =>
        renderAs && renderDifference(renderAs, source.installs ? source.objects : undefined, runsHooks),
    ),
  };
}

const keysOf = (objects: ObjectRef[]) => objects.map(keyOf).join();

function helmFacts(adoption: Adoption, history: History | undefined) {
  const { mode } = adoption.options;
  const predictor = new Predictor(adoption.target, adoption, history);
  // A CRD may stand both in the chart's `crds/` and among its templates.
  const documentOf = (object: Observed) => `${keyOf(object)} ${object.rendered.document.stream.file}`;
  return {
    mode: {
      ...mode,
      major: lookup(mode.major),
      likely: lookup(mode.likely),
      actual: lookup(mode.actual),
      isContradictory: lookup(mode.isContradictory),
    },
    helmCreates: lookup((object: Observed) => predictor.create(object), documentOf),
    helmUpdates: lookup(
      (object: Present, question: Question) => predictor.update(object, question),
      (object, question) => documentOf(object) + toJson(question),
    ),
  };
}

function clusterFacts({ target, options, author }: Adoption) {
  const { cluster, release } = target;
  const { client } = cluster;
  const reader = new Reader(cluster);
  const releases = new FormerReleases(cluster);
  const managers = new ManagerReader(cluster, reader);
  return {
    list: lookup(reader.list.bind(reader)) as Facts['list'],
    whole: lookup((object) => reader.object(object, 'whole'), keyOf),
    wholeObjects: lookup(
      async (objects) =>
        new Map([...(await readMany(client, objects, 'whole'))].map(([ref, live]) => [keyOf(ref), live])),
      keysOf,
    ),
    existing: lookup(
      async (refs) =>
        (await readFormer(cluster, refs, 'metadata')).filter((one): one is Existing =>
          Boolean(one.live && one.resource),
        ),
      keysOf,
    ),
    contentsOf: lookup((holder) => readContents(cluster, holder), keyOf),
    revisionsOf: lookup((workload) => revisionsOf(cluster, workload, 'whole'), keyOf),
    recordsFailure: lookup(() => target.records().then(() => undefined, asFailure)),
    historyOf: lookup(
      (other, objects) => releases.historyOf(other, objects),
      (other, objects) => toJson([other.name, homesOf(other, objects)]),
    ),
    releasesIn: lookup(releases.installedIn),
    stillListing: lookup((object) => releases.stillListing(object, release), keyOf),
    runners: lookup(
      (other, history, searches) => managers.runners(other, history, searches),
      (other, history, searches) => toJson([other, history?.release, searches]),
    ),
    holding: lookup(
      (handover, object, how) => managers.holding(handover, object, how),
      ({ manager, resource }, object, { isFormer }) => toJson([manager.name, resource, keyOf(object), isFormer]),
    ),
    mayPatch: lookup((enclosure) => managers.mayPatch(enclosure), keyOf),
    author: lookup(author),
    missingRights: lookup(
      async (needs) => {
        const missing = await missingPermissions(cluster, needs);
        if (missing && options.dryRun && options.preflight === false)
          cluster.context.warn(warning('unchecked', missing.message.replace(/\s+/g, ' ')));
        return missing;
      },
      (needs) => needs.map(({ verb, target: object }) => verb + keyOf(object)).join(),
    ),
    locked: lookup(async (objects) => (await lockedAmong(cluster, objects)).map(keyOf), keysOf),
    schemaOf: lookup((object) => cluster.openApi.schemaOf(object), keyOf),
    dryRun: lookup(
      (object: Located, write: Write) => dryRun(client, object, write),
      (object, write) => keyOf(object) + toJson(write),
    ) as Facts['dryRun'],
    dryRunAction: lookup(
      (action) => dryRunAction(cluster, action),
      ({ target: object }) => keyOf(object),
    ),
  } satisfies Partial<Facts>;
}
