import { devNull } from 'node:os';
import type { RenderAs } from '../../objects/compare/first-deploy.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { memoized, once } from '../../system/async.js';
import { Failure, UsageError } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { asMap, type JsonMap } from '../../util/json.js';
import { HelmArguments } from '../arguments.js';
import { type Cluster, historyIfReadable, type TargetRelease, targetRelease } from '../cluster.js';
import { troubleOf } from '../history-trouble.js';
import { type Flag, flag } from '../pflag.js';
import { prepareRelay } from '../relay.js';
import { repairAdvice } from '../releases/busy.js';
import type { ChartName } from '../releases/revision.js';
import { AS_FOUND_CHART, chartNameIn, type Revision } from '../releases/revision.js';
import { asFirstUpgrade, asRepeat } from '../verbs.js';
import { wordingFor } from '../wording.js';
import { type ChartRequest, chartRequest, forRendering, withRevisions } from './chart-request.js';
import { crdsUnlessSkipped } from './crds.js';
import { installedCrdNames } from './installed-crds.js';
import { type Render, renderChart, renderHooks } from './render.js';
import { HistoryBroken, HistoryForbidden, NoDeployedRevision } from './render-error.js';

export interface Source {
  /** `named` objects are only part of what the release has stored. */
  origin: 'chart' | 'manifests' | 'stored' | 'named';
  objects: Rendered[];
  chart?: ChartName | undefined;
  /** CRDs that come with the chart but are not part of its render. */
  crds?: () => Promise<Rendered[]>;
  /** How to name this source again. `--set` values may be secret, and are left out. */
  cliArgs: string[];
  /** The release as Helm would store it, with its chart. It may cost a run of Helm. */
  storedRelease?: () => Promise<JsonMap>;
  /** Helm will install this chart, not upgrade to it. */
  installs?: boolean;
  renderAs?: RenderAs;
  rerender?: Rerender | undefined;
  /** --no-hooks. */
  skipsHooks?: boolean;
  /** The names of the CRDs that an install really has, where Helm can tell without the cluster. */
  confirmCrds?: () => Promise<Set<string> | undefined>;
}

/** Renders the run's chart once more, as an upgrade from this revision. Undefined when Helm fails. */
export type Rerender = (
  from: Revision | undefined,
  how: 'again' | 'once more' | 'with its values too' | 'with its CRDs',
) => Promise<Rerendered | undefined>;

export interface Rerendered {
  objects: Rendered[];
  /** Those that the user gives, or that Helm reuses. */
  values: JsonMap;
  /** The chart as Helm would store it. */
  chart: JsonMap;
}

/** Helm's in-memory storage starts from a file, and an empty one means no releases. */
const NO_HISTORY = { HELM_DRIVER: 'memory', HELM_MEMORY_DRIVER_DATA: devNull };

/** A CHART operand, rendered as `helm upgrade --install` would render it. `values` take the place of any on stdin. */
export async function loadChart(
  { cluster, release }: TargetRelease,
  chart: string,
  flags: Flag[],
  values?: Buffer,
): Promise<Source> {
  const given = new HelmArguments(['upgrade', release.name, chart], [flag('install'), ...flags]);
  const request = await chartRequest(cluster.helm, given, values);
  return chartSource(cluster, request).catch((error: unknown) => {
    // Reading Helm's history means reading every Secret, which a least-privilege account may not.
    if (!(error instanceof HistoryForbidden) || given.isAnyOn('reuses')) throw error;
    cluster.context.warn(
      warning(
        'assumed',
        "may not read Helm's history, so the chart is rendered as a first install, without the release's earlier values",
      ),
    );
    return chartSource(cluster, request, NO_HISTORY);
  });
}

/** `env` adds to Helm's environment. */
export async function chartSource(
  cluster: Cluster,
  request: ChartRequest,
  env: NodeJS.ProcessEnv = {},
): Promise<Source & Render> {
  const { helm } = cluster;
  const { args } = request;
  cluster.context.progress('Rendering the chart');
  // A cluster that is down, hangs or turns us away is found here, within our time limit and in our words.
  await Promise.all([cluster.discovery.find('v1', 'Secret'), prepareRelay(helm)]);
  const render = await renderChart(helm, request, { ...env, ...(await ourToken(cluster)) }).catch(
    async (error: unknown) => {
      throw await withRepairAdvice(cluster, args.positionals[1] ?? '', error);
    },
  );
  return {
    origin: 'chart',
    ...render,
    chart: chartNameIn(render.release),
    storedRelease: async () => render.release,
    renderAs: (revision) => renderAs(cluster, request, revision),
    rerender: rerenderer(cluster, async () => request),
    crds: once(() => crdsUnlessSkipped(helm, args)),
    confirmCrds: () => installedCrdNames(helm, request),
    skipsHooks: args.isOn('no-hooks'),
    cliArgs: request.cliArgs,
  };
}

export async function renderAs(cluster: Cluster, request: ChartRequest, revision: number): Promise<Rendered[]> {
  const args = asFirstUpgrade(request.args).add(flag('install'));
  const earlier = {
    name: args.positionals[1],
    namespace: cluster.namespace,
    version: revision - 1,
    info: { status: 'deployed' },
    chart: { metadata: AS_FOUND_CHART },
  };
  const first = withRevisions({ ...request, args }, revision === 1 ? [] : [earlier]);
  return (await renderChart(cluster.helm, first, await ourToken(cluster))).objects;
}

/**
 * Helm gets the one revision in memory, so this works while the release is pending. Each render is made once, and only
 * when it is asked for.
 */
export function rerenderer(cluster: Cluster, requestOf: () => Promise<ChartRequest>): Rerender {
  const render: Rerender = async (from, how) => {
    const request = await requestOf();
    const args = asRepeat(request.args, how === 'with its values too', from !== undefined && !from.isOnlyAsFound);
    const stored = from && { ...from.body, namespace: cluster.namespace, info: { status: 'deployed' } };
    const repeat = withRevisions(
      { ...request, args, postRender: async (text) => text },
      stored ? [forRendering(stored)] : [],
    );
    const { objects, release } = await renderChart(cluster.helm, repeat, await ourToken(cluster));
    return { objects, values: asMap(release.config), chart: asMap(release.chart) };
  };
  const unlessFailed = (error: unknown) => {
    cluster.context.interrupt.stopping.throwIfAborted();
    return error instanceof Failure ? undefined : Promise.reject(error);
  };
  return memoized(
    (...args: Parameters<Rerender>) => render(...args).catch(unlessFailed),
    (from, how) => `${from?.number} ${how}`,
  );
}

async function withRepairAdvice(cluster: Cluster, name: string, error: unknown): Promise<unknown> {
  if (!(error instanceof HistoryBroken || error instanceof NoDeployedRevision)) return error;
  const history = await historyIfReadable(targetRelease(cluster, name));
  const trouble = history && (await troubleOf(cluster, history));
  if (!trouble) return error;
  const Kind = error instanceof UsageError ? UsageError : Failure;
  return new Kind(
    error.message,
    `The fault is in the release's history: ${trouble}. ${repairAdvice(wordingFor(cluster), history)}`,
  );
}

/** The hooks alone of an upgrade from `deployed`. Undefined when only a whole dry run can tell them, or the error. */
export async function chartHooks(
  cluster: Cluster,
  request: ChartRequest,
  deployed: Revision,
): Promise<Rendered[] | undefined> {
  const stored = { ...deployed.body, namespace: deployed.release.namespace };
  return renderHooks(cluster.helm, request, stored, await ourToken(cluster));
}

/** With our token, Helm need not run the credential plugin, and prompt, again. A deploy may outlast it, so not there. */
async function ourToken({ client, options }: Cluster): Promise<NodeJS.ProcessEnv> {
  return { HELM_KUBETOKEN: (await client.pluginToken()) ?? options.token };
}
