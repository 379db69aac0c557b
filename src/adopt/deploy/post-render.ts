import { helmApplyMode } from '../../helm/apply-mode.js';
import type { HelmArguments } from '../../helm/arguments.js';
import type { ChartRequest } from '../../helm/charts/chart-request.js';
import { chartRequest, cliArgsOf } from '../../helm/charts/chart-request.js';
import { type Rerender, rerenderer } from '../../helm/charts/chart-source.js';
import { chartCrds, crdsUnlessSkipped } from '../../helm/charts/crds.js';
import { mayHaveHooks } from '../../helm/charts/hooks.js';
import { installedCrdNames } from '../../helm/charts/installed-crds.js';
import type { Cluster } from '../../helm/cluster.js';
import { historyIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { flagsWith } from '../../helm/flags.js';
import { asHelmSees } from '../../helm/history-trouble.js';
import { currentRevision } from '../../helm/releases/history.js';
import { decode } from '../../objects/manifests/decode.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { HOOK } from '../../objects/marks.js';
import { runPlan } from '../../plan/runner/run-plan.js';
import { outcomeOf } from '../../report/outcome.js';
import { once } from '../../system/async.js';
import { asFailure, Failure, UsageError } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { forgetUnstamped } from '../apply/forget.js';
import { insistOnInstall } from '../apply/retry.js';
import { runUnfinished } from '../apply/unfinished.js';
import type { PlannerOptions } from '../facts.js';
import { guardRender } from '../guard/render.js';
import type { AdoptionOptions } from '../options.js';
import { type AdoptionOutcome, goesAhead } from '../plan/step.js';
import { adoptionOf, answer, applyPlan, readAndPlan } from '../run.js';

export interface PostRenderOptions extends AdoptionOptions {
  dryRun: boolean;
  /** The calling Helm's command line and major version, as far as they are known. */
  helm: {
    args: HelmArguments;
    major: number | undefined;
    /** We can run it again with the same chart and values. */
    canRunAgain?: boolean | undefined;
  };
  /** Otherwise a script or an SDK stands between, whose output nobody has parsed, and whose empty output is a failure. */
  straightFromHelm: boolean;
}

/** Adopts what is on stdin. `manifests` is what Helm should go on with, unless the run failed or was refused. */
export async function postRender(
  named: TargetRelease,
  { helm, straightFromHelm, ...given }: PostRenderOptions,
): Promise<AdoptionOutcome & { manifests?: Buffer | string }> {
  const { cluster } = named;
  // Helm is still writing its render, so this costs no time. A failure shows again where the history is needed.
  named.history().catch(() => {});
  const { args } = helm;
  const request = once(() =>
    chartRequest(cluster.helm, args.omit('dependency-update', ...flagsWith('post-renders', 'connects'))),
  );
  const rerender = helm.canRunAgain ? rerenderer(cluster, request) : undefined;
  const hooks = hiddenHooks(named, helm, rerender);
  const crds = helm.canRunAgain ? crdsIfReadable(cluster, request) : Promise.resolve([]);
  Promise.allSettled([hooks, crds]);
  const input = await cluster.context.interrupt.race(cluster.context.stdin.read());
  const text = decode(input, 'stdin');
  const objects = readObjects({ file: 'stdin', text }, { trusted: straightFromHelm });
  if (objects.length === 0 && !straightFromHelm)
    throw new UsageError('the input is empty: stdin holds no objects', 'Check the command that feeds it.');

  const target = await asHelmSees(named);
  if (!given.dryRun) await insistOnInstall(target, helm.args);
  // A program that embeds Helm does not say where its chart is.
  const crdsOnDemand = once(async () => (helm.args.positionals[2] ? chartCrds(cluster.helm, helm.args) : []));
  const options: PlannerOptions = {
    ...given,
    route: 'post-renderer',
    mode: helmApplyMode(target, helm.args, helm.major),
  };
  const adoption = adoptionOf(
    target,
    {
      origin: 'chart',
      objects: [...objects, ...((await hooks) ?? [])],
      unseen: (await hooks) ? undefined : HOOKS_UNSEEN,
      crdsOnDemand,
      ...(helm.canRunAgain && {
        crds: () => crds,
        confirmCrds: async () => installedCrdNames(cluster.helm, await request()),
        cliArgs: cliArgsOf(args),
      }),
      rerender,
      skipsHooks: args.isOn('no-hooks'),
      lacksLookup: given.dryRun && args.positionals.length > 0 && !rendersWithLookup(args, helm.major),
    },
    options,
  );
  const { facts, ...planned } = await readAndPlan(adoption);
  if (planned.unfinished) {
    await runUnfinished(target, planned.unfinished, {});
    throw new Failure(
      'Helm rendered the chart while objects were missing, which are back now',
      'Run the same command again.',
    );
  }
  const outcome = outcomeOf(target, options.dryRun, await applyPlan(adoption, planned));
  if (outcome.wrote === 'part') await forgetWhatWasMissed(target);
  if (!goesAhead(outcome)) return outcome;
  const guarded = await answer(adoption, () => guardRender(facts, { text, objects }, outcome.steps));
  return { ...outcome, manifests: guarded === text ? input : guarded };
}

/** Helm has the chart already, so a repository that fails only for us does not stop the run. */
async function crdsIfReadable({ helm, context }: Cluster, request: () => Promise<ChartRequest>): Promise<Rendered[]> {
  try {
    return await crdsUnlessSkipped(helm, (await request()).args);
  } catch (error) {
    context.interrupt.stopping.throwIfAborted();
    context.warn(
      warning('unchecked', `the chart's crds/ are not compared with the live CRDs: ${asFailure(error).message}`),
    );
    return [];
  }
}

const HOOKS_UNSEEN = warning(
  'unchecked',
  'Helm 3 shows a post-renderer no hooks, and the chart cannot be rendered again here, so its hooks are not checked. `kubectl adopt upgrade` checks them',
);

/** Helm 3 keeps hooks from a post-renderer, so a render of our own tells them. Undefined where that cannot be had. */
async function hiddenHooks(
  target: TargetRelease,
  { args, major }: PostRenderOptions['helm'],
  rerender: Rerender | undefined,
): Promise<Rendered[] | undefined> {
  if (major !== 3 || args.isOn('no-hooks')) return [];
  const from = currentRevision((await historyIfReadable(target)) ?? undefined);
  if (!mayHaveHooks(args) && !from?.json.includes(HOOK)) return [];
  // The checks compare this with the render 'again', to see what is random.
  return (await rerender?.(from, 'once more'))?.objects.filter(({ hook }) => hook);
}

function rendersWithLookup(args: HelmArguments, major: number | undefined): boolean {
  return args.value('dry-run') === 'server' || (major === 4 && args.isOn('validate'));
}

/** The run's own failure is the one to report, and `undo` takes such objects out too. */
async function forgetWhatWasMissed(target: TargetRelease): Promise<void> {
  const { cluster, release } = target;
  target.forgetHistory();
  await target
    .records()
    .then(async (records) => runPlan(cluster, await forgetUnstamped(cluster, release, records)))
    .catch(asFailure);
}
