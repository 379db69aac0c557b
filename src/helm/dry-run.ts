import type { Finished } from '../system/process.js';
import { tryParseJson } from '../util/json.js';
import type { HelmArguments } from './arguments.js';
import type { Helm, HelmOptions } from './program.js';

/** Helm sets no limit on its own requests. */
const RENDER_LIMIT_MS = 600_000;

/** The install or upgrade as a server dry run that prints its release. */
export function asDryRun(args: HelmArguments): HelmArguments {
  return args
    .omit('dry-run', 'output', 'hide-secret', 'debug')
    .add({ name: 'dry-run', value: 'server' }, { name: 'output', value: 'json' });
}

export function dryRunOptions(
  helm: Helm,
  values: Pick<HelmOptions, 'input' | 'files' | 'env'>,
  env: NodeJS.ProcessEnv,
): HelmOptions {
  return {
    ...values,
    env: { ...values.env, ...env, HELM_DEBUG: 'false' },
    signal: helm.context.interrupt.stopping,
    timeout: RENDER_LIMIT_MS,
    killSignal: 'SIGKILL',
  };
}

export function printedRelease({ stdout }: Finished): unknown {
  return tryParseJson(stdout.toString().trimEnd().split('\n').at(-1) ?? '');
}
