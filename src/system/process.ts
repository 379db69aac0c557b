import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';

export interface Finished {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
  /** All that it wrote to a captured stderr, also what was passed on. */
  said: string;
}

export interface RunOptions extends Pick<SpawnOptions, 'env' | 'stdio' | 'signal' | 'timeout' | 'killSignal'> {
  input?: Buffer | undefined;
  /** Gives the part of each chunk that is to be captured. */
  filterStderr?: ((chunk: Buffer) => Buffer) | undefined;
  onSpawn?: (child: ChildProcess) => void;
}

/** Runs a program, never through a shell. It rejects only when the program cannot start or is aborted. */
export function runProgram(command: string, args: string[], options: RunOptions = {}): Promise<Finished> {
  const { input, onSpawn, filterStderr, ...spawnOptions } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { stdio: [input ? 'pipe' : 'ignore', 'pipe', 'pipe'], ...spawnOptions });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    const said: Buffer[] = [];
    child.stderr?.on('data', (chunk: Buffer) => {
      said.push(chunk);
      stderr.push(filterStderr?.(chunk) ?? chunk);
    });
    // A program that exits without reading its input says why in its exit code.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', reject);
    child.on('close', (code) =>
      resolve({
        code,
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr).toString(),
        said: Buffer.concat(said).toString(),
      }),
    );
    onSpawn?.(child);
  });
}
