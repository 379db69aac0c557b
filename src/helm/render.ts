import { decode } from '../manifests/decode.js';
import { inInstallOrder } from '../manifests/install-order.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { Failure, UsageError } from '../model/errors.js';
import { asList, dig, tryParseJson } from '../model/json.js';
import { withoutPassword } from '../model/text.js';
import { type Flag, flagWords, type HelmArguments } from './arguments.js';
import { runHelm } from './program.js';
import { runHelmThrough } from './relay.js';
import type { Transform } from './user-renderer.js';

/** Helm sets no limit on its own requests. */
const RENDER_LIMIT_MS = 600_000;

/** Helm may not list the Secrets or ConfigMaps in which it keeps the release. */
export class HistoryForbidden extends Failure {}

/** How to start a Helm that connects as we do. */
export interface HelmChild {
  env: NodeJS.ProcessEnv;
  flags: Flag[];
  signal: AbortSignal;
}

/**
 * The objects of a real install or upgrade, with the cluster's API versions and `lookup`. No plain Helm command gives
 * that while an unowned object exists, so this is a server dry run whose post-renderer keeps the manifests and hands
 * Helm none to check.
 */
export async function renderChart(args: HelmArguments, child: HelmChild, theirs?: Transform): Promise<Rendered[]> {
  const file = withoutPassword(`the render of ${args.positionals[2]}`);
  const dryRun = args
    .omit('dry-run', 'output', 'hide-secret', 'debug')
    .add(...child.flags, { name: 'dry-run', value: 'server' }, { name: 'output', value: 'json' });
  let objects: Rendered[] | undefined;
  const keep = async (manifests: Buffer) => {
    objects = readObjects({ file, text: decode((await theirs?.(manifests)) ?? manifests, file) }, { trusted: true });
    return '# Read by kubectl-adopt\n';
  };
  const { code, stdout, stderr } = await runHelmThrough(dryRun, keep, {
    env: { ...child.env, HELM_DEBUG: 'false' },
    signal: child.signal,
    timeout: RENDER_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  if (code === null)
    throw new Failure(
      'Helm was killed, or did not finish rendering in 10 minutes',
      'Check that it can reach the cluster and the chart.',
    );
  if (code !== 0 || !objects) throw renderError(stderr, [child.env.HELM_KUBETOKEN, args.value('password')]);

  // Helm 3 keeps hooks from a post-renderer, and lists them in the release.
  const release = tryParseJson(stdout.toString().trimEnd().split('\n').at(-1) ?? '');
  const hooks = asList(dig(release, 'hooks')).flatMap((hook) =>
    readObjects({ file, text: String(dig(hook, 'manifest')) }, { trusted: true }),
  );
  return inInstallOrder([...objects, ...hooks]);
}

const CLUSTER_TROUBLE =
  /cluster unreachable|cluster reachability|query: failed|is forbidden|Unauthorized|could not get (?:server|apiVersions)|another operation|connection refused|dial tcp|timeout|the server /i;

function renderError(stderr: string, secrets: (string | undefined)[]): Failure {
  let text = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: (?:\w+ FAILED: )?/, '')
    .trim();
  for (const secret of secrets) if (secret) text = text.replaceAll(secret, '(hidden)');
  const message = `Helm cannot render the chart: ${text}`;
  if (/query: failed to query with labels: \w+ is forbidden/.test(text)) {
    return new HistoryForbidden(message, "Grant get and list on Secrets in the release's namespace.");
  }
  return CLUSTER_TROUBLE.test(text)
    ? new Failure(
        message,
        'Rendering needs what `helm upgrade --install --dry-run=server` needs: make that work first.',
      )
    : new UsageError(message, 'Check the chart, its version and its values.');
}

const LOCATING_FLAGS =
  /^(?:version|repo|devel|username|password|ca-file|cert-file|key-file|keyring|verify|insecure-skip-tls-verify|pass-credentials|plain-http|registry-config|repository-c\w+)$/;

/** What the chart's `crds/` folders hold. Helm installs those before it renders. */
export async function chartCrds(args: HelmArguments, child: HelmChild): Promise<Rendered[]> {
  const flags = flagWords(args.flags.filter(({ name }) => LOCATING_FLAGS.test(name)));
  const show = ['show', 'crds', ...flags, '--', args.positionals[2] ?? ''];
  const { code, stdout, stderr } = await runHelm(show, { env: child.env, signal: child.signal });
  if (code !== 0) throw renderError(stderr, [args.value('password')]);
  // Some versions print one file after another with no separator.
  const documents = stdout
    .toString()
    .split(/^---.*$/m)
    .flatMap((text) => {
      const firstKey = /^[a-zA-Z]+:/m.exec(text.replace(/^(?:Pulled|Digest): .*/gm, ''))?.[0];
      return firstKey ? text.split(new RegExp(`^(?=${firstKey})`, 'm')) : [text];
    });
  return readObjects({ file: "the chart's crds", text: documents.join('\n---\n') }, { trusted: true });
}
