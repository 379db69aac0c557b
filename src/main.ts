import { describeFailure, stdinIsPiped } from './cli/context.js';
import { relay } from './cli/relay-client.js';
import { asksForDebug, route } from './cli/route.js';
import { callingHelm, isHelmPlugin } from './cli/self.js';
import { terminal } from './cli/terminal.js';
import { isTrue } from './helm/pflag.js';
import { RELAY_COMMAND } from './helm/plugins.js';
import { asFailure, Exit, type ExitCode } from './model/errors.js';
import { VERSION } from './model/version.js';

const commands = async () => (await import('./commands/index.js')).COMMANDS;

async function dispatch(argv: string[]): Promise<ExitCode> {
  if (argv[0] === RELAY_COMMAND) return relay(argv[1] ?? '', (manifests) => terminal.raw(manifests));
  if (argv[0] === '__complete')
    return (await import('./cli/completion.js')).printCompletions(argv.slice(1), await commands());

  // Helm takes --debug out of a plugin's arguments, and sets this variable instead.
  terminal.debugging = asksForDebug(argv) || (isHelmPlugin() && isTrue(process.env.HELM_DEBUG));
  const caller = await callingHelm();
  const found = route(argv, { calledByHelm: caller !== undefined, piped: stdinIsPiped() });
  if (found.to === 'version') {
    terminal.out(`kubectl-adopt ${VERSION}`);
    return Exit.done;
  }
  // This runs on every deploy. With no flags to parse it has no use for oclif, whose loading would double its time.
  if (found.to === 'command' && found.command === 'post-render' && found.argv.length === 0) {
    return (await import('./cli/post-renderer/run.js')).runPostRenderer(caller, async () => ({}));
  }
  return (await import('./cli/oclif.js')).runWithOclif(found, await commands());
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
