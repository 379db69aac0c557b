import { delimiter } from 'node:path';
import { postRender } from '../../adopt/deploy/post-render.js';
import type { AdoptionOptions } from '../../adopt/options.js';
import { adoptionResult, emptyAdoptionReport, secretTextsOf } from '../../adopt/report.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import { HelmArguments } from '../../helm/arguments.js';
import { type Caller, callerMajor, findTerraform, processInspector } from '../../helm/caller.js';
import { cliArgsOf } from '../../helm/charts/chart-request.js';
import { type ConnectionOptions, connect, targetRelease } from '../../helm/cluster.js';
import { decideIntent, type ExplicitArguments } from '../../helm/intent.js';
import { helm4AbortDocument, neverBlank } from '../../helm/plugins.js';
import { usingHelm } from '../../helm/program.js';
import { repeatHelm } from '../../helm/repeat.js';
import { wordingFor } from '../../helm/wording.js';
import { addressOf, type ConnectionFlags, resolveConnection } from '../../kube/connection.js';
import { loadKubeconfig } from '../../kube/kubeconfig.js';
import { list, type MaybeBlock, message } from '../../report/blocks.js';
import type { Result } from '../../report/build.js';
import { briefView, summaryLine } from '../../report/text.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { once } from '../../system/async.js';
import type { RunContext } from '../../system/context.js';
import { asFailure, Exit, type ExitCode } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { describeFailure, processContext } from '../context.js';
import { messagesOf, type OutputFlags, withReport } from '../present.js';
import { terminal } from '../terminal.js';
import { deployArgumentsOf, stopsDiff, unlessBeforeCrds } from './helm-diff.js';
import { canRunAgain, readRender } from './input.js';
import { fittedToParent, writeToParentStderr } from './messages.js';

interface Call {
  flags: ExplicitArguments & ConnectionOptions & Pick<OutputFlags, 'report'>;
  options: AdoptionOptions;
}

/** Runs as a post-renderer: manifests on stdout, and every message by a way that this caller lets the user see. */
export async function runPostRenderer(caller: Caller | undefined, read: () => Promise<Call>): Promise<ExitCode> {
  const said: MaybeBlock[] = [];
  /** What the run has said on its way comes right before these. */
  const afterSaid = ([first, ...rest]: MaybeBlock[]) => [list([...said, first]), ...rest];
  try {
    const { flags, options } = await read();
    const context = processContext((text) => void said.push(message(text)));
    const dryRun = caller?.args.dryRun ?? Boolean(flags['dry-run']);
    const empty = () => emptyAdoptionReport({ release: { name: '', namespace: '' }, cluster: null, dryRun, options });
    const result = await withReport(flags, empty, () => adoptRender(caller, { flags, options }, context));
    const { report, failure, manifests } = result;
    const messages = messagesOf(result, TABLE_VIEWS);
    const text = [...briefView(report), ...afterSaid([...messages, summaryLine(report)])];
    if (failure) return stop(caller, text, failure.exit);
    if (report.cluster) terminal.err(text);
    if (caller && (said.length > 0 || messages.length > 0 || report.summary.adopted))
      writeToParentStderr(caller, `${await fittedToParent(caller, text)}\n`);
    terminal.raw(neverBlank(manifests));
    return Exit.done;
  } catch (error) {
    const failure = asFailure(error);
    return stop(caller, afterSaid(describeFailure(failure)), failure.exit);
  }
}

async function adoptRender(
  caller: Caller | undefined,
  { flags, options }: Call,
  context: RunContext,
): Promise<Result<AdoptionReport> & { manifests: Buffer | string | undefined }> {
  const terraform = caller ? undefined : findTerraform(process.ppid, context.env, await processInspector());
  const intent = decideIntent(caller, flags, context.env, kubeconfigDefaults, terraform);
  const wording = wordingFor({ context, options: intent.connection }, true);
  const unchecked = (manifests: Buffer) => {
    const release = { name: intent.release, namespace: intent.connection.namespace ?? '' };
    return {
      ...adoptionResult({ release, cluster: null, dryRun: true, steps: [], dropped: [] }, { wording }),
      manifests,
    };
  };
  if (intent.mode === 'offline') return unchecked(await context.interrupt.race(context.stdin.read()));

  const { concurrency, 'request-timeout': timeout } = flags;
  const read = once(() => (caller ? readRender(caller, intent.connection, context) : context.stdin.read()));
  const cluster = connect(
    { ...intent.connection, concurrency, 'request-timeout': timeout },
    {
      ...(caller ? usingHelm(caller.program, context) : context),
      stdin: { piped: true, interactive: false, read },
    },
  );
  if (intent.clusterAssumed) {
    const { server, context: name } = cluster.ref;
    context.warn(
      warning(
        'assumed',
        `the caller did not say which cluster it works on, so ${server} is assumed. ` +
          `Name it with ${name ? `--context=${name}` : '--context or --server'}.`,
        { server },
      ),
    );
  }
  const outcome = await postRender(targetRelease(cluster, intent.release), {
    ...options,
    dryRun: intent.mode === 'dry-run',
    helm: {
      args: caller ? deployArgumentsOf(caller) : new HelmArguments([], []),
      major: callerMajor(caller, context.env),
      canRunAgain: caller && canRunAgain(caller),
    },
    straightFromHelm: caller?.pid === process.ppid,
  }).catch((error: unknown) => unlessBeforeCrds(caller, error));
  if (!outcome) return unchecked(await read());
  const advice =
    outcome.dryRun && !caller?.args.isOn('take-ownership') && outcome.steps.some(({ state }) => state === 'adoptable')
      ? "A dry run stamps nothing, so Helm's own ownership check may fail. `kubectl adopt upgrade --dry-run` gets past it."
      : undefined;
  return {
    ...adoptionResult(
      { ...outcome, failure: outcome.failure ?? stopsDiff(caller, outcome) },
      {
        wording: {
          ...wording,
          again: caller && outcome.wayOut && repeatHelm(caller, context, secretTextsOf(outcome.steps)),
        },
        cliArgs: caller?.args.positionals[2] ? cliArgsOf(caller.args) : ['CHART'],
        advice,
      },
    ),
    manifests: outcome.manifests,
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

async function stop(caller: Caller | undefined, blocks: MaybeBlock[], exit: ExitCode): Promise<ExitCode> {
  const text = await fittedToParent(caller, blocks);
  if (process.stderr.isTTY) terminal.err(blocks);
  else terminal.raw(`${text}\n`, process.stderr);
  if (callerMajor(caller, process.env) !== 4) return exit;
  terminal.raw(helm4AbortDocument(text));
  return Exit.done;
}
