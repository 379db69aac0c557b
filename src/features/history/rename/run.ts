import { finishEarlierRun } from '../../../adopt/apply/unfinished.js';
import { deploy } from '../../../adopt/deploy/deploy.js';
import { helmRun } from '../../../adopt/plan/helm-plan.js';
import { goesAhead } from '../../../adopt/plan/step.js';
import { deployChecks } from '../../../adopt/report.js';
import { HelmArguments } from '../../../helm/arguments.js';
import { type Cluster, type TargetRelease, targetRelease } from '../../../helm/cluster.js';
import { refuseIfRestored } from '../../../helm/history-trouble.js';
import { type Flag, flag } from '../../../helm/pflag.js';
import { refuseIfBusy } from '../../../helm/releases/busy.js';
import { type History, markedName, withMarksOfCopy } from '../../../helm/releases/history.js';
import { type StoredObject, storedObjects } from '../../../helm/stored-objects.js';
import { wordingFor } from '../../../helm/wording.js';
import { isNotFound } from '../../../kube/api-error.js';
import { describeRelease, isSameRelease } from '../../../objects/marks.js';
import { identify } from '../../../ownership/attribution.js';
import { refuseIfManagerRuns } from '../../../ownership/manager-resources.js';
import { runEdit } from '../../../plan/edit.js';
import { confirmHistory, deleteHistory } from '../../../plan/history.js';
import { eventFor, type WriteStage, withoutIdle } from '../../../plan/plan.js';
import { dryRunAction } from '../../../plan/send.js';
import { copyingMarks, hasActions, stageOf } from '../../../plan/step.js';
import { buildReport, countStates } from '../../../report/build.js';
import { outcomeOf } from '../../../report/outcome.js';
import { helmArgumentsOf } from '../../../task/sources.js';
import type { Task } from '../../../task/task.js';
import { Refusal, UsageError } from '../../../util/errors.js';
import { dig } from '../../../util/json.js';
import { type RenameRequest, renameOptions } from '../options.js';
import { editStep, RENAME_STATES, type RenameState } from '../plan.js';
import type { RenameReport } from '../schema.js';
import { blockLockedObjects, isBlocked, runHandover } from '../steps.js';
import { RenamedChart } from './chart.js';
import { blockIfObstructed, checkStored } from './obstacles.js';
import { copyHistory, progressOf, type Renaming, renameDescription, renameObject, retireRenamed } from './plan.js';
import { RENAME_VIEWS, type RenameOutcome, renameResult } from './report.js';

export const renameTask: Task<typeof renameOptions, RenameReport> = {
  options: renameOptions,
  async run(cluster, options) {
    const helmFlags = helmArgumentsOf('upgrade', options).omit('dry-run').flags;
    const outcome = await renameRelease(targetRelease(cluster, options.release), options, helmFlags);
    return renameResult(outcome, { options, helmFlags }, wordingFor(cluster));
  },
  emptyReport: (call) => buildReport(call, countStates(RENAME_STATES, []), []),
  views: RENAME_VIEWS,
  checks: (options) => ['that each object keeps its name', ...(options.chart ? deployChecks(options) : [])],
};

/**
 * Copies the history, retires the old release, renames the marks, deploys, and then deletes the old records. At each
 * point one release can act on the objects, and a rerun goes on from there.
 */
async function renameRelease(target: TargetRelease, options: RenameRequest, helmFlags: Flag[]): Promise<RenameOutcome> {
  const { cluster, release: from } = target;
  const { dryRun = false } = options;
  const to = { name: options.to, namespace: options.toNamespace ?? from.namespace };
  const renaming = { from, to };
  if (options.chart === undefined && helmFlags[0])
    throw new UsageError(`--${helmFlags[0].name} needs a chart`, 'Name the chart after the new name.');
  await finishEarlierRun(target, { dryRun });
  const [{ old, renamed, history }, author] = await Promise.all([
    readBoth(cluster, renaming),
    identify(cluster, options.reason),
  ]);
  const { attribution } = author;
  const marks = { from: old ? markedName(old) : from, to };

  const defaults = [flag('description', `${renameDescription(from)} by ${attribution.by}`), flag('history-max', '0')];
  const upgrade = options.chart && new HelmArguments(['upgrade', to.name, options.chart], [...defaults, ...helmFlags]);
  const chart = upgrade ? await RenamedChart.render(cluster, history, to, upgrade, options) : undefined;
  const objects = await storedObjects(cluster, history);
  const check = chart ? await chart.check(objects) : old && checkStored(history.deployed ?? history.latest, marks);
  const decide = (object: StoredObject) =>
    blockIfObstructed(editStep(object, renameObject(withMarksOfCopy(object, history), marks)), check);
  const steps = await blockLockedObjects(cluster, objects.map(decide));
  const revisions = history.revisions.map(({ number }) => number);
  const outcome: RenameOutcome = outcomeOf(target, dryRun, {
    steps,
    to,
    revisions,
    cliArgs: chart?.source.cliArgs,
    chart: chart?.source.chart,
  });
  if (steps.some(isBlocked)) {
    const movesObjects = objects.some(
      (object) => dig(check?.(object), 'obstacle', 'successor', 'name') === object.name,
    );
    return { ...outcome, movesObjects, way: await chart?.wayThrough(objects, from) };
  }
  // With some marks renamed and others not, neither release owns all objects. The deploy checks again anyway.
  const halfMarked = history !== old && steps.some(hasActions);
  outcome.checks = halfMarked ? undefined : await chart?.plan(dryRun);
  if (outcome.checks && !goesAhead(outcome.checks)) return outcome;

  const copies = history === old ? copyHistory({ old, renamed }, renaming, attribution, objects) : [];
  const event = eventFor('Renamed', `${renameDescription(from)} to`, to, attribution);
  const plan = withoutIdle([
    ...copies,
    ...(old ? [...retireRenamed(old, renaming, attribution), confirmHistory(old)] : []),
    stageOf(steps, 'metadata', "write the new name in Helm's marks", { event }),
    copyingMarks(steps),
    ...(chart ? [helmRun(chart.request.args)] : []),
    ...(old ? [confirmHistory(old), ...deleteHistory(old)] : []),
  ]);
  const runHelm = async () => {
    outcome.deployed = chart && (await deploy(chart.target, chart.request, options));
    return outcome.deployed?.helm?.code === 0 && goesAhead(outcome.deployed);
  };
  const { denied, result } = await runEdit(cluster, {
    plan,
    dryRun,
    signed: { command: 'rename', author },
    confirm: () => tryFirst(cluster, copies),
    write: () => runHandover<RenameState>(cluster, plan, steps, { done: 'renamed', decide, runHelm }),
  });
  return { ...outcome, plan, failure: denied, ...result };
}

/** `history` is the one that stands for the release: the old one, until it is retired. */
async function readBoth(
  cluster: Cluster,
  renaming: Renaming,
): Promise<{ old?: History; renamed?: History; history: History }> {
  const { from, to } = renaming;
  if (isSameRelease(from, to))
    throw new UsageError('the new name is the same as the old one', 'Give another name, or --to-namespace.');
  const [old, renamed] = await Promise.all(
    [from, to].map((release) => cluster.storage.read(release, { uninstalled: true })),
  );
  const progress = progressOf(old, renamed, renaming);
  if (progress === 'taken')
    throw new Refusal(
      `${describeRelease(to)} exists already. Nothing was changed.`,
      'Choose another name. To merge two releases, deploy one with --move-from the other.',
    );
  const history = progress === 'copying' ? old : progress === 'copied' ? renamed : undefined;
  if (!history) {
    const state = old
      ? `is uninstalled (${dig(old.latest.body, 'info', 'description')})`
      : `does not exist on ${cluster.ref.server}`;
    throw new UsageError(
      `${describeRelease(from)} ${state}`,
      'Check the name and the namespace with `helm list --all-namespaces`.',
    );
  }
  refuseIfBusy(wordingFor(cluster), history);
  refuseIfRestored(cluster, history);
  await refuseIfManagerRuns(cluster, history);
  return { old, renamed, history };
}

/** A missing namespace, a quota or a policy shows in a dry run of the first copy. */
async function tryFirst(cluster: Cluster, [stage]: WriteStage[]): Promise<undefined> {
  const [action] = stage?.actions ?? [];
  if (!action) return;
  await dryRunAction(cluster, action).catch((error: unknown) => {
    throw isNotFound(error)
      ? new UsageError(`namespace "${action.target.namespace}" does not exist`, 'Create it first.')
      : error;
  });
}
