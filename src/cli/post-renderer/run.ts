import { delimiter } from 'node:path';
import { adoptionResult } from '../../adoption/report.js';
import type { AdoptionReport } from '../../adoption/schema.js';
import { type ConnectionOptions, connect, targetRelease } from '../../cluster/cluster.js';
import { wordingFor } from '../../cluster/wording.js';
import { postRender } from '../../features/adopt/post-render.js';
import { HelmArguments } from '../../helm/arguments.js';
import { type Caller, callerMajor, findTerraform, processInspector } from '../../helm/caller.js';
import { decideIntent, type ExplicitArguments } from '../../helm/intent.js';
import { helm4AbortDocument, neverBlank } from '../../helm/plugins.js';
import { addressOf, type ConnectionFlags, resolveConnection } from '../../kube/connection.js';
import { loadKubeconfig } from '../../kube/kubeconfig.js';
import { asFailure, Exit, type ExitCode } from '../../model/errors.js';
import { buildReport } from '../../report/build.js';
import { briefView } from '../../report/text.js';
import type { RunContext } from '../../system/context.js';
import { type AdoptFlags, adoptionOptions } from '../adoption-options.js';
import { describeFailure, processContext } from '../context.js';
import { messagesOf, withReport } from '../present.js';
import type { Result } from '../reports/result.js';
import { printable, terminal } from '../terminal.js';
import { readRender } from './input.js';
import { writeToParentStderr } from './messages.js';

type Flags = ExplicitArguments & AdoptFlags & ConnectionOptions & { report?: string | undefined };

/** Runs as a post-renderer: manifests on stdout, and every message by a way that this caller lets the user see. */
export async function runPostRenderer(caller: Caller | undefined, readFlags: () => Promise<Flags>): Promise<ExitCode> {
  let warnings = '';
  try {
    const flags = await readFlags();
    const context = processContext((text) => {
      warnings += `${text}\n`;
    });
    const dryRun = caller?.args.dryRun ?? Boolean(flags['dry-run']);
    const empty = () => buildReport({ release: { name: '', namespace: '' }, cluster: null, dryRun }, {}, []);
    const result = await withReport(flags, empty, () => adoptRender(caller, flags, context));
    const { report, failure, manifests } = result;
    const said = warnings + messagesOf(result);
    const text = printable(briefView(report, said));
    if (failure) return stop(caller, text, failure.exit);
    if (report.cluster) terminal.err(text);
    if (caller && (said || report.summary.adopted)) writeToParentStderr(caller, `${text}\n`);
    terminal.raw(neverBlank(manifests));
    return Exit.done;
  } catch (error) {
    const failure = asFailure(error);
    return stop(caller, printable(warnings + describeFailure(failure)), failure.exit);
  }
}

async function adoptRender(
  caller: Caller | undefined,
  flags: Flags,
  context: RunContext,
): Promise<Result<AdoptionReport> & { manifests: Buffer | string | undefined }> {
  const terraform = caller ? undefined : findTerraform(process.ppid, context.env, await processInspector());
  const intent = decideIntent(caller, flags, context.env, kubeconfigDefaults, terraform);
  const wording = wordingFor({ context, options: intent.connection }, true);
  if (intent.mode === 'offline') {
    const release = { name: intent.release, namespace: intent.connection.namespace ?? '' };
    const manifests = await context.interrupt.race(context.stdin.read());
    return { ...adoptionResult({ release, cluster: null, dryRun: true, steps: [] }, [], wording), manifests };
  }

  const { concurrency, 'request-timeout': timeout } = flags;
  const warnings: string[] = [];
  const warn = (text: string) => warnings.push(`Warning: ${text}`);
  const read = () => (caller ? readRender(caller, intent.connection, context, warn) : context.stdin.read());
  const cluster = connect(
    { ...intent.connection, concurrency, 'request-timeout': timeout },
    { ...context, stdin: { piped: true, interactive: false, read } },
  );
  if (intent.clusterAssumed) {
    const { server, context: name } = cluster.ref;
    warn(
      `the caller did not say which cluster it works on, so ${server} is assumed. ` +
        `Name it with ${name ? `--context=${name}` : '--context or --server'}.`,
    );
  }
  const outcome = await postRender(targetRelease(cluster, intent.release), {
    ...adoptionOptions(flags),
    dryRun: intent.mode === 'dry-run',
    helm: { args: caller?.args ?? new HelmArguments([], []), major: callerMajor(caller, context.env) },
    straightFromHelm: caller?.pid === process.ppid,
  });
  const result = adoptionResult(outcome, ['CHART'], wording);
  const unowned = outcome.dryRun && !result.failure && result.report.summary.adoptable;
  const advice =
    "A dry run stamps nothing, so Helm's own ownership check may fail. `kubectl adopt upgrade --dry-run` gets past it.";
  return {
    ...result,
    manifests: outcome.manifests,
    warnings: [...warnings, ...(result.warnings ?? [])],
    advice: unowned ? advice : undefined,
  };
}

function kubeconfigDefaults(flags: ConnectionFlags): ConnectionFlags {
  const connection = resolveConnection(flags, process.env);
  return {
    kubeconfig: loadKubeconfig(flags.kubeconfig, process.env).files.join(delimiter),
    context: connection.context ?? undefined,
    namespace: connection.namespace,
    server: addressOf(connection),
  };
}

function stop(caller: Caller | undefined, text: string, exit: ExitCode): ExitCode {
  terminal.err(text);
  if (callerMajor(caller, process.env) !== 4) return exit;
  terminal.raw(helm4AbortDocument(text));
  return Exit.done;
}
