import { decode } from '../manifests/decode.js';
import { inInstallOrder } from '../manifests/install-order.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { Failure } from '../model/errors.js';
import { asList, dig, tryParseJson } from '../model/json.js';
import { withoutPassword } from '../model/text.js';
import type { Finished } from '../system/process.js';
import type { HelmArguments } from './arguments.js';
import type { ChartRequest } from './chart-request.js';
import type { Helm } from './program.js';
import { runHelmThrough } from './relay.js';
import { renderError } from './render-error.js';

/** Helm sets no limit on its own requests. */
const RENDER_LIMIT_MS = 600_000;

export interface Render {
  /** In the order of `helm template`, with the hooks. */
  objects: Rendered[];
  /** What our post-renderer was given, and the objects in it. */
  text: string;
  posted: Rendered[];
  /** Helm will install, not upgrade. */
  installs: boolean;
}

/**
 * The objects of a real install or upgrade, with the cluster's API versions and `lookup`. No plain Helm command gives
 * that while an unowned object exists, so this is a server dry run whose post-renderer keeps the manifests and hands
 * Helm none to check. `env` adds to Helm's environment.
 */
export async function renderChart(helm: Helm, request: ChartRequest, env: NodeJS.ProcessEnv = {}): Promise<Render> {
  const { args, postRender } = request;
  const file = withoutPassword(`the render of ${args.positionals[2]}`);
  const dryRun = args
    .omit('dry-run', 'output', 'hide-secret', 'debug')
    .add({ name: 'dry-run', value: 'server' }, { name: 'output', value: 'json' });
  let kept: Pick<Render, 'text' | 'posted'> | undefined;
  const keep = async (manifests: Buffer) => {
    const text = decode(await postRender(manifests, env), file);
    kept = { text, posted: readObjects({ file, text }, { trusted: true }) };
    return '# Read by kubectl-adopt\n';
  };
  const finished = await runHelmThrough(helm, dryRun, keep, {
    ...request.values,
    env: { ...env, HELM_DEBUG: 'false' },
    signal: helm.context.interrupt.stopping,
    timeout: RENDER_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  if (finished.code !== 0 || !kept) throw renderFailure(helm, args, finished, env.HELM_KUBETOKEN);

  // Helm 3 keeps hooks from a post-renderer, and lists them in the release.
  const release = tryParseJson(finished.stdout.toString().trimEnd().split('\n').at(-1) ?? '');
  const hooks = asList(dig(release, 'hooks')).flatMap((hook) =>
    readObjects({ file, text: String(dig(hook, 'manifest')) }, { trusted: true }),
  );
  const installs = dig(release, 'info', 'status') !== 'pending-upgrade';
  return { ...kept, objects: inInstallOrder([...kept.posted, ...hooks]), installs };
}

/** Why a Helm ended before it had a render to apply. */
export function renderFailure(helm: Helm, args: HelmArguments, { code, stderr }: Finished, token?: string): Failure {
  if (code === null)
    return new Failure(
      'Helm was killed, or did not finish rendering in 10 minutes',
      'Check that it can reach the cluster and the chart.',
    );
  const { connection, context } = helm;
  const subject = { release: args.positionals[1] ?? '', connection, driver: context.env.HELM_DRIVER };
  return renderError(stderr, [token ?? connection.token, args.value('password')], subject);
}
