import { helmApplyMode } from '../engine/apply-mode.js';
import { chartSource } from '../engine/chart-source.js';
import type { TargetRelease } from '../engine/cluster.js';
import { guardRender } from '../engine/guard-render.js';
import { type AdoptionOutcome, outcomeOf } from '../engine/outcome.js';
import { type Planned, Planner, type PlannerOptions } from '../engine/planner.js';
import { readBack, syncCustomResources } from '../engine/read-back.js';
import type { HelmArguments } from '../helm/arguments.js';
import { chartRequest } from '../helm/chart-request.js';
import { isAtLeast } from '../helm/program.js';
import { runHelmThrough } from '../helm/relay.js';
import { decode } from '../manifests/decode.js';
import { commentOut } from '../manifests/edit.js';
import { readObjects } from '../manifests/objects.js';
import { asFailure, Refusal } from '../model/errors.js';
import { keyOf } from '../model/kubernetes.js';
import type { AdoptionOptions } from '../model/options.js';
import { type AdoptionStep, goesAhead } from '../plan/adoption.js';
import { isSkipped } from '../plan/observed.js';
import type { Finished } from '../system/process.js';

export interface DeployOutcome extends AdoptionOutcome {
  /** How to name the chart again. */
  cliArgs: string[];
  /** Helm was started, and so has had its say on stdout. */
  helmRan: boolean;
  /** Its output is here only where the context captures that. */
  helm?: Finished | undefined;
}

const FILE = 'the render';

/** `install` and `upgrade`: check and adopt, run Helm with the guard, then read the result back. */
export async function deploy(
  target: TargetRelease,
  given: HelmArguments,
  adoption: AdoptionOptions,
): Promise<DeployOutcome> {
  const { cluster } = target;
  const { interrupt, progress } = cluster.context;
  const request = await chartRequest(cluster.helm, given);
  const { args } = request;
  const { dryRun } = args;
  const options: PlannerOptions = { ...adoption, route: 'deploy', dryRun, mode: helmApplyMode(target, args) };

  // Helm installs a chart's crds/ before it calls a post-renderer, so the decision is made on a render of our own.
  const source = await chartSource(cluster, request);
  const planner = new Planner(target, source, options);
  let plan = await planner.execute(await planner.plan());
  const end = (more: Partial<DeployOutcome>) =>
    outcomeOf(target, dryRun, { ...plan, cliArgs: source.cliArgs, helmRan: true, ...more });
  if (!goesAhead(plan)) return end({ helmRan: false });

  // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
  const unstamped = dryRun && plan.steps.some(({ state }) => state === 'adoptable');
  const canTake = isAtLeast(await cluster.helm.version(), 3, 17);
  const guard = async (manifests: Buffer) => {
    const text = decode((await request.userPostRenderer?.(manifests)) ?? manifests, FILE);
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    // The real render may differ from ours, and the cluster may have changed: everything is decided again.
    const second = new Planner(target, { ...source, objects }, options);
    const again: Planned = await second.execute(await second.plan());
    progress(undefined);
    plan = { ...again, steps: combine(plan.steps, again.steps) };
    if (!goesAhead(again)) throw again.failure ?? new Refusal('the real render was refused');
    if (!unstamped || canTake) return guardRender(cluster, { text, objects }, again.steps, options);
    const hidden = again.steps.flatMap(({ state, copies }) => (state === 'adoptable' ? copies : []));
    return commentOut(
      text,
      objects,
      new Set(hidden),
      'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.',
    );
  };

  try {
    progress(undefined);
    interrupt.stopping.throwIfAborted();
    const takeOwnership = unstamped && canTake ? [{ name: 'take-ownership', value: undefined }] : [];
    const helm = await runHelmThrough(cluster.helm, args.add(...takeOwnership), guard, {
      ...request.values,
      inherit: 'all',
      onSpawn: (child) => {
        interrupt.forward = (signal) => child.kill(signal);
      },
    }).finally(() => {
      interrupt.forward = undefined;
    });
    if (helm.code !== 0 || dryRun) return end({ helm });
    await readBack(target, plan.steps);
    const syncs = (await options.mode.actual()) === 'client';
    return end({ helm, steps: syncs ? await syncCustomResources(target, plan.steps) : plan.steps });
  } catch (error) {
    return end({ failure: asFailure(error) });
  }
}

/** The second decision stands, but what the first one adopted is not merely "owned", and Helm 3 shows it no hooks. */
function combine(first: AdoptionStep[], second: AdoptionStep[]): AdoptionStep[] {
  const later = new Map(second.filter((step) => !isSkipped(step)).map((step) => [keyOf(step), step]));
  const merged = first.flatMap((step) => {
    if (isSkipped(step)) return [step];
    const again = later.get(keyOf(step));
    later.delete(keyOf(step));
    if (step.state === 'adopted' && (!again || again.state === 'owned'))
      return [{ ...step, rendered: again?.rendered ?? step.rendered }];
    return again ? [again] : [];
  });
  return [...merged, ...later.values()];
}
