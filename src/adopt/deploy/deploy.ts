import { helmApplyMode } from '../../helm/apply-mode.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { type ChartRequest, chartRequest, forRendering, withRevisions } from '../../helm/charts/chart-request.js';
import { recordsIfReadable, type TargetRelease, withHistory } from '../../helm/cluster.js';
import { asHelmSees } from '../../helm/history-trouble.js';
import { flag } from '../../helm/pflag.js';
import { prepareRelay } from '../../helm/relay.js';
import { currentRevision, installed, isNoRelease } from '../../helm/releases/history.js';
import { asFirstUpgrade, asReplacingInstall, mayInstall } from '../../helm/verbs.js';
import { describeRelease } from '../../objects/marks.js';
import { outcomeOf } from '../../report/outcome.js';
import { asFailure, Failure } from '../../util/errors.js';
import { finishEarlierRun, runUnfinished, settledHistory } from '../apply/unfinished.js';
import type { PlannerOptions } from '../facts.js';
import type { DeployOutcome, DeploySettings } from '../outcome.js';
import { argumentsFor, precedingOf } from '../plan/helm-plan.js';
import { type AdoptionStep, goesAhead, type Planned } from '../plan/step.js';
import { announce } from '../report.js';
import { abandon, applyPlan } from '../run.js';
import { rollingBack } from './after-failure.js';
import { DeployingHelm } from './helm.js';
import { manifestsForHelm, unstampedInDryRun } from './manifests.js';
import { type CheckedRender, rendersFor } from './renders.js';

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

/** The release, Helm's arguments and the planner's options, as far as the history decides them. */
async function prepare(named: TargetRelease, asked: ChartRequest, settings: DeploySettings) {
  const { dryRun } = asked.args;
  // Helm does not even render for a release that is pending, and a dry run cannot end the lease of an earlier run.
  const settled = dryRun ? settledHistory((await recordsIfReadable(named))?.history) : undefined;
  const target = await asHelmSees(settled ? withHistory(named, settled.history) : named);
  const stored = (await recordsIfReadable(target))?.history;
  const history = installed(stored);
  // Helm's own dry run does not look.
  if (
    dryRun &&
    asked.args.positionals[0] === 'install' &&
    history?.latest.status === 'deployed' &&
    !isNoRelease(history)
  )
    throw new Failure(
      `${describeRelease(target.release)} exists, so Helm cannot install it`,
      'Use `upgrade --install`.',
    );
  const current = currentRevision(history);
  const overOurs = mayInstall(asked.args) ? asReplacingInstall : asFirstUpgrade;
  const seeing = settled ? withRevisions(asked, current ? [forRendering(current.body)] : []) : asked;
  const request = history && isNoRelease(history) ? { ...seeing, args: overOurs(seeing.args) } : seeing;
  const hasPlanFile = settings.approve !== undefined;
  const mode = helmApplyMode(target, request.args);
  const options: PlannerOptions = {
    ...settings,
    route: 'deploy',
    dryRun,
    mode,
    approved: hasPlanFile,
    detail: dryRun || hasPlanFile,
  };
  return { target, request, options, known: stored?.latest.number ?? 0 };
}

async function deployOnce(named: TargetRelease, asked: ChartRequest, settings: DeploySettings): Promise<DeployOutcome> {
  const { target, request, options, known } = await prepare(named, asked, settings);
  const helm = new DeployingHelm(target.cluster, request, settings.hidesHelm);
  const renders = await rendersFor(target, request, options);
  const end = (planned: Planned) =>
    outcomeOf(target, options.dryRun, { ...planned, cliArgs: request.cliArgs, helm: helm.finished });
  let render: CheckedRender | undefined;
  try {
    render = approved(await renders.first(helm), settings, false);
    if (render.planned.unfinished || !goesAhead(render.planned)) return end(render.planned);

    const args = await argumentsOfRealRun(renders.args, render);
    const preceding = precedingOf(render.planned);
    await helm.stopUnless(args, preceding.length === 0);
    render.planned = await applyPlan(render.adoption, render.planned, preceding);
    const manifests = goesAhead(render.planned) && (await helm.render(args));
    if (!manifests) return end(render.planned);

    const real = await renders.real(manifests, render);
    // What differs after our own revision is its number, or was random, which no approved plan can be.
    render = real.adoption === render.adoption ? real : approved(real, settings, true);
    return end(goesAhead(render.planned) ? await applyWithHelm(render, helm, args, known) : render.planned);
  } catch (error) {
    if (!render) throw error;
    return end({ ...render.planned, failure: asFailure(error) });
  } finally {
    await Promise.all([helm.stop(), renders.settled()]);
    if (render) await abandon(render.adoption);
  }
}

/** Shows a plan to `--plan`, and its warnings to the user, before its first write. */
function approved(render: CheckedRender, { approve }: DeploySettings, started: boolean): CheckedRender {
  const { target, options } = render.adoption;
  if (!goesAhead(render.planned)) return render;
  const planned = { ...render.planned, failure: approve?.(outcomeOf(target, options.dryRun, render.planned), started) };
  if (!options.dryRun) announce(target.cluster, planned);
  return { ...render, planned };
}

async function argumentsOfRealRun(typed: HelmArguments, render: CheckedRender): Promise<HelmArguments> {
  if (!render.adoption.options.dryRun) return argumentsFor(typed, render.planned.helmStart);
  // Without the cluster, a chart that uses `lookup` renders otherwise than in the real run, or not at all.
  const args = typed.value('dry-run') === 'client' ? typed : typed.omit('dry-run').add(flag('dry-run', 'server'));
  return (await unstampedInDryRun(render)) === 'take' ? args.add(flag('take-ownership')) : args;
}

/** The rest of the plan, with Helm's own run in its place. `known` is the latest revision from before this run. */
async function applyWithHelm(
  render: CheckedRender,
  helm: DeployingHelm,
  args: HelmArguments,
  known: number,
): Promise<Planned> {
  const { adoption, planned } = render;
  const { steps } = planned;
  const runHelm = async (now: AdoptionStep[]) => helm.apply(args, await manifestsForHelm(render, now), now);
  if (adoption.options.dryRun) await runHelm(steps);
  const perform = rollingBack(adoption.target, () => ({ args, helm: helm.finished, known, steps }));
  return applyPlan(adoption, planned, planned.plan?.slice(planned.preceding), { runHelm, perform });
}
