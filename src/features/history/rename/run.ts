import { type DeployOutcome, deploy } from '../../../adoption/deploy.js';
import { goesAhead } from '../../../adoption/step.js';
import { identify, unattributed } from '../../../cluster/attribution.js';
import type { Cluster, TargetRelease } from '../../../cluster/cluster.js';
import { confirmRetired, forgetRelease, refuseIfBusy } from '../../../cluster/history.js';
import { dryRunAction } from '../../../cluster/send.js';
import { storedObjects } from '../../../cluster/stored-objects.js';
import { HelmArguments } from '../../../helm/arguments.js';
import type { Flag } from '../../../helm/pflag.js';
import { isNotFound } from '../../../kube/api-error.js';
import { Refusal, UsageError } from '../../../model/errors.js';
import { dig } from '../../../model/json.js';
import { checkNamespace, checkReleaseName, describeRelease, isSameRelease } from '../../../model/marks.js';
import type { RenameOptions } from '../../../model/options.js';
import { eventFor } from '../../../plan/events.js';
import { deleteHistory } from '../../../plan/history.js';
import type { WriteStage } from '../../../plan/plan.js';
import { type History, markedName } from '../../../releases/history.js';
import { type AdoptionOutcome, type Outcome, outcomeOf } from '../../../report/outcome.js';
import type { Release } from '../../../report/schema.js';
import { Handover } from '../handover.js';
import type { HandoverStep, RenameState } from '../plan.js';
import { RenamedChart, type RenameFlags } from './chart.js';
import { checked, checkStored } from './obstacles.js';
import { copyHistory, progressOf, type Renaming, renameDescription, renameObject, retireRenamed } from './plan.js';

export interface RenameOutcome extends Outcome<HandoverStep<RenameState>> {
  to: Release;
  revisions: number[];
  /** With a chart: how to name it again, its checks, and what gets past them. */
  cliArgs?: string[] | undefined;
  checks?: AdoptionOutcome | undefined;
  way?: RenameFlags | undefined;
  deployed?: DeployOutcome | undefined;
}

/**
 * Copies the history, retires the old release, renames the marks, deploys, and then deletes the old records. At each
 * point one release can act on the objects, and a rerun goes on from there.
 */
export async function rename(target: TargetRelease, options: RenameOptions, helmFlags: Flag[]): Promise<RenameOutcome> {
  const { cluster, release: from } = target;
  const { dryRun = false } = options;
  const to = { name: checkReleaseName(options.to), namespace: checkNamespace(options.toNamespace ?? from.namespace) };
  const renaming = { from, to };
  if (options.chart === undefined && helmFlags[0])
    throw new UsageError(`--${helmFlags[0].name} needs a chart`, 'Name the chart after the new name.');
  const [{ old, renamed, history }, author] = await Promise.all([
    readBoth(cluster, renaming),
    identify(cluster, options.reason),
  ]);
  const { attribution } = author;
  const marks = { from: old ? markedName(old) : from, to };

  const defaults = [
    { name: 'description', value: `${renameDescription(from)} by ${attribution.by}` },
    { name: 'history-max', value: '0' },
  ];
  const upgrade = options.chart && new HelmArguments(['upgrade', to.name, options.chart], [...defaults, ...helmFlags]);
  const chart = upgrade ? await RenamedChart.render(cluster, history, to, upgrade, options) : undefined;
  const objects = await storedObjects(cluster, history);
  const check = chart ? await chart.check(objects) : old && checkStored(history.deployed ?? history.latest, marks);
  const handover = new Handover(cluster, objects, (object) => checked(renameObject(object, marks), check));
  const result: Partial<RenameOutcome> = { cliArgs: chart?.source.cliArgs };
  const end = (more: Partial<RenameOutcome> = {}): RenameOutcome => {
    const { steps, wrote } = handover;
    return outcomeOf(target, dryRun, {
      steps,
      wrote,
      to,
      revisions: history.revisions.map(({ number }) => number),
      ...result,
      ...more,
    });
  };
  await handover.blockLocked();
  if (handover.blocked) return end({ way: await chart?.wayThrough(objects, from) });
  // With some marks renamed and others not, neither release can answer for them. The deploy checks again anyway.
  const halfMarked = history !== old && handover.steps.some(({ patch }) => patch);
  result.checks = halfMarked ? undefined : await chart?.plan();
  if (result.checks && !goesAhead(result.checks)) return end();

  const copies = history === old ? copyHistory({ old, renamed }, renaming, attribution, objects) : [];
  const retirement = old ? retireRenamed(old, renaming, attribution) : [];
  const failure =
    unattributed(author, 'rename') ??
    (await handover.missingPermissions([...copies, ...retirement, ...(old ? deleteHistory(old) : [])]));
  if (failure) return end({ failure });
  await tryFirst(cluster, copies);
  if (dryRun) return end();

  const stoppedBy = await handover.attempt(async () => {
    await handover.writeHistory([...copies, ...retirement]);
    if (old) await confirmRetired(cluster, old);
    await handover.writeMarks('renamed', eventFor('Renamed', `${renameDescription(from)} to`, to, attribution));
    result.deployed = chart && (await deploy(chart.target, chart.request, options));
    if (result.deployed && (!goesAhead(result.deployed) || result.deployed.helm?.code !== 0)) return;
    if (old) await forgetRelease(cluster, old);
  });
  return end({ failure: stoppedBy });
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
  refuseIfBusy(cluster, history);
  return { old, renamed, history };
}

/** A missing namespace, a quota or a policy shows in a dry run of the first copy. */
async function tryFirst(cluster: Cluster, [stage]: WriteStage[]): Promise<void> {
  const [action] = stage?.actions ?? [];
  if (!action) return;
  await dryRunAction(cluster, action).catch((error: unknown) => {
    throw isNotFound(error)
      ? new UsageError(`namespace "${action.target.namespace}" does not exist`, 'Create it first.')
      : error;
  });
}
