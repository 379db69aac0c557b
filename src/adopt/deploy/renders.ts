import type { HelmArguments } from '../../helm/arguments.js';
import type { ChartRequest } from '../../helm/charts/chart-request.js';
import { chartHooks, chartSource, rerenderer } from '../../helm/charts/chart-source.js';
import { crdsUnlessSkipped } from '../../helm/charts/crds.js';
import { installedCrdNames } from '../../helm/charts/installed-crds.js';
import { renderFailure } from '../../helm/charts/render.js';
import { historyIfReadable, type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { currentRevision, installed } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { decode } from '../../objects/manifests/decode.js';
import { inInstallOrder } from '../../objects/manifests/install-order.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { documentKey } from '../../objects/manifests/observed.js';
import { actionsOf } from '../../plan/plan.js';
import { once } from '../../system/async.js';
import { Refusal } from '../../util/errors.js';
import type { Adoption } from '../adoption.js';
import type { Facts, PlannerOptions, PlannerSource } from '../facts.js';
import { planDeploy, planHelm, precedingOf } from '../plan/helm-plan.js';
import { chartCrdOf, type Planned, refusedAmong } from '../plan/step.js';
import { refusalOf } from '../refusal.js';
import { adoptionOf, answer, readAndPlan } from '../run.js';
import type { DeployingHelm } from './helm.js';

/** A render, and the decisions about it. */
export interface CheckedRender {
  /** As Helm handed them to its post-renderer. Undefined for a render of our own. */
  manifests?: Buffer | undefined;
  text: string;
  objects: Rendered[];
  adoption: Adoption;
  facts: Facts;
  planned: Planned;
}

/** Where a deploy gets its plan from. */
export interface Renders {
  /** What to run Helm with. */
  args: HelmArguments;
  /** The first plan, before which nothing is written. */
  first(helm: DeployingHelm): Promise<CheckedRender>;
  /** Takes what Helm hands to its post-renderer. Where that needs no new plan, it gives the one of `soFar` back. */
  real(manifests: Buffer, soFar: CheckedRender): Promise<CheckedRender>;
  /** Resolves when nothing that the planning started is still running. */
  settled(): Promise<unknown>;
}

const FILE = 'the render';

/**
 * An upgrade writes nothing before it calls its post-renderer, so it is planned there, from the real render. An install
 * creates `crds/` first, and a dry run needs flags that depend on the plan: those start with a render of our own, and
 * so does a run whose plan must equal that of a dry run.
 */
export async function rendersFor(
  target: TargetRelease,
  request: ChartRequest,
  options: PlannerOptions,
): Promise<Renders> {
  const { args } = request;
  // Two Helms at once would both write the chart's charts/.
  const mayBeRoutine = args.positionals[0] === 'upgrade' && !options.detail && !args.isOn('dependency-update');
  const history = mayBeRoutine ? await historyIfReadable(target) : undefined;
  return history?.latest.status === 'deployed'
    ? helmsRenderFirst(target, request, options, history.latest)
    : ourRenderFirst(target, request, options);
}

function ourRenderFirst(target: TargetRelease, request: ChartRequest, options: PlannerOptions): Renders {
  const { args } = request;
  const { cluster } = target;
  // Helm fetches missing subcharts first, and those may bring crds/.
  const crds = args.isOn('dependency-update') ? undefined : crdsUnlessSkipped(cluster.helm, args);
  const rendered = chartSource(cluster, request).then((source) => ({ ...source, ...(crds && { crds: () => crds }) }));
  const planned = rendered.then(async (source) => ({
    text: source.text,
    objects: source.posted,
    ...(await planRender(target, source, args, options)),
  }));
  const background = Promise.allSettled([planned, crds]);
  return {
    args,
    async first(helm) {
      // Without crds/, Helm writes nothing before its post-renderer. The render reports a chart that cannot be read.
      if (!options.detail && (await crds?.catch(() => undefined))?.length === 0) helm.start(args);
      return planned;
    },
    async real(manifests, soFar) {
      const [source, text] = [await rendered, decode(await request.postRender(manifests), FILE)];
      const chartCrds = soFar.planned.steps.filter(chartCrdOf);
      // Helm 3 shows a post-renderer no hooks, and a template may have one only where a CRD is installed.
      const mayHaveMore =
        !options.dryRun &&
        chartCrds.some((crd) => chartCrdOf(crd)?.creates) &&
        (await cluster.helm.version()).major < 4;
      const again = mayHaveMore
        ? await source.rerender?.(currentRevision(installed(soFar.facts.history)), 'with its CRDs')
        : undefined;
      const hooksIn = (render: Rendered[]) =>
        String(render.filter(({ hook }) => hook).map(({ document }) => document.text));
      const whole = again && hooksIn(again.objects) !== hooksIn(source.objects) ? again.objects : source.objects;
      if (text === source.text && whole === source.objects) return soFar;
      const objects = readObjects({ file: FILE, text }, { trusted: true });
      if (options.dryRun) return { ...soFar, text, objects };
      // Random values, or CRDs that Helm has just installed, make the real render another: then it is checked too.
      const real = { ...source, objects: withHooks(objects, whole), chartCrds };
      return { text, objects, ...(await planRender(target, real, args, options, soFar)) };
    },
    settled: () => background,
  };
}

async function helmsRenderFirst(
  target: TargetRelease,
  given: ChartRequest,
  options: PlannerOptions,
  deployed: Revision,
): Promise<Renders> {
  const { cluster } = target;
  // Should the release be uninstalled meanwhile, Helm must fail rather than install what we have not checked.
  const request = { ...given, args: given.args.omit('install') };
  const { args, cliArgs } = request;
  const helmDryRun = once(() => chartSource(cluster, request));
  // Helm 3 shows a post-renderer no hooks. A dry run beside the real one tells them.
  const hidesHooks = (await cluster.helm.version()).major < 4;
  const hooksOfChart = async () => (await chartHooks(cluster, request, deployed)) ?? (await helmDryRun()).objects;
  const others = hidesHooks ? hooksOfChart() : Promise.resolve([]);
  const rerender = rerenderer(cluster, async () => request);
  const buildable = servesAll(target, deployed);
  const crds = crdsUnlessSkipped(cluster.helm, args);
  const background = Promise.allSettled([others, buildable, crds]);
  const real = async (manifests: Buffer, soFar?: CheckedRender): Promise<CheckedRender> => {
    if (manifests === soFar?.manifests) return soFar;
    const text = decode(await request.postRender(manifests), FILE);
    if (text === soFar?.text) return soFar;
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    if (!(await buildable)) await helmDryRun();
    const source: PlannerSource = {
      origin: 'chart',
      objects: withHooks(objects, await others),
      installs: false,
      skipsHooks: args.isOn('no-hooks'),
      rerender,
      crds: () => crds,
      confirmCrds: () => installedCrdNames(cluster.helm, request),
      storedRelease: async () => (await helmDryRun()).release,
      cliArgs,
    };
    const checked = await planRender(target, source, given.args, options, soFar);
    // Helm checks its flags and the stored manifest only after its post-renderer, which would be after our writes.
    if (actionsOf(checked.planned.plan ?? []).length > 0) await helmDryRun();
    return { manifests, text, objects, ...checked };
  };
  const first = async (helm: DeployingHelm) => {
    const manifests = await helm.start(args).render;
    if (!manifests) throw renderFailure(cluster.helm, given.args, await helm.start(args).resume(''));
    return real(manifests);
  };
  return { args, first, real, settled: () => background };
}

type Decisions = Pick<CheckedRender, 'adoption' | 'facts' | 'planned'>;

/** `earlier` is the plan by which Helm was started. */
async function planRender(
  target: TargetRelease,
  source: PlannerSource,
  args: HelmArguments,
  options: PlannerOptions,
  earlier?: Decisions,
): Promise<Decisions> {
  const started = earlier?.planned.helmStart;
  if (earlier && started?.verb === 'upgrade') return checkAgain(source, args, earlier);
  const adoption = adoptionOf(target, source, { ...options, started }, earlier?.adoption.written);
  const { facts, ...planned } = await readAndPlan(adoption, (read) => planDeploy(read, args, earlier?.planned));
  return { adoption, facts, planned };
}

/** Our writes are done, and Helm has rendered again from our revision, with another number or other random values. */
async function checkAgain(source: PlannerSource, args: HelmArguments, earlier: Decisions): Promise<Decisions> {
  const { adoption, facts, planned } = earlier;
  const { cluster, release } = adoption.target;
  const verdict = await readAndPlan(
    adoptionOf(
      { ...targetRelease(cluster, release.name), release },
      { ...source, installs: false },
      { ...adoption.options, started: planned.helmStart, detail: false },
    ),
  );
  const refused = refusedAmong(verdict);
  const effect = 'That shows only in the render that Helm made after the stamps.';
  const failure =
    refused.length > 0
      ? refusalOf(release, refused, effect, { ...facts.wording, deploys: true })
      : (verdict.failure ?? unreviewed(earlier, verdict));
  if (failure) return { adoption, facts, planned: { ...planned, failure, wrote: 'part' } };
  const decided = new Map(planned.steps.map((step) => [documentKey(step), step]));
  const steps = verdict.steps.map((step) => ({
    ...(decided.get(documentKey(step)) ?? step),
    rendered: step.rendered,
    copies: step.copies,
  }));
  const fromHelmOn = await answer(adoption, () => planHelm(facts, { ...planned, steps }, args));
  return { adoption, facts, planned: { ...planned, steps, plan: [...precedingOf(planned), ...fromHelmOn] } };
}

/** A name may hold the number of the revision, which ours has raised. So what is new is told by its count. */
function unreviewed({ adoption, planned }: Decisions, verdict: Planned): Refusal | undefined {
  const sizeOf = ({ steps, dropped }: Planned) => [
    steps.filter((step) => !chartCrdOf(step)).length,
    dropped.filter(({ deleted }) => deleted).length,
  ];
  const [was, now] = [sizeOf(planned), sizeOf(verdict)];
  return adoption.options.approved && now.some((size, index) => size > (was[index] ?? 0))
    ? new Refusal(
        'the render that Helm made after the stamps has an object, or drops one, that --plan does not show',
        'Make a new dry run, and have that approved.',
      )
    : undefined;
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
