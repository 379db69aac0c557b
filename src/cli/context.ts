import { fstatSync } from 'node:fs';
import { Secrecy } from '../objects/secrets/secrecy.js';
import { type MaybeBlock, message } from '../report/blocks.js';
import { hideInReport } from '../report/hide.js';
import type { RolloutLine } from '../system/context.js';
import { findingLog, type RunContext } from '../system/context.js';
import { readBounded } from '../system/files.js';
import { Interrupt } from '../system/interrupt.js';
import type { Failure } from '../util/errors.js';
import type { Finding } from '../util/findings.js';
import { oneLine, printable, some } from '../util/text.js';
import { invokedAs, selfCommand } from './self.js';
import { terminal } from './terminal.js';
import { tuneV8 } from './v8-tuning.js';

/** More lines than the screen has could not be redrawn. */
const MOST_OPEN = 8;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** The warnings that this process has shown before its report. */
export const ANNOUNCED = new Set<string>();

/** A process is one run, and its last error is printed where no context is at hand. */
export const SECRECY = new Secrecy();

/** The run's own findings, for a report that is written where no context is at hand. */
export const FINDINGS: Finding[] = [];

/** True for a pipe or a redirected file; false for a terminal and for /dev/null. */
export function stdinIsPiped(): boolean {
  try {
    const stat = fstatSync(0);
    return stat.isFIFO() || stat.isSocket() || stat.isFile();
  } catch {
    return false;
  }
}

/** The context of a run from the command line. `print` gets its warnings, and its debug lines. */
export function processContext(print = (line: string) => terminal.err(line)): RunContext {
  const say = (line: string) => print(SECRECY.hideInMessage(line));
  const interrupt = new Interrupt();
  for (const signal of SIGNALS) process.on(signal, () => interrupt.receive(signal));
  const cleanUps: (() => void)[] = [];
  process.once('exit', () => {
    for (const cleanUp of cleanUps) cleanUp();
  });
  const announce = (warnings: string[]) => {
    const hidden = warnings.map((text) => SECRECY.hideInMessage(text));
    for (const text of hidden.filter((line) => !ANNOUNCED.has(line))) print(`Warning: ${text}`);
    for (const text of hidden) ANNOUNCED.add(text);
  };
  return {
    env: process.env,
    program: invokedAs(),
    typed: process.argv.slice(2),
    self: selfCommand,
    stdin: {
      piped: stdinIsPiped(),
      get interactive() {
        return Boolean(process.stdin.isTTY);
      },
      read: () => readBounded(process.stdin, 'stdin'),
    },
    childOutput: 'inherit',
    writeStderr: (bytes) => {
      const [text, hidden] = [bytes.toString(), SECRECY.hideInMessage(bytes.toString())];
      // A chunk may end inside a character.
      terminal.raw(hidden === text ? bytes : hidden, process.stderr);
    },
    writeStdout: (text) => terminal.raw(text),
    secrecy: SECRECY,
    interrupt,
    progress: (text, takesLong) => terminal.progress(text, takesLong),
    rollouts(changed, open) {
      const lineOf = ({ name, text }: RolloutLine) => SECRECY.hideInMessage(oneLine(`${name}: ${text}`));
      // A terminal keeps only the ends, and redraws the rest.
      const kept = changed.filter(({ isDone }) => isDone || !terminal.redraws);
      if (!terminal.isQuiet) for (const line of kept) print(lineOf(line));
      const lines = open.map(lineOf).map(printable);
      terminal.progress(lines.length > 0 ? some(lines, MOST_OPEN, '\n  ') : undefined);
    },
    inform: say,
    announce,
    ...findingLog((found) => announce([found.message]), FINDINGS),
    debug: terminal.debugging ? (text) => say(`debug: ${text}`) : undefined,
    prepareFor: tuneV8,
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };
}

/** The failure in words, under --debug with where it came from. */
export function describeFailure(failure: Failure): MaybeBlock[] {
  const [cause, ...details] = failure.blocks ?? [failure.message];
  const said = `${terminal.debugging ? originOf(failure) : ''}${failure.label}: ${cause}`;
  return hideInReport([message(said), ...details, message(failure.remedy)], SECRECY);
}

function originOf(failure: Failure): string {
  let origin: Error = failure;
  while (origin.cause instanceof Error) origin = origin.cause;
  const frames = origin.stack?.split('\n').filter((line) => /^ {4}at /.test(line)) ?? [];
  return `debug: ${origin.name} thrown\n${frames.join('\n')}\n`;
}
