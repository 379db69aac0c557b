import type { ChildProcess } from 'node:child_process';
import { helmApplyMode } from '../../helm/apply-mode.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { type ChartRequest, chartRequest, forRendering, withRevisions } from '../../helm/charts/chart-request.js';
import { renderFailure } from '../../helm/charts/render.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { historyIfReadable, recordsIfReadable, withHistory } from '../../helm/cluster.js';
import { asHelmSees } from '../../helm/history-trouble.js';
import { locate } from '../../helm/observe.js';
import { flag } from '../../helm/pflag.js';
import { isAtLeast } from '../../helm/program.js';
import { prepareRelay, startHelm } from '../../helm/relay.js';
import { currentRevision, isNoRelease } from '../../helm/releases/history.js';
import { asFirstUpgrade, asReplacingInstall, mayInstall } from '../../helm/verbs.js';
import { keyOf } from '../../objects/kubernetes.js';
import { commentOut } from '../../objects/manifests/edit.js';
import type { Observed } from '../../objects/manifests/observed.js';
import { outcomeOf } from '../../report/outcome.js';
import type { RunContext } from '../../system/context.js';
import type { Finished } from '../../system/process.js';
import { asFailure, Failure } from '../../util/errors.js';
import { guardRender } from '../guard/render.js';
import type { AdoptionOptions } from '../options.js';
import { argumentsFor } from '../plan/helm-plan.js';
import { type AdoptionOutcome, type AdoptionStep, goesAhead, type Planned } from '../plan/step.js';
import { type PlannerOptions, ROUTES } from '../planning.js';
import { finishEarlierRun, runUnfinished, settledHistory } from '../replace/unfinished.js';
import { announce } from '../report.js';
import { rollingBack } from './after-failure.js';
import { type CheckedRender, planDeploy, precedingOf } from './deploy-plan.js';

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
  const { helm } = named.cluster;
  const asked = 'args' in given ? given : await chartRequest(helm, given);
  const { dryRun } = asked.args;
  const [first] = await Promise.all([
    finishEarlierRun(named, { dryRun, isRoutine: !settings.recreate?.length }),
    prepareRelay(helm),
  ]);
  let outcome = await deployOnce(named, asked, settings);
  if (outcome.unfinished) {
    first.push(...outcome.unfinished);
    await runUnfinished(named, outcome.unfinished, {});
    outcome = await deployOnce(named, asked, settings);
  }
  if (outcome.unfinished)
    throw new Failure(
      'another run is replacing objects of this release',
      'When it has ended, run the same command again.',
    );
  return first.length > 0 ? { ...outcome, plan: [...first, ...(outcome.plan ?? [])] } : outcome;
}

/** The release and Helm's arguments, as far as the history decides them. */
async function prepare(
  named: TargetRelease,
  asked: ChartRequest,
): Promise<{ target: TargetRelease; request: ChartRequest }> {
  // Helm does not even render for a release that is pending, and a dry run cannot end the lease of an earlier run.
  const settled = asked.args.dryRun ? settledHistory((await recordsIfReadable(named))?.history) : undefined;
  const target = await asHelmSees(settled ? withHistory(named, settled.history) : named);
  const history = (await historyIfReadable(target)) ?? undefined;
  const current = currentRevision(history);
  const request = settled ? withRevisions(asked, current ? [forRendering(current.body)] : []) : asked;
  if (!history || !isNoRelease(history)) return { target, request };
  return {
    target,
    request: { ...request, args: (mayInstall(request.args) ? asReplacingInstall : asFirstUpgrade)(request.args) },
  };
}

async function deployOnce(named: TargetRelease, asked: ChartRequest, settings: DeploySettings): Promise<DeployOutcome> {
  const { target, request } = await prepare(named, asked);
  const { helm: program, context } = target.cluster;
  const { interrupt, progress } = context;
  const { dryRun } = request.args;
  const approved = settings.approve !== undefined;
  const mode = helmApplyMode(target, request.args);
  const options: PlannerOptions = {
    ...settings,
    route: ROUTES.deploy,
    dryRun,
    mode,
    approved,
    detail: dryRun || approved,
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

  const known = (await recordsIfReadable(target))?.history?.latest.number ?? 0;
  const planning = await planDeploy(target, request, options);
  let child: ChildProcess | undefined;
  // From here on a signal goes to Helm, which has its own way to stop.
  const commit = () => {
    interrupt.stopping.throwIfAborted();
    interrupt.forward = (signal) => child?.kill(signal);
  };
  const start = (args: HelmArguments) => {
    progress(undefined);
    return startHelm(program, args, {
      ...request.values,
      // Helm says at once that it installs the release, which must not show if we refuse. Later it may print Secrets.
      inherit: 'stderr',
      // Until we commit, Helm has written nothing, and we put its error in our own words.
      holdsError: () => !interrupt.forward,
      signal: interrupt.stopping,
      killSignal: 'SIGKILL',
      onSpawn: (spawned) => {
        child = spawned;
      },
    });
  };
  let paused = planning.mayStartAtOnce || !planning.early ? start(planning.args) : undefined;
  let render: CheckedRender | undefined;

  try {
    const posted = planning.early ? undefined : await paused?.render;
    if (paused && !planning.early && !posted) throw renderFailure(program, request.args, await paused.resume(''));
    render = withApproval(await (planning.early ?? planning.check(posted as Buffer, undefined)), false);
    if (render.planned.unfinished || !goesAhead(render.planned)) return end(render.planned);
    if (!dryRun) announce(target.cluster, render.planned);

    // A Helm that has started has read its history, and keeps its flags.
    const preceding = precedingOf(render.planned);
    const args = dryRun ? planning.args : argumentsFor(planning.args, render.planned.helmStart);
    const restarts = preceding.length > 0 || String(args.toArgv()) !== String(planning.args.toArgv());
    if (restarts) paused = await paused?.end().then(() => undefined);
    render.planned = await render.planner.run(render.planned, preceding);
    if (!goesAhead(render.planned)) return end(render.planned);

    // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
    const unstamped = dryRun && render.planned.steps.some(({ state }) => state === 'adoptable');
    const canTake = isAtLeast(await program.version(), 3, 17);
    commit();
    paused ??= start(unstamped && canTake ? args.add(flag('take-ownership')) : args);
    const { resume } = paused;
    const manifests = await paused.render;
    if (!manifests) {
      helm = await resume('');
      return end(render.planned);
    }
    interrupt.forward = undefined;
    const checked = manifests === posted ? render : await planning.check(manifests, render);
    // What differs after our own revision is its number, or was random, which no approved plan can be.
    render = checked.planner === render.planner ? checked : withApproval(checked, true);
    const { planner, planned } = render;
    if (!goesAhead(planned)) return end(planned);
    if (!dryRun) announce(target.cluster, planned);
    const runHelm = async (steps: AdoptionStep[]) => {
      const guarded = await manifestsForHelm(target, checked, steps, {
        ...options,
        hidesUnstamped: Boolean(unstamped && !canTake),
      });
      progress(undefined);
      commit();
      helm = await resume(guarded);
      const isShown = [context, program.context].every(({ childOutput }) => childOutput === 'inherit');
      if (isShown && !settings.hidesHelm) await showHelm(context, helm, args);
      interrupt.forward = undefined;
      return helm.code === 0;
    };
    if (dryRun) await runHelm(planned.steps);
    const replaced = planned.steps.some(({ replacement }) => replacement);
    const perform = rollingBack(target, () => ({ args, helm, known, replaced, steps: planned.steps }));
    return end(await planner.run(planned, planned.plan?.slice(planned.preceding), { runHelm, perform }));
  } catch (error) {
    if (!render) throw error;
    return end({ ...render.planned, failure: asFailure(error) });
  } finally {
    interrupt.forward = undefined;
    await Promise.all([paused?.end(), planning.settled()]);
    await render?.planner.abandon();
  }
}

async function showHelm(
  { writeStdout, secrecy }: RunContext,
  { stdout }: Finished,
  args: HelmArguments,
): Promise<void> {
  const [text, format] = [stdout.toString(), args.value('output')];
  // Most runs print only a status, and need not load a YAML writer.
  const hasParts = format !== undefined || /^[A-Z -]+:$/m.test(text);
  writeStdout?.(
    hasParts
      ? (await import('../../report/helm-output.js')).hideInHelmOutput(text, format, secrecy)
      : secrecy.hideInMessage(text),
  );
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
