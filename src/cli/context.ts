import { fstatSync } from 'node:fs';
import { explain, type Failure } from '../model/errors.js';
import type { RunContext } from '../system/context.js';
import { readBounded } from '../system/files.js';
import { Interrupt } from '../system/interrupt.js';
import { invokedAs, selfCommand } from './self.js';
import { terminal } from './terminal.js';
import { tuneV8 } from './v8-tuning.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** The warnings that this process has shown before its report. */
export const ANNOUNCED = new Set<string>();

/** True for a pipe or a redirected file; false for a terminal and for /dev/null. */
export function stdinIsPiped(): boolean {
  try {
    const stat = fstatSync(0);
    return stat.isFIFO() || stat.isSocket() || stat.isFile();
  } catch {
    return false;
  }
}

/** The context of a run from the command line. `say` gets its warnings, and its debug lines. */
export function processContext(say = (line: string) => terminal.err(line)): RunContext {
  const interrupt = new Interrupt();
  for (const signal of SIGNALS) process.on(signal, () => interrupt.receive(signal));
  const cleanUps: (() => void)[] = [];
  process.once('exit', () => {
    for (const cleanUp of cleanUps) cleanUp();
  });
  const said = new Set<string>();
  return {
    env: process.env,
    program: invokedAs(),
    self: selfCommand,
    stdin: {
      piped: stdinIsPiped(),
      get interactive() {
        return Boolean(process.stdin.isTTY);
      },
      read: () => readBounded(process.stdin, 'stdin'),
    },
    childOutput: 'inherit',
    writeStderr: (bytes) => terminal.raw(bytes, process.stderr),
    writeStdout: process.stdout.isTTY ? undefined : (bytes) => terminal.raw(bytes),
    interrupt,
    progress: (text) => terminal.progress(text),
    inform: say,
    announce: (warnings) => {
      for (const text of warnings.filter((line) => !ANNOUNCED.has(line))) say(`Warning: ${text}`);
      for (const text of warnings) ANNOUNCED.add(text);
    },
    warn: (text) => {
      if (!said.has(text)) say(`Warning: ${text}`);
      said.add(text);
    },
    debug: terminal.debugging ? (text) => say(`debug: ${text}`) : undefined,
    prepareFor: tuneV8,
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };
}

/** The failure in words, under --debug with where it came from. */
export function describeFailure(failure: Failure): string {
  if (!terminal.debugging) return explain(failure);
  let origin: Error = failure;
  while (origin.cause instanceof Error) origin = origin.cause;
  const frames = origin.stack?.split('\n').filter((line) => /^ {4}at /.test(line)) ?? [];
  return `debug: ${origin.name} thrown\n${frames.join('\n')}\n${explain(failure)}`;
}
