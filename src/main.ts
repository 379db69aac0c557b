import { describeFailure, stdinIsPiped } from './cli/context.js';
import { relay } from './cli/relay-client.js';
import { callingHelm, isHelmPlugin } from './cli/self.js';
import { terminal } from './cli/terminal.js';
import { askHelm } from './helm/ask.js';
import { isTrue } from './helm/pflag.js';
import { RELAY_COMMAND } from './helm/plugins.js';
import { asFailure, Exit, type ExitCode } from './util/errors.js';
import { VERSION } from './util/version.js';

const commands = async () => (await import('./commands/index.js')).COMMANDS;

async function dispatch(argv: string[]): Promise<ExitCode> {
  if (argv[0] === 'install' || argv[0] === 'upgrade')
    void Promise.allSettled([askHelm(process.env, 'version'), askHelm(process.env, 'plugins')]);
  await terminal.prepare();
  if (argv[0] === RELAY_COMMAND) return relay(argv[1] ?? '', (manifests) => terminal.raw(manifests));
  if (argv[0] === '__complete')
    return (await import('./cli/completion.js')).printCompletions(argv.slice(1), await commands());

  if (argv.length === 1 && ['--version', '-v', 'version'].includes(argv[0] ?? '')) {
    terminal.out(`kubectl-adopt ${VERSION}`);
    return Exit.done;
  }
  // Helm takes --debug out of a plugin's arguments, and sets this variable instead.
  terminal.debugging = isHelmPlugin() && isTrue(process.env.HELM_DEBUG);
  const caller = await callingHelm();
  // This runs on every deploy. With no flags to parse it has no use for oclif, whose loading would double its time.
  if (argv.every((word) => word === 'post-render') && (argv.length > 0 || caller || stdinIsPiped()))
    return (await import('./cli/post-renderer/run.js')).runPostRenderer(caller, async () => ({
      flags: {},
      options: {},
    }));
  return (await import('./cli/oclif.js')).runWithOclif(argv, await commands(), caller !== undefined);
}

async function main(): Promise<void> {
  // Should the process ever end before the work does, that is no success.
  process.exitCode = Exit.failure;
  const exit = await dispatch(process.argv.slice(2)).catch((error: unknown) => {
    const failure = asFailure(error);
    terminal.err(describeFailure(failure));
    return failure.exit;
  });
  await terminal.flush();
  if (terminal.broken) terminal.err('Error: cannot write to stdout');
  // Kept-alive connections, or a reply that hangs, must not hold the process.
  process.exit(terminal.broken ? Exit.failure : exit);
}

void main();
