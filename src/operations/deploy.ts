import { recover, type Snapshot, takeSnapshots } from '../engine/after-failure.js';
import { helmApplyMode } from '../engine/apply-mode.js';
import { chartSource } from '../engine/chart-source.js';
import type { TargetRelease } from '../engine/cluster.js';
import { guardRender } from '../engine/guard-render.js';
import { locate } from '../engine/observe.js';
import { type AdoptionOutcome, outcomeOf } from '../engine/outcome.js';
import { Planner, type PlannerOptions } from '../engine/planner.js';
import { readBack, syncCustomResources } from '../engine/read-back.js';
import type { HelmArguments } from '../helm/arguments.js';
import { type ChartRequest, chartRequest } from '../helm/chart-request.js';
import { isAtLeast } from '../helm/program.js';
import { runHelmThrough } from '../helm/relay.js';
import { decode } from '../manifests/decode.js';
import { commentOut } from '../manifests/edit.js';
import { inInstallOrder } from '../manifests/install-order.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { asFailure, Refusal } from '../model/errors.js';
import { keyOf } from '../model/kubernetes.js';
import type { AdoptionOptions } from '../model/options.js';
import { type AdoptionStep, goesAhead } from '../plan/adoption.js';
import { Choices } from '../plan/choices.js';
import type { Finished } from '../system/process.js';

export interface DeployOptions extends AdoptionOptions {
  /** In a dry run, work out every field that changes, and keep Helm's own output off stdout. */
  detail?: boolean | undefined;
}

export interface DeployOutcome extends AdoptionOutcome {
  /** How to name the chart again. */
  cliArgs: string[];
  /** Helm was started, and so has had its say on stdout. */
  helmRan: boolean;
  /** Its output is here only where the context captures that. */
  helm?: Finished | undefined;
}

const FILE = 'the render';

/** `install` and `upgrade`: check, run Helm, adopt and guard as its post-renderer, then read the result back. */
export async function deploy(
  target: TargetRelease,
  given: HelmArguments | ChartRequest,
  adoption: DeployOptions,
): Promise<DeployOutcome> {
  const { cluster } = target;
  const { interrupt, progress } = cluster.context;
  const choices = new Choices(adoption);
  const request = 'args' in given ? given : await chartRequest(cluster.helm, given);
  const { args } = request;
  const { dryRun } = args;
  const options: PlannerOptions = { ...adoption, route: 'deploy', dryRun, mode: helmApplyMode(target, args) };

  // Helm installs crds/ before it calls a post-renderer, and Helm 3 shows one no hooks, so we first render on our own.
  const source = await chartSource(cluster, request);
  const planner = new Planner(target, source, options);
  let plan = await planner.execute(await planner.plan(), 'crds');
  let snapshots: Snapshot[] = [];
  const end = (more: Partial<DeployOutcome>) =>
    outcomeOf(target, dryRun, { ...plan, cliArgs: source.cliArgs, helmRan: true, ...more });
  if (!goesAhead(plan)) return end({ helmRan: false });

  // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
  const unstamped = dryRun && plan.steps.some(({ state }) => state === 'adoptable');
  const canTake = isAtLeast(await cluster.helm.version(), 3, 17);

  /** The plan's steps, for the documents of another render. */
  const stepsFor = async (objects: Rendered[]): Promise<AdoptionStep[]> => {
    const decided = new Map(plan.steps.map((step) => [`${step.rendered.hook} ${keyOf(step)}`, step]));
    const located = await locate(target, { ...source, objects, ignores: (object) => choices.names('skip', object) });
    return located.flatMap(({ copies, ...object }) => {
      const step = decided.get(`${object.rendered.hook} ${keyOf(object)}`);
      return step ? [{ ...step, copies }] : [];
    });
  };

  const postRender = async (manifests: Buffer) => {
    const text = decode(await request.postRender(manifests), FILE);
    const objects = text === source.text ? source.posted : readObjects({ file: FILE, text }, { trusted: true });
    let executor = planner;
    // Random values, or CRDs that Helm has just installed, make the real render another: then it is checked too.
    if (text !== source.text && !dryRun) {
      const hooks = objects.some(({ hook }) => hook) ? [] : source.objects.filter(({ hook }) => hook);
      const crds = plan.steps.filter(({ reason }) => reason.code === 'chart-crd');
      executor = new Planner(
        target,
        { ...source, objects: inInstallOrder([...objects, ...hooks]), chartCrds: crds },
        options,
      );
      plan = await executor.plan();
    }
    plan = await executor.execute(plan);
    progress(undefined);
    if (!goesAhead(plan)) throw plan.failure ?? new Refusal('the real render was refused');
    if (!dryRun) snapshots = await takeSnapshots(target, plan, options.mode.atomic);
    const steps = dryRun ? await stepsFor(objects) : plan.steps;
    if (!unstamped || canTake) return guardRender(target, { text, objects }, steps, options);
    const hidden = steps.flatMap(({ state, reason, copies }) =>
      state === 'adoptable' || reason.code === 'left-out' ? copies : [],
    );
    return commentOut(
      text,
      objects,
      new Set(hidden),
      'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.',
    );
  };

  let helm: Finished | undefined;
  try {
    progress(undefined);
    interrupt.stopping.throwIfAborted();
    const takeOwnership = unstamped && canTake ? [{ name: 'take-ownership', value: undefined }] : [];
    helm = await runHelmThrough(cluster.helm, args.add(...takeOwnership), postRender, {
      ...request.values,
      inherit: adoption.detail ? 'stderr' : 'all',
      onSpawn: (child) => {
        interrupt.forward = (signal) => child.kill(signal);
      },
    }).finally(() => {
      interrupt.forward = undefined;
    });
    if (dryRun) return end({ helm });
    if (helm.code !== 0) return end({ helm, ...(await recover(target, plan, snapshots)) });
    await readBack(target, plan.steps);
    const syncs = (await options.mode.actual()) === 'client';
    return end({ helm, steps: syncs ? await syncCustomResources(target, plan.steps) : plan.steps });
  } catch (error) {
    return end({ helm, failure: asFailure(error) });
  }
}
