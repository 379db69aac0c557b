import type { ChildProcess } from 'node:child_process';
import { helmApplyMode } from '../../helm/apply-mode.js';
import { HelmArguments } from '../../helm/arguments.js';
import type { Cluster, TargetRelease } from '../../helm/cluster.js';
import { refuseIfRestored, removedApis, troubleOf } from '../../helm/history-trouble.js';
import { flag } from '../../helm/pflag.js';
import { refuseIfBusy, repairAdvice } from '../../helm/releases/busy.js';
import { type History, historyOf, type Records } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { chartNameIn } from '../../helm/releases/revision.js';
import { wordingFor } from '../../helm/wording.js';
import type { Whole } from '../../objects/kubernetes.js';
import { definitionOf } from '../../objects/manifests/crds.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { describeRelease } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { rewrite } from '../../plan/history.js';
import { type Operation, writeStage } from '../../plan/plan.js';
import type { Perform } from '../../plan/runner/run-plan.js';
import type { Writer } from '../../plan/runner/writer.js';
import type { Result } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import type { Finished } from '../../system/process.js';
import { Refusal, UsageError } from '../../util/errors.js';
import { notice, withFindings } from '../../util/findings.js';
import { asList, dig } from '../../util/json.js';
import { some } from '../../util/text.js';
import { orFailure } from '../../util/unread.js';
import type { Wording } from '../../util/wording.js';
import { adoptionHooks } from '../apply/operations.js';
import { finishEarlierRun, settledHistory } from '../apply/unfinished.js';
import type { WatchedHelm } from '../deploy/progress.js';
import { watchHelm } from '../deploy/progress.js';
import type { Facts, PlannerOptions, PlannerSource } from '../facts.js';
import type { DeployOutcome, DeploySettings } from '../outcome.js';
import { planDeploy } from '../plan/helm-plan.js';
import { Overrides } from '../plan/overrides.js';
import { requireRights } from '../plan/rights.js';
import { type AdoptionStep, isWritten, type Planned } from '../plan/step.js';
import { rollsPods } from '../replace/stateful-set.js';
import { announce, deployResult } from '../report.js';
import { adoptionOf, answer, applyPlan, readAndPlan } from '../run.js';
import type { AdoptionReport } from '../schema.js';
import { destinationOf, type Wanted } from './destination.js';
import { placeOf, withHistoryEdits } from './history-edits.js';
import { keptValues, sayKeptValues } from './kept-values.js';
import { irreversibleObjects, restoredObjects, withoutUnserved } from './restore.js';

/** A rollback is a deploy whose render is a stored revision, and which Helm shows to no post-renderer. */

export interface RollbackOutcome extends DeployOutcome {
  /** The revision that it goes back to. */
  revision: number;
  /** That revision holds objects as they were found. */
  asFound: boolean;
  /** A sentence for each object that keeps a value. */
  kept: string[];
}

export interface RollbackSettings extends DeploySettings {
  /** Set where it ends a failed run: the objects as they were before that. No allowed finding then gives a value up. */
  earlier?: Whole[];
}

/** `args` is `helm rollback RELEASE`, with its flags. */
export async function rollBack(
  given: TargetRelease,
  wanted: Wanted,
  args: HelmArguments,
  settings: RollbackSettings,
): Promise<RollbackOutcome> {
  const { cluster, release } = given;
  const { dryRun } = args;
  const first = await finishEarlierRun(given, { dryRun, reverts: true });
  const stored = await given.records();
  const records = { ...stored, ...(dryRun && settledHistory(stored.history)) };
  const history = await usableHistory(given, records, wanted);
  const revision = await withoutUnserved(cluster, await destinationOf(given, records, history, wanted));
  await refuseIfUnserved(cluster, history, revision);
  // Helm rolls back from the latest revision, whatever its status.
  const view = { ...history, deployed: history.latest };
  const target = {
    ...given,
    history: async () => view,
    records: async () => ({ ...records, history: records.history && view }),
    forgetHistory: () => {},
  };
  const place = placeOf(revision, records.history);
  const command = new HelmArguments(['rollback', release.name, String(place.number)], args.omit('dry-run').flags);
  const method =
    (command.value('server-side') ?? 'auto') === 'auto' ? [flag('server-side', String(revision.serverSide))] : [];
  const mode = helmApplyMode(target, command.add(...method));
  const options: PlannerOptions = {
    ...settings,
    route: 'rollback',
    dryRun,
    detail: true,
    mode,
    leases: typeof wanted === 'object',
  };
  const restored = await restoredObjects(target, history, revision, await mode.actual());
  const wholeOf = (copy: Rendered) => restored.get(copy)?.whole ?? copy;
  const overrides = new Overrides(settings);
  const secrets = await keptValues(target, history, revision, (copy) => wholeOf(copy).content(), {
    earlier: settings.earlier,
    replaces: mode.replaces,
    spares: (object) => settings.earlier !== undefined || !overrides.allows('secret-overwrite', object),
  });
  const kept = new Map([...secrets, ...(await irreversibleObjects(target, revision))]);
  const objects = revision.objects.map((copy) => {
    const [whole, values] = [wholeOf(copy), kept.get(copy)];
    return values ? { ...whole, content: () => values.apply(whole.content()) } : whole;
  });
  const source: PlannerSource = {
    origin: 'chart',
    objects: [...objects, ...revision.hooks],
    chart: chartNameIn(revision.body),
    skipsHooks: command.isOn('no-hooks'),
    crds: async () => storedCrds(revision),
  };

  const adoption = adoptionOf(target, source, options);
  const { facts, ...plain } = await readAndPlan(adoption, (read) => planDeploy(read, command));
  const steps = plain.steps.map((step) => {
    const values = revision.copiesOf(step).flatMap((copy) => kept.get(copy) ?? []);
    return withFindings(step, ...values.map((one) => notice('kept', sayKeptValues(one), { places: one.places })));
  });
  const planned = { ...plain, steps };
  const ended = (result: Planned, helm?: WatchedHelm) =>
    outcomeOf(target, dryRun, {
      ...result,
      plan: result.plan && [...first, ...result.plan],
      cliArgs: [],
      helm,
      revision: place.number,
      asFound: revision.found.length > 0,
      kept: [...kept].map(([{ kind, name }, values]) => `${kind}/${name} ${sayKeptValues(values)}.`),
    });
  if (planned.plan && typeof wanted !== 'number' && isThereAlready(facts, history, revision, planned))
    return { ...ended({ ...planned, plan: [] }), revision: history.latest.number };
  const ends = { revision, place, latest: history.latest, restored, kept };
  const plan = planned.plan && (await answer(adoption, () => withHistoryEdits(facts, planned, ends)));
  const missingRights = () => orFailure(() => requireRights(facts, plan?.filter(editsHistory) ?? [])) ?? undefined;
  const failure = planned.failure ?? (await answer(adoption, missingRights));
  let helm: WatchedHelm | undefined;
  const runHelm = async (now: AdoptionStep[]) => {
    helm = await watchHelm(cluster, now, command, () => runRollback(cluster, command, settings));
    return helm.code === 0;
  };
  const { perform: usual } = adoptionHooks(target);
  const perform: Perform = (writer, operation, run) =>
    operation.type === 'settle' && helm
      ? failPending(writer, release, place.left + 1, helm)
      : usual(writer, operation, run);
  if (!dryRun && !settings.hidesHelm) announce(cluster, { ...planned, failure });
  const ran = await applyPlan(adoption, { ...planned, plan, failure }, plan, { runHelm, perform });
  return ended(ran, helm);
}

const editsHistory = (operation: Operation) => operation.type === 'write' && operation.name === 'history';

function runRollback(
  { helm, context }: Cluster,
  command: HelmArguments,
  { hidesHelm }: DeploySettings,
): Promise<Finished> {
  let child: ChildProcess | undefined;
  const onSpawn = (spawned: ChildProcess) => {
    child = spawned;
  };
  const options = { inherit: hidesHelm ? 'stderr' : 'all', holdsError: () => false, onSpawn } as const;
  context.progress(undefined);
  return context.interrupt.forwarding(
    () => child,
    () => helm.runOnCluster(command.toArgv(), options),
  );
}

/** Helm leaves its revision pending when a hook of a rollback fails. We have seen it end, so nobody need wait for `repair`. */
async function failPending(writer: Writer, release: Release, number: number, { said }: Finished): Promise<void> {
  const latest = (await writer.cluster.storage.read(release))?.latest;
  if (latest?.number !== number || latest.status !== 'pending-rollback' || LOST_RACE.test(said)) return;
  const info = { status: 'failed', description: 'Rollback failed, and marked so by kubectl-adopt' };
  await writer.write(writeStage('history', [rewrite(latest, { info })]));
}

/** Helm's words for a revision that another run has taken. */
const LOST_RACE = /release: already exists/;

/** No chart has been deployed since the objects were found, or a rollback has gone back to them before. */
function isThereAlready(facts: Facts, { latest }: History, revision: Revision, { steps, dropped }: Planned): boolean {
  const stays = (step: AdoptionStep) =>
    !isWritten(step) ||
    (step.prediction?.effect?.changes.length === 0 && step.state === 'owned' && !rollsPods(facts, step));
  const isCurrent = latest.found.length > 0 && latest.status === 'deployed' && revision.found.length > 0;
  return isCurrent && dropped.length === 0 && steps.every(stays);
}

async function usableHistory(
  { cluster, release }: TargetRelease,
  { history, asFound }: Records,
  wanted: Wanted,
): Promise<History> {
  // A failed atomic install through the post-renderer leaves nothing but our own copy.
  if (!history && asFound && wanted === 'as-found') return historyOf(cluster.storage.drivers[0], [asFound]);
  if (!history)
    throw new UsageError(
      `${describeRelease(release)} does not exist on ${cluster.ref.server}`,
      asFound
        ? `Its objects are stored as they were before their adoption. To go back to that, run:\n  ${wordingFor(cluster).ours('rollback', release.name, '--as-found', '-n', release.namespace)}`
        : 'Check the name and -n.',
    );
  refuseIfBusy(wordingFor(cluster), history);
  refuseIfRestored(cluster, history);
  if (history.latest.isDamaged || (await removedApis(cluster, history.latest.objects)).length > 0)
    throw new Refusal(
      `Helm cannot roll ${describeRelease(release)} back: ${await troubleOf(cluster, { ...history, deployed: undefined })}`,
      repairAdvice(wordingFor(cluster), history),
    );
  return history;
}

/** Helm would change the other objects first, and then fail on these. */
async function refuseIfUnserved(cluster: Cluster, history: History, { objects, number }: Revision): Promise<void> {
  const gone = (await removedApis(cluster, objects)).filter(
    ({ apiVersion, kind }) => !definitionOf(objects, apiVersion, kind),
  );
  if (gone.length === 0) return;
  throw new Refusal(
    `revision ${number} of ${describeRelease(history.release)} has ${some(gone.map(({ apiVersion, kind }) => `${kind} in ${apiVersion}`))}, which the cluster no longer serves. Nothing was changed`,
    'Deploy the chart of that revision with the apiVersion that is served, or go back to a later revision.',
  );
}

/** Helm stores the chart's own files, and not those of its subcharts. */
function storedCrds({ body }: Revision): Rendered[] {
  return asList(dig(body, 'chart', 'files'))
    .filter((file) => /^crds\/.*\.(?:ya?ml|json)$/.test(String(dig(file, 'name'))))
    .flatMap((file) =>
      readObjects(
        { file: String(dig(file, 'name')), text: Buffer.from(String(dig(file, 'data')), 'base64').toString() },
        { trusted: true },
      ),
    );
}

export function sayRolledBack({ dryRun, revision, asFound, plan }: RollbackOutcome): string {
  if (plan?.every(({ type }) => type !== 'helm')) return 'The objects are as they were found already.';
  return `${dryRun ? 'Would roll' : 'Rolled'} back to revision ${revision}${asFound ? ', which has the objects as they were found' : ''}.`;
}

export function rollbackResult(
  cluster: Cluster,
  outcome: RollbackOutcome,
  again?: Wording['again'],
): Result<AdoptionReport> {
  return deployResult(outcome, { ...wordingFor(cluster), lacks: ['skip', 'exact', 'move-from'], again }, true);
}
