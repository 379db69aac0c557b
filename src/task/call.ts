import { join } from 'node:path';
import * as v from 'valibot';
import { connect } from '../helm/cluster.js';
import { Secrecy } from '../objects/secrets/secrecy.js';
import { withRunFindings } from '../report/build.js';
import { asJson } from '../report/documents.js';
import { hideInFailure, hideInReport } from '../report/hide.js';
import type { CommonReport } from '../report/schema.js';
import { findingLog, type RunContext } from '../system/context.js';
import { Interrupt } from '../system/interrupt.js';
import { asFailure } from '../util/errors.js';
import { toJson } from '../util/json.js';
import { type CallOptions, type ChartOptions, type ClusterOptions, clusterEntries } from './options.js';
import type { OptionsSchema } from './schema.js';
import { optionsOf, type Task } from './task.js';

/** Runs a task for the library, in a context of its own, which prints nothing and leaves nothing behind. */
export async function call<S extends OptionsSchema, R extends CommonReport>(
  task: Task<S, R>,
  given: CallOptions<S>,
): Promise<R> {
  const cleanUps: (() => void)[] = [];
  const secrecy = new Secrecy();
  try {
    const schema = v.strictObject({ ...clusterEntries, ...task.options.entries });
    const options = optionsOf(schema, given) as ClusterOptions & ChartOptions;
    const { kubeConfig, context, namespace, as, asGroups, requestTimeout, concurrency } = options;
    const connection = { inlineKubeconfig: kubeConfig?.exportConfig(), context, namespace, as, 'as-group': asGroups };
    const cluster = connect(
      { ...connection, 'request-timeout': requestTimeout, concurrency },
      callContext(options, cleanUps, secrecy),
    );
    const result = await task.run(cluster, options);
    for (const finding of result.report.findings ?? []) cluster.context.warn({ ...finding, details: {} });
    const whole = withRunFindings(result.report, cluster.context.findings);
    const report: R = JSON.parse(asJson(hideInReport(whole, secrecy)));
    if (result.failure) throw Object.assign(result.failure, { report });
    return report;
  } catch (error) {
    throw hideInFailure(asFailure(error), secrecy);
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

function callContext(
  { signal, env, values, onProgress, onWarning }: ClusterOptions & ChartOptions,
  cleanUps: (() => void)[],
  secrecy: Secrecy,
): RunContext {
  const interrupt = new Interrupt();
  const stop = () => interrupt.receive('SIGINT');
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  cleanUps.push(() => signal?.removeEventListener('abort', stop));
  return {
    env: { ...process.env, ...env },
    program: 'kubectl adopt',
    self: () => [process.execPath, join(__dirname, 'main.cjs')],
    // Helm gets `values` as the command line's `-f -`.
    stdin: { piped: false, interactive: false, read: async () => Buffer.from(toJson(values ?? {})) },
    childOutput: 'pipe',
    interrupt,
    secrecy,
    progress: (text) => text && onProgress?.(text),
    rollouts(changed) {
      for (const { name, text } of changed) onProgress?.(secrecy.hideInMessage(`${name}: ${text}`));
    },
    ...findingLog(({ message }) => onWarning?.(secrecy.hideInMessage(message))),
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };
}
