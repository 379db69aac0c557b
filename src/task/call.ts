import { join } from 'node:path';
import { sayNotice } from '../cli/prose/notes.js';
import type { Result } from '../cli/reports/result.js';
import { type Cluster, connect, type TargetRelease, targetRelease } from '../cluster/cluster.js';
import { loadSource, type Source } from '../cluster/source.js';
import { wordingFor } from '../cluster/wording.js';
import { HelmArguments, parseHelmArguments } from '../helm/arguments.js';
import { HELM_CONNECTION_FLAGS } from '../helm/connection.js';
import { asFailure, UsageError } from '../model/errors.js';
import { toJson } from '../model/json.js';
import type { Wording } from '../model/wording.js';
import { asJson } from '../report/documents.js';
import type { Report, WithFindings } from '../report/schema.js';
import type { RunContext } from '../system/context.js';
import { Interrupt } from '../system/interrupt.js';
import type { ChartOptions, ClusterOptions, SourceOptions } from './options.js';

/** Runs `work` in a context of its own, which prints nothing and leaves nothing behind. */
export async function call<R>(
  options: ClusterOptions & ChartOptions,
  work: (cluster: Cluster) => Promise<Result<R>>,
): Promise<R> {
  const { signal, kubeConfig, context: name, namespace, concurrency } = options;
  const interrupt = new Interrupt();
  const stop = () => interrupt.receive('SIGINT');
  const cleanUps = [() => signal?.removeEventListener('abort', stop)];
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  const context: RunContext = {
    env: { ...process.env, ...options.env },
    program: 'kubectl adopt',
    self: () => [process.execPath, join(__dirname, 'main.cjs')],
    // Helm gets `values` as the command line's `-f -`.
    stdin: { piped: false, interactive: false, read: async () => Buffer.from(toJson(options.values ?? {})) },
    childOutput: 'pipe',
    interrupt,
    progress: (text) => text && options.onProgress?.(text),
    notify: (notice) => options.onWarning?.(sayNotice(notice)),
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };
  try {
    if (name === '') throw new UsageError('context is empty', 'Give it a value, or leave it out.');
    if (kubeConfig !== undefined && typeof kubeConfig?.exportConfig !== 'function')
      throw new UsageError(
        'kubeConfig is not a KubeConfig',
        'Pass one of @kubernetes/client-node, or name a file in env.KUBECONFIG.',
      );
    if (concurrency !== undefined && !(concurrency >= 1)) throw new UsageError('concurrency must be at least 1');
    const connection = { inlineKubeconfig: kubeConfig?.exportConfig(), context: name, namespace, as: options.as };
    const tuning = { 'as-group': options.asGroups, 'request-timeout': options.requestTimeout, concurrency };
    const result = await work(connect({ ...connection, ...tuning }, context));
    const report: R = JSON.parse(asJson(result.report));
    if (result.failure) throw Object.assign(result.failure, { report });
    return report;
  } catch (error) {
    throw asFailure(error);
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

/** The command line of `helm VERB` for these options. */
export function helmArgumentsOf(
  verb: string,
  { release, chart, values, helmArgs = [] }: ChartOptions & { release: string },
): HelmArguments {
  const { positionals, flags } = parseHelmArguments([verb, ...helmArgs]);
  const stray = positionals[1] ?? flags.find(({ name }) => HELM_CONNECTION_FLAGS.includes(name))?.name;
  if (stray !== undefined)
    throw new UsageError(
      `helmArgs cannot hold "${stray}"`,
      'The release, the chart and the cluster have options of their own.',
    );
  const piped = values ? [{ name: 'values', value: '-' }] : [];
  return new HelmArguments([verb, release, ...(chart === undefined ? [] : [chart])], [...flags, ...piped]);
}

const HOW_HELM_APPLIES = ['server-side', 'force-conflicts', 'force', 'force-replace'];

export function sourceOf(target: TargetRelease, options: SourceOptions): Promise<Source> {
  const { chart, manifests, files, recursive = false } = options;
  if ([chart, manifests, files].filter((given) => given !== undefined).length > 1)
    throw new UsageError('only one of chart, manifests and files can be given', 'Values files go in helmArgs.');
  if (files?.length === 0) throw new UsageError('files is empty', 'Name a file, or leave it out.');
  const chartFlags = helmArgumentsOf('upgrade', options).omit(...HOW_HELM_APPLIES).flags;
  return loadSource(target, { chart, text: manifests, files: files ?? [], recursive, chartFlags });
}

/** For an operation on a release and its objects. */
export function callOnSource<R extends Report>(
  options: SourceOptions,
  work: (target: TargetRelease, source: Source, wording: Wording) => Promise<Result<R>>,
): Promise<WithFindings<R>> {
  return call(options, async (cluster) => {
    const target = targetRelease(cluster, options.release);
    return (await work(target, await sourceOf(target, options), wordingFor(cluster))) as Result<WithFindings<R>>;
  });
}
