import { decode } from '../../objects/manifests/decode.js';
import { inInstallOrder } from '../../objects/manifests/install-order.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import type { Finished } from '../../system/process.js';
import { Failure } from '../../util/errors.js';
import { asList, asMap, dig, type JsonMap } from '../../util/json.js';
import type { HelmArguments } from '../arguments.js';
import { asDryRun, dryRunOptions, printedRelease } from '../dry-run.js';
import type { Helm } from '../program.js';
import { runHelmThrough } from '../relay.js';
import { type ChartRequest, forRendering, withRevisions } from './chart-request.js';
import { renderError } from './render-error.js';

export interface Render {
  /** In the order of `helm template`, with the hooks. */
  objects: Rendered[];
  /** What our post-renderer was given, and the objects in it. */
  text: string;
  posted: Rendered[];
  /** Helm will install, not upgrade. */
  installs: boolean;
  /** The release as Helm would store it, but for its manifest. */
  release: JsonMap;
}

/**
 * The objects of a real install or upgrade, with the cluster's API versions and `lookup`. No plain Helm command gives
 * that while an unowned object exists, so this is a server dry run whose post-renderer keeps the manifests and hands
 * Helm none to check. `env` adds to Helm's environment.
 */
export async function renderChart(helm: Helm, request: ChartRequest, env: NodeJS.ProcessEnv = {}): Promise<Render> {
  const { args, postRender } = request;
  const file = nameOfRender(request);
  let kept: Pick<Render, 'text' | 'posted'> | undefined;
  const keep = async (manifests: Buffer) => {
    const text = decode(await postRender(manifests, env), file);
    kept = { text, posted: readObjects({ file, text }, { trusted: true }) };
    return '# Read by kubectl-adopt\n';
  };
  const finished = await runHelmThrough(helm, asDryRun(args), keep, dryRunOptions(helm, request.values, env));
  if (finished.code !== 0 || !kept) throw renderFailure(helm, args, finished, env.HELM_KUBETOKEN);

  const release = printedRelease(finished);
  const installs = dig(release, 'info', 'status') !== 'pending-upgrade';
  return {
    ...kept,
    objects: inInstallOrder([...kept.posted, ...hooksOf(release, file)]),
    installs,
    release: asMap(release),
  };
}

/**
 * The hooks of an upgrade from the `deployed` release, several times faster than by `renderChart`: with its history in
 * memory, Helm still looks up live objects but builds no client for each stored one. Undefined when that render fails.
 */
export async function renderHooks(
  helm: Helm,
  request: ChartRequest,
  deployed: JsonMap,
  env: NodeJS.ProcessEnv,
): Promise<Rendered[] | undefined> {
  const options = dryRunOptions(helm, withRevisions(request, [forRendering(deployed)]).values, env);
  const finished = await helm.runOnCluster(asDryRun(request.args).toArgv(), options);
  return finished.code === 0 ? hooksOf(printedRelease(finished), nameOfRender(request)) : undefined;
}

function nameOfRender({ cliArgs: [chart] }: ChartRequest): string {
  return `the render of ${chart}`;
}

/** Helm 3 keeps hooks from a post-renderer, and lists them in the release that it prints. */
function hooksOf(release: unknown, file: string): Rendered[] {
  return asList(dig(release, 'hooks')).flatMap((hook) =>
    readObjects({ file, text: String(dig(hook, 'manifest')) }, { trusted: true }),
  );
}

/** Why a Helm ended before it had a render to apply. */
export function renderFailure(helm: Helm, args: HelmArguments, { code, stderr }: Finished, token?: string): Failure {
  if (code === null)
    return new Failure(
      'Helm was killed, or did not finish rendering in 10 minutes',
      'Check that it can reach the cluster and the chart.',
    );
  return renderError(stderr, [token ?? helm.connection.token, args.value('password')]);
}
