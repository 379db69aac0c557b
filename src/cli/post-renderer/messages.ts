import { closeSync, constants, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import type { Caller } from '../../helm/caller.js';
import type { MaybeBlock } from '../../report/blocks.js';
import { asPlain } from '../../report/plain.js';
import { printable } from '../../util/text.js';

const stderrOf = ({ pid }: Caller) => (process.platform === 'linux' ? `/proc/${pid}/fd/2` : '/dev/tty');
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_NONBLOCK | constants.O_NOCTTY;

/** Neither Helm shows the stderr of a post-renderer that succeeds, so write to Helm's own where that is possible. */
export function writeToParentStderr(caller: Caller, text: string): void {
  try {
    // Unless Helm appends too, its next write would land on top of ours.
    if (statSync(stderrOf(caller)).isFile() && !appends(caller.pid)) return;
    const descriptor = openSync(stderrOf(caller), APPEND);
    writeSync(descriptor, text);
    closeSync(descriptor);
  } catch {
    // A socket, or no terminal: --report still has it all.
  }
}

/** Our own streams are Helm's pipes, so the width comes from the terminal that Helm writes to, if it has one. */
export async function fittedToParent(caller: Caller | undefined, blocks: MaybeBlock[]): Promise<string> {
  const width = caller && (await columnsOf(stderrOf(caller)).catch(() => undefined));
  return width ? (await import('../fit.js')).forTerminal(blocks, width) : printable(asPlain(blocks));
}

async function columnsOf(path: string): Promise<number | undefined> {
  if (!statSync(path).isCharacterDevice()) return undefined;
  const stream = new (await import('node:tty')).WriteStream(openSync(path, APPEND));
  stream.destroy();
  return stream.columns;
}

function appends(pid: number): boolean {
  const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/2`, 'utf8'))?.[1] ?? '0';
  return (Number.parseInt(flags, 8) & constants.O_APPEND) !== 0;
}
