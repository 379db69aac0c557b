import { spawn } from 'node:child_process';

/**
 * SIGKILL gives a process no time to clean up. So a shell waits on a pipe from us, which closes however we end, and then
 * runs one fixed command. The argument is never part of the script. Returns the function that calls it off.
 */
function afterOurEnd(script: string, argument: string): () => void {
  if (process.platform === 'win32') return () => {};
  const watchdog = spawn('/bin/sh', ['-c', `read -r line; ${script}`, 'watchdog', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // A machine without a shell loses only this second line of defence.
  watchdog.on('error', () => {}).unref();
  return () => void watchdog.kill('SIGKILL');
}

export function killAfterOurEnd(pid: number): () => void {
  return afterOurEnd('kill -9 "$1"', String(pid));
}

/** The pause lets the programs that write to the folder end first. */
export function removeAfterOurEnd(folder: string): () => void {
  return afterOurEnd('sleep 1; rm -rf -- "$1"', folder);
}
