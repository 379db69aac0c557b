import type { Ora } from 'ora';
import { type MaybeBlock, message } from '../report/blocks.js';
import { asPlain } from '../report/plain.js';
import { codeOf } from '../util/errors.js';
import { printable } from '../util/text.js';

/** Blocks, or one message. */
export type Text = MaybeBlock[] | string;

export const blocksOf = (text: Text) => (typeof text === 'string' ? [message(text)] : text);

function hasColor(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

const LOG_EVERY_S = 3;

/** Everything that we print goes through here. */
class Terminal {
  /** --debug was given. */
  debugging = false;
  /** --quiet was given. */
  isQuiet = false;
  /** Output was lost to something other than a reader that went away. */
  broken = false;
  private spinner: Promise<Ora> | undefined;
  private spinning: Ora | undefined;
  private readonly writes: Promise<void>[] = [];
  private activity: string | undefined;
  private nextLogLine = LOG_EVERY_S;
  private fit: typeof import('./fit.js').forTerminal | undefined;

  constructor() {
    // Each write's callback gets the error too.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  /** Loads the layout, which a run without a terminal need not pay for. */
  async prepare(): Promise<void> {
    if (process.stdout.isTTY || process.stderr.isTTY) ({ forTerminal: this.fit } = await import('./fit.js'));
  }

  /** ora takes any `CI` for a log, even on a terminal. */
  get redraws(): boolean {
    const { isTTY, columns } = process.stderr;
    return Boolean(isTTY && columns) && process.env.TERM !== 'dumb' && !('CI' in process.env);
  }

  /** Shows what is going on; undefined clears it. A log gets a line every few seconds, and only for what `takesLong`. */
  progress(text: string | undefined, takesLong = false): void {
    if (text && takesLong && !process.stderr.isTTY && process.uptime() >= this.nextLogLine) {
      this.nextLogLine = process.uptime() + LOG_EVERY_S;
      this.err(text);
    }
    this.activity = text;
    if (text === undefined) this.spinning?.stop();
    if (text === undefined || !this.redraws) return;
    const color = hasColor(process.stderr) ? 'cyan' : false;
    this.spinner ??= import('ora').then(({ default: ora }) => ora({ color, discardStdin: false, hideCursor: false }));
    void this.spinner.then((spinner) => {
      this.spinning = spinner;
      if (this.activity === undefined || !spinner.isEnabled) return;
      spinner.text = this.activity;
      if (!spinner.isSpinning) spinner.start();
    });
  }

  /** Text for a person. */
  out(text: Text, end = '\n'): void {
    this.raw(this.layOut(process.stdout, text, hasColor(process.stdout)) + end);
  }

  /** Text for a file or a program, whose lines stay as they are. */
  document(text: string): void {
    this.raw(`${printable(text)}\n`);
  }

  err(text: Text, end = '\n'): void {
    this.raw(this.layOut(process.stderr, text, false) + end, process.stderr);
  }

  /** For manifests and Helm's own output, which must pass unchanged. */
  raw(data: Buffer | string, stream: NodeJS.WriteStream = process.stdout): void {
    this.progress(undefined);
    this.writes.push(
      new Promise((resolve) => {
        stream.write(data, (error) => {
          this.broken ||= Boolean(error) && stream === process.stdout && codeOf(error) !== 'EPIPE';
          resolve();
        });
      }),
    );
  }

  /** Waits for every write to be taken. Exiting sooner cuts a render short, and Helm deletes what is missing from it. */
  async flush(): Promise<void> {
    this.progress(undefined);
    await Promise.all(this.writes);
  }

  private layOut({ isTTY, columns }: NodeJS.WriteStream, text: Text, colors: boolean): string {
    const blocks = blocksOf(text);
    return isTTY && this.fit ? this.fit(blocks, columns || Infinity, colors) : printable(asPlain(blocks));
  }
}

export const terminal = new Terminal();
