import type { ChildProcess } from 'node:child_process';
import { FINDING_CODES } from '../checks/index.js';
import { helmApplyMode } from '../cluster/apply-mode.js';
import type { TargetRelease } from '../cluster/cluster.js';
import { refuseIfBusy, refuseIfRestored, removedApis, repairAdvice, troubleOf } from '../cluster/history.js';
import { wordingFor } from '../cluster/wording.js';
import { HelmArguments } from '../helm/arguments.js';
import { flag } from '../helm/pflag.js';
import { quote } from '../manifests/edit.js';
import type { Rendered } from '../manifests/objects.js';
import { readObjects } from '../manifests/objects.js';
import { asFailure, Failure, Refusal, UsageError } from '../model/errors.js';
import { asList, dig } from '../model/json.js';
import { keyOf, refOf, someNames, uniqueByKey } from '../model/kubernetes.js';
import { describeRelease } from '../model/marks.js';
import { rewrite } from '../plan/history.js';
import type { AmendHistory, Operation, Plan, RestoreGuards } from '../plan/plan.js';
import { withoutIdle, writeStage } from '../plan/plan.js';
import type { Revision } from '../releases/revision.js';
import { outcomeOf } from '../report/outcome.js';
import type { Finished } from '../system/process.js';
import type { DeployOutcome, DeploySettings } from './deploy.js';
import { planWithHelm } from './deploy-plan.js';
import { guardedObjects } from './failure-plan.js';
import type { PlannerOptions, PlannerSource } from './planning.js';
import { ROUTES } from './planning.js';
import { announce, deployResult } from './report.js';
import type { Planned } from './step.js';

/** A rollback is a deploy whose render is a stored revision, and which Helm shows to no post-renderer. */

export interface RollbackOutcome extends DeployOutcome {
  /** The revision that it goes back to. */
  revision: number;
}

/** `args` is `helm rollback RELEASE`, with its flags. Without a `number` it goes back one revision, as Helm does. */
export async function rollBack(
  given: TargetRelease,
  number: number | undefined,
  args: HelmArguments,
  settings: DeploySettings,
): Promise<RollbackOutcome> {
  const { cluster, release } = given;
  const { history, revision } = await revisionToGoBackTo(given, number);
  const { latest } = history;
  // Helm rolls back from the latest revision, whatever its status.
  const target = { ...given, history: async () => ({ ...history, deployed: latest }), forgetHistory: () => {} };
  const command = new HelmArguments(['rollback', release.name, String(revision.number)], args.omit('dry-run').flags);
  const method =
    (command.value('server-side') ?? 'auto') === 'auto' ? [flag('server-side', String(revision.serverSide))] : [];
  const { dryRun } = args;
  const options: PlannerOptions = {
    ...settings,
    route: ROUTES.rollback,
    dryRun,
    detail: true,
    mode: helmApplyMode(target, command.add(...method)),
  };
  const source: PlannerSource = {
    origin: 'chart',
    objects: [...revision.objects, ...revision.hooks],
    skipsHooks: command.isOn('no-hooks'),
    crds: async () => storedCrds(revision),
  };

  const { planner, planned } = await planWithHelm(target, source, command, options);
  const plan = planned.plan && (await withHistoryEdits(target, planned, planned.plan, latest, options));
  const failure =
    planned.failure ?? (await planner.authorise(plan?.filter(editsHistory) ?? [], []).then(() => undefined, asFailure));
  let helm: Finished | undefined;
  const runHelm = async () => {
    const { interrupt, progress } = cluster.context;
    interrupt.stopping.throwIfAborted();
    let child: ChildProcess | undefined;
    interrupt.forward = (signal) => child?.kill(signal);
    progress(undefined);
    const onSpawn = (spawned: ChildProcess) => {
      child = spawned;
    };
    helm = await cluster.helm
      .runOnCluster(command.toArgv(), { inherit: settings.hidesHelm ? 'stderr' : 'all', onSpawn })
      .finally(() => {
        interrupt.forward = undefined;
      });
    return helm.code === 0;
  };
  if (!dryRun && !settings.hidesHelm) announce(cluster, { ...planned, failure });
  const ran = await planner.run({ ...planned, plan, failure }, plan, { runHelm });
  return outcomeOf(target, dryRun, { ...ran, cliArgs: [], helm, revision: revision.number });
}

const editsHistory = (operation: Operation) => operation.type === 'write' && operation.name === 'history';

async function revisionToGoBackTo({ cluster, release }: TargetRelease, number: number | undefined) {
  const history = await cluster.storage.read(release, { uninstalled: true });
  if (!history)
    throw new UsageError(
      `${describeRelease(release)} does not exist on ${cluster.ref.server}`,
      'Check the name and -n.',
    );
  refuseIfBusy(cluster, history);
  refuseIfRestored(cluster, history);
  if (history.latest.isDamaged || (await removedApis(cluster, history.latest.objects)).length > 0)
    throw new Refusal(
      `Helm cannot roll ${describeRelease(release)} back: ${await troubleOf(cluster, { ...history, deployed: undefined })}`,
      repairAdvice(cluster, history),
    );
  const wanted = number || history.latest.number - 1;
  const revision = history.revisions.find((stored) => stored.number === wanted);
  if (revision) return { history, revision };
  throw new UsageError(
    `${describeRelease(release)} has no revision ${wanted === 0 ? 'before its first' : wanted}`,
    `Its revisions are: ${history.revisions
      .map((stored) => stored.number)
      .reverse()
      .join(', ')}.`,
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

/**
 * A client-side Helm needs each live object in the revision that it leaves. Helm 3 fails without it, and Helm 4 removes the
 * object's live-only fields. So that revision lists such an object for as long as Helm runs.
 */
async function withHistoryEdits(
  target: TargetRelease,
  { steps, dropped }: Planned,
  plan: Plan,
  latest: Revision,
  options: PlannerOptions,
): Promise<Plan> {
  const returning =
    (await options.mode.actual()) === 'server'
      ? []
      : steps.filter((step) => step.live && step.state !== 'skipped' && latest.copiesOf(step).length === 0);
  const documents = returning.map(
    ({ rendered }) => `\n---\n# Listed by kubectl-adopt for a rollback\n${quote(rendered.content())}\n`,
  );
  const relist = writeStage(
    'history',
    returning.length > 0 ? [rewrite(latest, { manifest: latest.manifest + documents.join('') })] : [],
    {
      summary: `list ${someNames(returning)} in revision ${latest.number}, for as long as Helm runs`,
    },
  );
  const guarded = await guardedObjects(target, [...steps, ...dropped], options);
  const unguarded = steps.filter(
    (step) => !step.rendered.keep && guarded.some((object) => keyOf(object) === keyOf(step)),
  );
  const amend: AmendHistory = {
    type: 'amend-history',
    summary: 'write the guard into the new revision, and leave the others as they were',
    objects: uniqueByKey([
      ...unguarded,
      ...returning.filter((step) => guarded.some((object) => keyOf(object) === keyOf(step))),
    ]).map(refOf),
    release: target.release,
    left: { number: latest.number, manifest: latest.manifest },
  };
  const afterwards: Plan = unguarded.length + returning.length > 0 ? [amend] : [];
  const restore: RestoreGuards = { type: 'restore-guards', summary: 'restore the guard', objects: guarded };
  return plan.flatMap(
    (operation): Plan =>
      operation.type === 'helm'
        ? [
            ...withoutIdle([relist]),
            { ...operation, onFailure: [...afterwards, ...operation.onFailure] },
            ...afterwards,
            ...withoutIdle([restore]),
          ]
        : [operation],
  );
}

const SHARED_WITH_UPGRADE = [
  'force',
  'force-replace',
  'force-conflicts',
  'no-hooks',
  'timeout',
  'wait',
  'wait-for-jobs',
  'history-max',
];

/** What `--atomic` does. As there, no finding stops it, unless it would lose an adopted object. */
export async function rollBackAfterFailure(
  target: TargetRelease,
  upgrade: HelmArguments,
  revision: number,
): Promise<void> {
  const { cluster, release } = target;
  const latest = (await cluster.storage.read(release))?.latest;
  if (latest?.status === 'deployed') return;
  const args = new HelmArguments(
    ['rollback', release.name],
    upgrade.flags.filter(({ name }) => SHARED_WITH_UPGRADE.includes(name)),
  );
  const allow = FINDING_CODES.filter((code) => code !== 'loses-adopted');
  const outcome = await rollBack(target, revision, args, { allow, hidesHelm: true });
  if (outcome.helm?.code === 0 && !outcome.failure)
    return cluster.context.inform?.(`Rolled back to revision ${revision}.`);
  const { failure } = deployResult(outcome, wordingFor(cluster));
  throw new Failure(`the rollback to revision ${revision} failed too: ${failure?.message}`, failure?.remedy);
}
