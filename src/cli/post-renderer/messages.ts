import { closeSync, constants, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import type { Caller } from '../../helm/caller.js';

/** Neither Helm shows the stderr of a post-renderer that succeeds, so write to Helm's own where that is possible. */
export function writeToParentStderr({ pid }: Caller, text: string): void {
  try {
    const path = process.platform === 'linux' ? `/proc/${pid}/fd/2` : '/dev/tty';
    // Unless Helm appends too, its next write would land on top of ours.
    if (statSync(path).isFile() && !appends(pid)) return;
    const descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND | constants.O_NONBLOCK);
    writeSync(descriptor, text);
    closeSync(descriptor);
  } catch {
    // A socket, or no terminal: --report still has it all.
  }
}

function appends(pid: number): boolean {
  const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/2`, 'utf8'))?.[1] ?? '0';
  return (Number.parseInt(flags, 8) & constants.O_APPEND) !== 0;
}
