import type { ChildProcess } from 'node:child_process';
import { helmApplyMode } from '../cluster/apply-mode.js';
import { cliArgsOf } from '../cluster/chart-source.js';
import type { TargetRelease } from '../cluster/cluster.js';
import type { HelmArguments } from '../helm/arguments.js';
import { type ChartRequest, chartRequest } from '../helm/chart-request.js';
import { isAtLeast } from '../helm/program.js';
import { runHelmThrough } from '../helm/relay.js';
import { renderFailure } from '../helm/render.js';
import { commentOut } from '../manifests/edit.js';
import { asFailure, Refusal } from '../model/errors.js';
import type { AdoptionOptions } from '../model/options.js';
import { type AdoptionOutcome, outcomeOf } from '../report/outcome.js';
import { recover, type Snapshot, takeSnapshots } from '../runner/after-failure.js';
import { readBack, syncCustomResources } from '../runner/read-back.js';
import type { Finished } from '../system/process.js';
import { type Checked, planDeploy } from './deploy-plan.js';
import { guardRender } from './guard-render.js';
import type { Planned } from './planner.js';
import type { PlannerOptions } from './planning.js';
import { goesAhead } from './step.js';

export interface DeployOptions extends AdoptionOptions {
  /** In a dry run, work out every field that changes, and keep Helm's own output off stdout. */
  detail?: boolean | undefined;
}

export interface DeployOutcome extends AdoptionOutcome {
  /** How to name the chart again. */
  cliArgs: string[];
  /** Helm was let through, and so has had its say on stdout. */
  helmRan: boolean;
  /** Its output is here only where the context captures that. */
  helm?: Finished | undefined;
}

/** `install` and `upgrade`: check, run Helm, adopt and guard as its post-renderer, then read the result back. */
export async function deploy(
  target: TargetRelease,
  given: HelmArguments | ChartRequest,
  adoption: DeployOptions,
): Promise<DeployOutcome> {
  const { cluster } = target;
  const { interrupt, progress } = cluster.context;
  const request = 'args' in given ? given : await chartRequest(cluster.helm, given);
  const { dryRun } = request.args;
  const mode = helmApplyMode(target, request.args);
  const options: PlannerOptions = { ...adoption, route: 'deploy', dryRun, mode };

  const planning = await planDeploy(target, request, options);
  let plan: Planned | undefined = planning.early;
  /** Until then Helm has written nothing, and its error is ours to word. */
  let approved = plan !== undefined;
  let snapshots: Snapshot[] = [];
  const end = (final: Planned, more: Partial<DeployOutcome> = {}) =>
    outcomeOf(target, dryRun, { ...final, cliArgs: cliArgsOf(request.args), helmRan: approved, ...more });
  if (plan && !goesAhead(plan)) return end(plan, { helmRan: false });

  // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
  const unstamped = dryRun && plan?.steps.some(({ state }) => state === 'adoptable');
  const canTake = isAtLeast(await cluster.helm.version(), 3, 17);

  let child: ChildProcess | undefined;
  const approve = () => {
    interrupt.stopping.throwIfAborted();
    approved = true;
    interrupt.forward = (signal) => child?.kill(signal);
  };

  const postRender = async (manifests: Buffer) => {
    const checked = await planning.check(manifests);
    plan = checked.plan;
    if (goesAhead(plan)) approve();
    plan = await checked.planner.execute(plan);
    progress(undefined);
    if (!goesAhead(plan)) throw plan.failure ?? new Refusal('the real render was refused');
    if (!dryRun) snapshots = await takeSnapshots(target, plan, mode.atomic);
    if (unstamped && !canTake) return withoutUnstamped(checked);
    return guardRender(target, checked, dryRun ? checked.steps : plan.steps, options);
  };

  let helm: Finished | undefined;
  try {
    progress(undefined);
    if (approved) approve();
    const takeOwnership = unstamped && canTake ? [{ name: 'take-ownership', value: undefined }] : [];
    helm = await runHelmThrough(cluster.helm, planning.args.add(...takeOwnership), postRender, {
      ...request.values,
      inherit: adoption.detail ? 'stderr' : 'all',
      holdsError: approved ? undefined : () => !approved,
      signal: interrupt.stopping,
      killSignal: 'SIGKILL',
      onSpawn: (spawned) => {
        child = spawned;
      },
    }).finally(() => {
      interrupt.forward = undefined;
      return planning.settled();
    });
    if (!plan) throw renderFailure(cluster.helm, request.args, helm);
    if (dryRun) return end(plan, { helm });
    if (helm.code !== 0) return end(await recover(target, plan, snapshots), { helm });
    await readBack(target, plan.steps);
    const syncs = (await mode.actual()) === 'client';
    return end(plan, { helm, steps: syncs ? await syncCustomResources(target, plan.steps) : plan.steps });
  } catch (error) {
    if (!plan) throw error;
    return end(plan, { helm, failure: asFailure(error) });
  }
}

function withoutUnstamped({ text, objects, steps }: Checked): string {
  const hidden = steps.flatMap(({ state, reason, copies }) =>
    state === 'adoptable' || reason.code === 'left-out' ? copies : [],
  );
  const note = 'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.';
  return commentOut(text, objects, new Set(hidden), note);
}
