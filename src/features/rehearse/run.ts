import { randomBytes } from 'node:crypto';
import type * as v from 'valibot';
import { type Cluster, type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { uniqueByKey } from '../../objects/kubernetes.js';
import { buildReport } from '../../report/build.js';
import { helmArgumentsOf } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { asFailure, Failure, UsageError } from '../../util/errors.js';
import { asText } from '../../util/json.js';
import { rehearseOptions } from './options.js';
import { playableOptions } from './plan/source-state.js';
import { StandIns } from './plan/stand-ins.js';
import { Play } from './play.js';
import { type RehearsalOutcome, rehearseResult, summaryOf } from './report.js';
import { findPrograms, installCommand } from './sandbox/programs.js';
import type { RehearseReport } from './schema.js';
import { BorrowedScratch, refuseSource } from './scratch/borrowed.js';
import { LocalScratch } from './scratch/local.js';
import type { Scratch } from './scratch/scratch.js';
import { SourceChart } from './source/chart.js';
import { planAtSource } from './source/checks.js';
import { SourceReader } from './source/reader.js';
import { REHEARSE_VIEWS } from './text.js';

export const rehearseTask: Task<typeof rehearseOptions, RehearseReport> = {
  options: rehearseOptions,
  run: async (cluster, options) =>
    rehearseResult(await rehearseAdoption(targetRelease(cluster, options.release), options), wordingFor(cluster)),
  emptyReport: (call) => ({
    ...buildReport(call, summaryOf(call.dryRun, 0, [], []), []),
    scratch: null,
    steps: [],
    notRehearsed: [],
  }),
  views: REHEARSE_VIEWS,
  // A loss or a failed step is the rehearsal's answer and no error of its own, as a difference is for `diff`.
  differs: ({ summary }) => summary.failed > 0,
};

/** Copies what an adoption touches to a scratch cluster, and plays it there, with the way back. */
async function rehearseAdoption(
  target: TargetRelease,
  adoption: v.InferOutput<typeof rehearseOptions>,
): Promise<RehearsalOutcome> {
  const { on, allowPods, keep = false, realSecrets } = adoption;
  const { cluster, release } = target;
  const { context } = cluster;
  context.cleansUpAfterKill = true;
  const given = helmArgumentsOf('upgrade', adoption);
  if (allowPods && !on)
    throw new UsageError(
      '--allow-pods needs --on',
      'The cluster that is started for a rehearsal only simulates its pods.',
    );
  const chart = await SourceChart.open(cluster, given);
  const [sourceVersion] = await Promise.all([versionOf(cluster), cluster.helm.version()]);
  const { dryRun } = given;
  const programs = on || dryRun ? undefined : findPrograms(context.env, sourceVersion);
  if (on) await refuseSource(cluster, on);

  const reader = new SourceReader(target, adoption, {
    standIns: realSecrets ? undefined : new StandIns(randomBytes(32)),
    pods: on ? (allowPods ? 'run' : 'forbidden') : programs?.controllerManager ? 'simulated' : 'stored',
  });
  const source = await chart.render();
  const sourcePlan = await planAtSource(target, source, given, adoption);
  const sourceState = await reader.readAll(source, chart.lookups);
  const copied = [...sourceState.originals, ...sourceState.supporting];
  const objects = uniqueByKey([...sourceState.rendered, ...copied]);
  const outcome: RehearsalOutcome = {
    release,
    cluster: cluster.ref,
    dryRun,
    sourceVersion,
    sourcePlan,
    sourceState,
    objects,
    copied,
    steps: [],
    leftovers: {},
  };
  const scratch: Scratch | undefined = on
    ? new BorrowedScratch(target, sourceState, { on, createsNamespace: given.isOn('create-namespace') })
    : programs && new LocalScratch(target, sourceState, programs, keep);
  if (!scratch || dryRun) {
    await scratch?.start();
    return outcome;
  }

  try {
    await scratch.start();
    context.progress('Copying to the scratch cluster');
    await scratch.copy();
    if (adoption.recreate?.length && !scratch.controllers) {
      const remedy = on ? 'Use a cluster that has one.' : `Install it:\n  ${installCommand(sourceVersion)}`;
      throw new Failure('--recreate cannot be rehearsed without kube-controller-manager', remedy);
    }
    const opened = scratch.open();
    outcome.scratch = {
      ...opened.ref,
      version: await versionOf(opened),
      controllers: scratch.controllers,
      started: !on,
    };
    outcome.steps = await new Play(target, scratch, {
      sourceState,
      reader,
      chart,
      adoption: playableOptions(adoption, sourceState),
    }).run();
    outcome.objects = scratch.observer.objects;
  } catch (error) {
    outcome.failure = asFailure(context.interrupt.stopping.reason ?? error);
  }
  outcome.copied = scratch.copied;
  context.progress('Cleaning up');
  try {
    outcome.leftovers = await scratch.close(keep && !outcome.failure);
  } catch (error) {
    outcome.failure ??= asFailure(error);
    outcome.leftovers = { objects: scratch.copied };
  }
  return outcome;
}

async function versionOf({ client }: Cluster): Promise<string> {
  const reply = await client.request({ method: 'GET', path: '/version', doing: 'ask the server its version' });
  return asText(reply.gitVersion) ?? 'unknown';
}
