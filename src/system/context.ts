import type { Secrecy } from '../objects/secrets/secrecy.js';
import type { Finding } from '../util/findings.js';
import type { Interrupt } from './interrupt.js';

export interface Workload {
  objects?: number;
  writes?: number;
}

/** Where one hook or workload stands. */
export interface RolloutLine {
  name: string;
  text: string;
  isDone: boolean;
}

/** All that a run knows of the process around it. The command line makes one, and so does each call of the library. */
export interface RunContext {
  env: NodeJS.ProcessEnv;
  /** What the user typed to get here: `kubectl adopt` or `helm adopt`. */
  program: string;
  /** What the user typed after that. Undefined in a call of the library. */
  typed?: string[];
  /** The command that runs this program again. */
  self(): [string, ...string[]];
  stdin: {
    /** A pipe or a redirected file. */
    piped: boolean;
    /** A terminal, at which a credential plugin may prompt. */
    readonly interactive: boolean;
    read(): Promise<Buffer>;
  };
  /** Whether Helm and credential plugins write to our own streams. */
  childOutput: 'inherit' | 'pipe';
  /** For a child's stderr that we read on its way. */
  writeStderr?: (bytes: Buffer) => void;
  /** For a child's stdout that we held back. */
  writeStdout?: (text: string) => void;
  /** Learns from all that the run reads and renders. */
  secrecy: Secrecy;
  interrupt: Interrupt;
  /** What is going on; undefined when nothing is. What `takesLong` shows in a log too. */
  progress(text: string | undefined, takesLong?: boolean): void;
  /** While Helm runs: the lines that have changed, and all that are still under way. */
  rollouts?(changed: RolloutLine[], open: RolloutLine[]): void;
  /** Adds to `findings`, and tells the user at once. */
  warn(finding: Finding): void;
  /** About the run as a whole. Every report has them, however the run ends. */
  findings: Finding[];
  /** Tells the user at once what a run that is killed must have said already, such as where a backup is. */
  inform?: (text: string) => void;
  /** Shows warnings about objects before the report does, which then does not repeat them. */
  announce?: ((warnings: string[]) => void) | undefined;
  /** Set under --debug. Never give it a body, a header or a value. */
  debug?: ((text: string) => void) | undefined;
  /** Told how much work lies ahead, where the process is ours to tune. */
  prepareFor?: (workload: Workload) => Promise<void>;
  /** Runs `cleanUp` when the run ends, however it ends. */
  defer(cleanUp: () => void): void;
  /** Scratch folders go even after SIGKILL. That costs a process for each, so only a long run asks for it. */
  cleansUpAfterKill?: boolean;
}

/** `show` gets each finding once. */
export function findingLog(
  show: (finding: Finding) => void,
  findings: Finding[] = [],
): Pick<RunContext, 'warn' | 'findings'> {
  return {
    findings,
    warn(finding) {
      if (findings.some(({ message }) => message === finding.message)) return;
      findings.push(finding);
      show(finding);
    },
  };
}
