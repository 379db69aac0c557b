import { realpathSync } from 'node:fs';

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
