import type { HelmArguments } from '../../helm/arguments.js';
import type { ChartRequest } from '../../helm/charts/chart-request.js';
import { chartHooks, chartSource, rerenderer } from '../../helm/charts/chart-source.js';
import { crdsUnlessSkipped } from '../../helm/charts/crds.js';
import { installedCrdNames } from '../../helm/charts/installed-crds.js';
import { historyIfReadable, type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { prepareRelay } from '../../helm/relay.js';
import type { Revision } from '../../helm/releases/revision.js';
import { wordingFor } from '../../helm/wording.js';
import { keyOf } from '../../objects/kubernetes.js';
import { decode } from '../../objects/manifests/decode.js';
import { inInstallOrder } from '../../objects/manifests/install-order.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import type { Operation, Plan } from '../../plan/plan.js';
import { actionsOf } from '../../plan/plan.js';
import { once } from '../../system/async.js';
import { asFailure } from '../../util/errors.js';
import { planHelm } from '../plan/helm-plan.js';
import { precedesHelm } from '../plan/stages.js';
import type { AdoptionStep, Planned } from '../plan/step.js';
import { refusedAmong } from '../plan/step.js';
import { Planner } from '../planner.js';
import type { PlannerOptions, PlannerSource } from '../planning.js';
import { refusalOf } from '../refusal.js';

/** A render, and the decisions about it. */
export interface CheckedRender {
  text: string;
  objects: Rendered[];
  planner: Planner;
  planned: Planned;
}

export interface DeployPlanning {
  /** What to run Helm with. */
  args: HelmArguments;
  /** The plan from a render of our own, where one has to be made. */
  early?: Promise<CheckedRender>;
  /** Helm writes nothing before its post-renderer, and its flags do not depend on `early`. So it may start beside that. */
  mayStartAtOnce?: boolean;
  /** Takes what Helm hands to its post-renderer. Where that needs no new plan, it gives `soFar` back. */
  check(manifests: Buffer, soFar: CheckedRender | undefined): Promise<CheckedRender>;
  /** Resolves when nothing that the planning started is still running. */
  settled(): Promise<unknown>;
}

const FILE = 'the render';

/**
 * An upgrade writes nothing before it calls its post-renderer, so it is planned there, from the real render. An install
 * creates `crds/` first, and a dry run needs flags that depend on the plan: those start with a render of our own, and
 * so does a run whose plan must equal that of a dry run.
 */
export async function planDeploy(
  target: TargetRelease,
  request: ChartRequest,
  options: PlannerOptions,
): Promise<DeployPlanning> {
  const { args } = request;
  // Two Helms at once would both write the chart's charts/.
  const mayBeRoutine = args.positionals[0] === 'upgrade' && !options.detail && !args.isOn('dependency-update');
  const [history] = await Promise.all([
    mayBeRoutine ? historyIfReadable(target) : undefined,
    prepareRelay(target.cluster.helm),
  ]);
  return history?.latest.status === 'deployed'
    ? planInPostRenderer(target, request, options, history.latest)
    : planAhead(target, request, options);
}

/** `earlier` is the plan by which Helm was started. What of it precedes Helm has been done. */
export async function planWithHelm(
  target: TargetRelease,
  source: PlannerSource,
  args: HelmArguments,
  options: PlannerOptions,
  earlier?: CheckedRender,
): Promise<Pick<CheckedRender, 'planner' | 'planned'>> {
  if (earlier?.planned.helmStart?.verb === 'upgrade') return checkAgain(target, source, args, options, earlier);
  const planner = new Planner(target, source, { ...options, started: earlier?.planned.helmStart }, earlier?.planner);
  const planned = await planner.plan();
  if (!planned.plan) return { planner, planned };
  const fromHelmOn = await planHelm(target, planned, args, options);
  const failure = await planner.authorise(fromHelmOn, []).then(() => undefined, asFailure);
  // Helm upgrades from no pending revision, so then all our writes come first.
  const isEarly = (operation: Operation) => planned.helmStart?.verb === 'upgrade' || precedesHelm(operation);
  const early = earlier ? precedingOf(earlier.planned) : planned.plan.filter(isEarly);
  const plan = [...early, ...planned.plan.filter((operation) => !isEarly(operation)), ...fromHelmOn];
  return { planner, planned: { ...planned, plan, preceding: early.length, failure } };
}

export function precedingOf({ plan = [], preceding = 0 }: Planned): Plan {
  return plan.slice(0, preceding);
}

/** Our writes are done, and Helm has rendered again from our revision, with another number or other random values. */
async function checkAgain(
  target: TargetRelease,
  source: PlannerSource,
  args: HelmArguments,
  options: PlannerOptions,
  { planner, planned }: CheckedRender,
) {
  const { cluster, release } = target;
  const settings = { ...options, started: planned.helmStart, detail: false };
  const verdict = await new Planner(
    { ...targetRelease(cluster, release.name), release },
    { ...source, installs: false },
    settings,
  ).plan();
  const refused = refusedAmong(verdict);
  const effect = 'That shows only in the render that Helm made after the stamps.';
  const failure =
    refused.length > 0
      ? refusalOf(release, refused, effect, { ...wordingFor(cluster), deploys: true })
      : verdict.failure;
  if (failure) return { planner, planned: { ...planned, failure, wrote: 'part' as const } };
  const idOf = (step: AdoptionStep) => `${step.rendered.hook} ${keyOf(step)}`;
  const decided = new Map(planned.steps.map((step) => [idOf(step), step]));
  const steps = verdict.steps.map((step) => ({
    ...(decided.get(idOf(step)) ?? step),
    rendered: step.rendered,
    copies: step.copies,
  }));
  const fromHelmOn = await planHelm(target, { ...planned, steps }, args, options);
  return { planner, planned: { ...planned, steps, plan: [...precedingOf(planned), ...fromHelmOn] } };
}

async function planAhead(
  target: TargetRelease,
  request: ChartRequest,
  options: PlannerOptions,
): Promise<DeployPlanning> {
  const { args } = request;
  const { cluster } = target;
  // Helm fetches missing subcharts first, and those may bring crds/.
  const crds = args.isOn('dependency-update') ? undefined : crdsUnlessSkipped(cluster.helm, args);
  const rendered = chartSource(cluster, request).then((source) => ({ ...source, ...(crds && { crds: () => crds }) }));
  const early = rendered.then(async (source) => ({
    text: source.text,
    objects: source.posted,
    ...(await planWithHelm(target, source, args, options)),
  }));
  const background = Promise.allSettled([early, crds]);

  const check = async (manifests: Buffer, approved: CheckedRender | undefined): Promise<CheckedRender> => {
    const [source, first] = await Promise.all([rendered, early]);
    const soFar = approved ?? first;
    const text = decode(await request.postRender(manifests), FILE);
    if (text === source.text) return soFar;
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    if (options.dryRun) return { ...soFar, text, objects };
    // Random values, or CRDs that Helm has just installed, make the real render another: then it is checked too.
    const ofCrds = soFar.planned.steps.filter(({ reason }) => reason.code === 'chart-crd');
    const real = { ...source, objects: withHooks(objects, source.objects), chartCrds: ofCrds };
    return { text, objects, ...(await planWithHelm(target, real, args, options, soFar)) };
  };
  // The render reports a chart that cannot be read.
  const mayStartAtOnce = !options.detail && (await crds?.catch(() => undefined))?.length === 0;
  return { args, early, mayStartAtOnce, check, settled: () => background };
}

async function planInPostRenderer(
  target: TargetRelease,
  given: ChartRequest,
  options: PlannerOptions,
  deployed: Revision,
): Promise<DeployPlanning> {
  const { cluster } = target;
  // Should the release be uninstalled meanwhile, Helm must fail rather than install what we have not checked.
  const request = { ...given, args: given.args.omit('install') };
  const skipsHooks = request.args.isOn('no-hooks');
  const helmDryRun = once(() => chartSource(cluster, request));
  // Helm 3 shows a post-renderer no hooks. A dry run beside the real one tells them.
  const hidesHooks = (await cluster.helm.version()).major < 4;
  const hooksOfChart = async () => (await chartHooks(cluster, request, deployed)) ?? (await helmDryRun()).objects;
  const others = hidesHooks ? hooksOfChart() : Promise.resolve([]);
  const rerender = rerenderer(cluster, async () => request);
  const buildable = servesAll(target, deployed);
  const crds = crdsUnlessSkipped(cluster.helm, request.args);
  const background = Promise.allSettled([others, buildable, crds]);

  const check = async (manifests: Buffer, soFar: CheckedRender | undefined): Promise<CheckedRender> => {
    const text = decode(await request.postRender(manifests), FILE);
    if (text === soFar?.text) return soFar;
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    if (!(await buildable)) await helmDryRun();
    const source: PlannerSource = {
      origin: 'chart',
      objects: withHooks(objects, await others),
      installs: false,
      skipsHooks,
      rerender,
      crds: () => crds,
      confirmCrds: () => installedCrdNames(cluster.helm, request),
      storedRelease: async () => (await helmDryRun()).release,
      cliArgs: request.cliArgs,
    };
    const { planner, planned } = await planWithHelm(target, source, given.args, options, soFar);
    // Helm checks its flags and the stored manifest only after its post-renderer, which would be after our writes.
    if (actionsOf(planned.plan ?? []).length > 0) await helmDryRun();
    return { text, objects, planner, planned };
  };
  return { args: request.args, check, settled: () => background };
}

function withHooks(posted: Rendered[], whole: Rendered[]): Rendered[] {
  return inInstallOrder([...posted, ...(posted.some(({ hook }) => hook) ? [] : whole.filter(({ hook }) => hook))]);
}

/** Helm cannot upgrade from a manifest with a kind that is gone, and its dry run then says which. */
async function servesAll({ cluster }: TargetRelease, revision: Revision): Promise<boolean> {
  // Parsing the manifest can wait until Helm is started.
  await cluster.discovery.find('v1', 'Secret');
  const kinds = await Promise.all(
    revision.objects.map(({ apiVersion, kind }) => cluster.discovery.find(apiVersion, kind)),
  );
  return kinds.every(Boolean);
}
