import { realpathSync } from 'node:fs';
import { parseHelmArguments } from '../helm/arguments.js';
import { type Caller, findCaller, processInspector } from '../helm/caller.js';
import { once } from '../system/async.js';

/** The command that runs this program again. A compiled executable holds its own script. */
export function selfCommand(): [string, ...string[]] {
  const script = process.argv[1] ?? '';
  return script.startsWith('/$bunfs/') ? [process.execPath] : [process.execPath, realpathSync(script)];
}

export function isHelmPlugin(): boolean {
  return process.env.HELM_PLUGIN_NAME === 'adopt';
}

/** What the user typed to get here. */
export function invokedAs(): string {
  return isHelmPlugin() ? 'helm adopt' : 'kubectl adopt';
}

/** The Helm whose post-renderer we are. */
export const callingHelm = once(async (): Promise<Caller | undefined> => {
  const caller = findCaller(process.ppid, process.env, await processInspector());
  if (!caller?.args.unknown.length) return caller;
  const { newerFlags } = await import('../helm/newer-flags.js');
  return {
    ...caller,
    args: parseHelmArguments(caller.argv.slice(1), await newerFlags(caller.program, caller.args, process.env)),
  };
});
