import { spawn } from 'node:child_process';

/**
 * Runs a program to its end: `{code, signal, stdout, stderr, output}`. Without `input`, stdin is /dev/null.
 * The promise also carries the `child`, for tests that signal it.
 */
export function exec(command, args, { input, ...options } = {}) {
  const child = spawn(command, args, { stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'], ...options });
  const result = { stdout: '', stderr: '', output: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      result[name] += text;
      result.output += text;
    });
  }
  child.stdin?.on('error', () => {}).end(input);
  const finished = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ ...result, code, signal }));
  });
  return Object.assign(finished, { child });
}

/** Waits for a run, and fails with its output unless it ends with this exit code. */
export async function exits(code, running) {
  const result = await running;
  if (result.code !== code)
    throw new Error(`expected exit ${code}, got ${result.code ?? result.signal}:\n${result.output}`);
  return result;
}

export const ok = (running) => exits(0, running);

export async function until(what, condition, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; ) {
    const value = await condition();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`gave up waiting for ${what}`);
}
