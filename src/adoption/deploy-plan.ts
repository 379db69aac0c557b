import { chartHooks, chartSource } from '../cluster/chart-source.js';
import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import { locate } from '../cluster/observe.js';
import type { HelmArguments } from '../helm/arguments.js';
import type { ChartRequest } from '../helm/chart-request.js';
import { prepareRelay } from '../helm/relay.js';
import { decode } from '../manifests/decode.js';
import { inInstallOrder } from '../manifests/install-order.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { keyOf } from '../model/kubernetes.js';
import { hasActions } from '../plan/plan.js';
import type { Revision } from '../releases/revision.js';
import { once } from '../system/async.js';
import { Overrides } from './overrides.js';
import { type Planned, Planner } from './planner.js';
import type { PlannerOptions } from './planning.js';
import { type AdoptionStep, goesAhead } from './step.js';

/** The render that Helm will apply, and the plan for it. */
export interface Checked {
  text: string;
  objects: Rendered[];
  planner: Planner;
  plan: Planned;
  /** The plan's steps, for the documents of this very render. */
  steps: AdoptionStep[];
}

export interface DeployPlanning {
  /** What to run Helm with. */
  args: HelmArguments;
  /** The plan that was made before Helm starts, where one had to be. */
  early?: Planned;
  /** Takes what Helm hands to its post-renderer. */
  check(manifests: Buffer): Promise<Checked>;
  /** Resolves when nothing that the planning started is still running. */
  settled(): Promise<unknown>;
}

const FILE = 'the render';

/**
 * An upgrade writes nothing before it calls its post-renderer, so it is planned there, from the real render. An install
 * creates `crds/` first, and a dry run needs flags that depend on the plan: those start with a render of our own.
 */
export async function planDeploy(
  target: TargetRelease,
  request: ChartRequest,
  options: PlannerOptions,
): Promise<DeployPlanning> {
  const { args } = request;
  const { helm } = target.cluster;
  const choices = new Overrides(options);
  // Two Helms at once would both write the chart's charts/.
  const mayBeRoutine = args.positionals[0] === 'upgrade' && !args.dryRun && !args.isOn('dependency-update');
  const [history] = await Promise.all([mayBeRoutine ? historyIfReadable(target) : undefined, prepareRelay(helm)]);
  return history?.latest.status === 'deployed'
    ? planInPostRenderer(target, request, options, history.latest)
    : planAhead(target, request, options, choices);
}

async function planAhead(
  target: TargetRelease,
  request: ChartRequest,
  options: PlannerOptions,
  choices: Overrides,
): Promise<DeployPlanning> {
  const source = await chartSource(target.cluster, request);
  const planner = new Planner(target, source, options);
  const early = await planner.execute(await planner.plan(), 'crds');

  const stepsFor = async (objects: Rendered[]): Promise<AdoptionStep[]> => {
    const decided = new Map(early.steps.map((step) => [`${step.rendered.hook} ${keyOf(step)}`, step]));
    const located = await locate(target, { ...source, objects, ignores: (object) => choices.names('skip', object) });
    return located.flatMap(({ copies, ...object }) => {
      const step = decided.get(`${object.rendered.hook} ${keyOf(object)}`);
      return step ? [{ ...step, copies }] : [];
    });
  };

  const check = async (manifests: Buffer): Promise<Checked> => {
    const text = decode(await request.postRender(manifests), FILE);
    if (text === source.text) return { text, objects: source.posted, planner, plan: early, steps: early.steps };
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    if (options.dryRun) return { text, objects, planner, plan: early, steps: await stepsFor(objects) };

    // Random values, or CRDs that Helm has just installed, make the real render another: then it is checked too.
    const chartCrds = early.steps.filter(({ reason }) => reason.code === 'chart-crd');
    const again = new Planner(target, { ...source, objects: withHooks(objects, source.objects), chartCrds }, options);
    const plan = await again.plan();
    return { text, objects, planner: again, plan, steps: plan.steps };
  };
  return { args: request.args, early, check, settled: async () => {} };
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
  const buildable = servesAll(target, deployed);
  const background = Promise.allSettled([others, buildable]);

  const check = async (manifests: Buffer): Promise<Checked> => {
    const text = decode(await request.postRender(manifests), FILE);
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    if (!(await buildable)) await helmDryRun();
    const source = { origin: 'chart', objects: withHooks(objects, await others), installs: false, skipsHooks } as const;
    const planner = new Planner(target, source, options);
    const plan = await planner.plan();
    // Helm checks its flags and the stored manifest only after its post-renderer, which would be after our writes.
    if (goesAhead(plan) && (plan.moves.length > 0 || plan.steps.some(hasActions))) await helmDryRun();
    return { text, objects, planner, plan, steps: plan.steps };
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
