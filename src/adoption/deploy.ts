import type { ChildProcess } from 'node:child_process';
import { helmApplyMode } from '../cluster/apply-mode.js';
import type { TargetRelease } from '../cluster/cluster.js';
import { historyIfReadable } from '../cluster/cluster.js';
import { asHelmSees } from '../cluster/history.js';
import { locate } from '../cluster/observe.js';
import type { HelmArguments } from '../helm/arguments.js';
import { type ChartRequest, chartRequest } from '../helm/chart-request.js';
import { type Flag, flag } from '../helm/pflag.js';
import { isAtLeast } from '../helm/program.js';
import { prepareRelay, startHelm } from '../helm/relay.js';
import { renderFailure } from '../helm/render.js';
import { commentOut } from '../manifests/edit.js';
import type { Observed } from '../manifests/observed.js';
import { asFailure, type Failure } from '../model/errors.js';
import { keyOf } from '../model/kubernetes.js';
import { lastSuccessIn } from '../releases/history.js';
import { outcomeOf } from '../report/outcome.js';
import type { Finished } from '../system/process.js';
import { type CheckedRender, planDeploy } from './deploy-plan.js';
import { guardRender } from './guard-render.js';
import type { AdoptionOptions } from './options.js';
import { precedesHelm } from './plan.js';
import { type PlannerOptions, ROUTES } from './planning.js';
import { announce } from './report.js';
import { rollBackAfterFailure } from './rollback.js';
import { type AdoptionOutcome, type AdoptionStep, goesAhead, type Planned } from './step.js';

export interface DeploySettings extends AdoptionOptions {
  /** Helm's own output stays off stdout. */
  hidesHelm?: boolean | undefined;
  /** Sees each plan before its first write, and may refuse it. `started` says that Helm has rendered by then. */
  approve?: ((outcome: AdoptionOutcome, started: boolean) => Failure | undefined) | undefined;
}

export interface DeployOutcome extends AdoptionOutcome {
  /** How to name the chart again. */
  cliArgs: string[];
  /** Set once Helm was let through. Its output is here only where the context captures that. */
  helm?: Finished | undefined;
}

/** `install` and `upgrade`: Helm renders and waits at its post-renderer, and the plan runs from there. */
export async function deploy(
  named: TargetRelease,
  given: HelmArguments | ChartRequest,
  settings: DeploySettings,
): Promise<DeployOutcome> {
  const {
    helm: program,
    context: { interrupt, progress, writeStdout },
  } = named.cluster;
  const asked = 'args' in given ? given : await chartRequest(program, given);
  const [target] = await Promise.all([asHelmSees(named), prepareRelay(program)]);
  const mode = helmApplyMode(target, asked.args);
  // Helm's own rollback cannot cross a replacement: it would change the Services back, and then fail on the workload.
  const rollsBackTo =
    mode.atomic && settings.recreate?.length && asked.args.positionals[0] === 'upgrade'
      ? lastSuccessIn(await historyIfReadable(target))
      : undefined;
  const request = rollsBackTo === undefined ? asked : { ...asked, args: withoutRollback(asked.args) };
  const { dryRun } = request.args;
  const approved = settings.approve !== undefined;

  const options: PlannerOptions = {
    ...settings,
    route: ROUTES.deploy,
    dryRun,
    mode,
    approved,
    detail: dryRun || approved,
    rollsBackTo,
  };
  const withApproval = (render: CheckedRender, started: boolean): CheckedRender => {
    const failure = goesAhead(render.planned)
      ? settings.approve?.(outcomeOf(target, dryRun, render.planned), started)
      : undefined;
    return failure ? { ...render, planned: { ...render.planned, failure } } : render;
  };
  let helm: Finished | undefined;
  const end = (planned: Planned): DeployOutcome =>
    outcomeOf(target, dryRun, { ...planned, cliArgs: request.cliArgs, helm });

  const planning = await planDeploy(target, request, options);
  let child: ChildProcess | undefined;
  // From here on a signal goes to Helm, which has its own way to stop.
  const commit = () => {
    interrupt.stopping.throwIfAborted();
    interrupt.forward = (signal) => child?.kill(signal);
  };
  // Helm says at once that it installs the release, which must not show if we refuse.
  const showsHelm = program.context.childOutput === 'inherit' && !settings.hidesHelm;
  const holdsOutput = planning.mayStartAtOnce && (!showsHelm || writeStdout !== undefined);
  const start = (...flags: Flag[]) => {
    progress(undefined);
    return startHelm(program, planning.args.add(...flags), {
      ...request.values,
      inherit: showsHelm && !holdsOutput ? 'all' : 'stderr',
      // Until we commit, Helm has written nothing, and we put its error in our own words.
      holdsError: interrupt.forward ? undefined : () => !interrupt.forward,
      signal: interrupt.stopping,
      killSignal: 'SIGKILL',
      onSpawn: (spawned) => {
        child = spawned;
      },
    });
  };
  let paused = holdsOutput ? start() : undefined;
  let render: CheckedRender | undefined;

  try {
    const early = await planning.early;
    render = early && withApproval(early, false);
    if (render && !dryRun) announce(target.cluster, render.planned);
    if (render) render.planned = await render.planner.run(render.planned, render.planned.plan?.filter(precedesHelm));
    if (render && !goesAhead(render.planned)) return end(render.planned);

    // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
    const unstamped = dryRun && render?.planned.steps.some(({ state }) => state === 'adoptable');
    const canTake = isAtLeast(await program.version(), 3, 17);
    if (render) commit();
    paused ??= start(...(unstamped && canTake ? [flag('take-ownership')] : []));
    const { resume } = paused;
    const manifests = await paused.render;
    if (!manifests) {
      helm = await resume('');
      if (!render) throw renderFailure(program, request.args, helm);
      return end(render.planned);
    }
    const checked = await planning.check(manifests, render);
    render = checked === render ? checked : withApproval(checked, true);
    const { planner, planned } = render;
    if (!goesAhead(planned)) return end(planned);
    if (!dryRun) announce(target.cluster, planned);
    commit();
    const runHelm = async (steps: AdoptionStep[]) => {
      const guarded = await manifestsForHelm(target, checked, steps, {
        ...options,
        hidesUnstamped: Boolean(unstamped && !canTake),
      });
      progress(undefined);
      helm = await resume(guarded);
      if (showsHelm && holdsOutput) writeStdout?.(helm.stdout);
      interrupt.forward = undefined;
      return helm.code === 0;
    };
    if (dryRun) await runHelm(planned.steps);
    return end(
      await planner.run(
        planned,
        planned.plan?.filter((operation) => !precedesHelm(operation)),
        { runHelm, rollBack: (revision) => rollBackAfterFailure(target, request.args, revision) },
      ),
    );
  } catch (error) {
    if (!render) throw error;
    return end({ ...render.planned, failure: asFailure(error) });
  } finally {
    await Promise.all([paused?.end(), planning.settled()]);
    interrupt.forward = undefined;
  }
}

/** An atomic run also waits. */
function withoutRollback(args: HelmArguments): HelmArguments {
  const waits = args.value('wait') !== undefined && !/^(?:false|hookOnly)$/.test(args.value('wait') ?? '');
  const plain = args.omit('atomic', 'rollback-on-failure');
  return waits ? plain : plain.omit('wait').add(flag('wait'));
}

async function manifestsForHelm(
  target: TargetRelease,
  render: CheckedRender,
  decisions: AdoptionStep[],
  options: PlannerOptions & { hidesUnstamped: boolean },
): Promise<string> {
  const steps = options.dryRun ? await forDocumentsOf(target, render, decisions) : decisions;
  if (!options.hidesUnstamped) return guardRender(target, render, steps, options);
  const hidden = steps.flatMap(({ state, reason, copies }) =>
    state === 'adoptable' || reason.code === 'left-out' ? copies : [],
  );
  const note = 'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.';
  return commentOut(render.text, render.objects, new Set(hidden), note);
}

/** A dry run is planned from an earlier render, whose documents may differ from these by random values. */
async function forDocumentsOf(
  target: TargetRelease,
  { objects }: CheckedRender,
  steps: AdoptionStep[],
): Promise<AdoptionStep[]> {
  const idOf = (object: Observed) => `${object.rendered.hook} ${keyOf(object)}`;
  const planned = new Map(steps.filter(({ reason }) => reason.code !== 'chart-crd').map((step) => [idOf(step), step]));
  return (await locate(target, { objects, ignores: () => true })).flatMap((object) => {
    const step = planned.get(idOf(object));
    return step ? [{ ...step, copies: object.copies }] : [];
  });
}
