import type { Ora } from 'ora';
import { codeOf } from '../util/errors.js';
import { unicodeEscape } from '../util/text.js';

/** Controls other than newline and tab, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Names, labels and server messages are other people's text. The escapes are also valid inside a JSON string. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

const COLORS = { red: 31, green: 32, yellow: 33 } as const;
export type Color = keyof typeof COLORS;

function hasColor(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** Everything that we print goes through here. */
class Terminal {
  /** --debug was given. */
  debugging = false;
  /** Output was lost to something other than a reader that went away. */
  broken = false;
  private spinner: Promise<Ora> | undefined;
  private spinning: Ora | undefined;
  private readonly writes: Promise<void>[] = [];
  private activity: string | undefined;
  private fit: typeof import('./fit.js').fitToWidth | undefined;

  constructor() {
    // Each write's callback gets the error too.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  /** Loads the layout, which a run without a terminal need not pay for. */
  async prepare(): Promise<void> {
    if (process.stdout.columns || process.stderr.columns) ({ fitToWidth: this.fit } = await import('./fit.js'));
  }

  /** Shows what is going on, on a terminal only; undefined clears it. */
  progress(text: string | undefined): void {
    this.activity = text;
    if (text === undefined) this.spinning?.stop();
    if (text === undefined || !process.stderr.isTTY || !process.stderr.columns || process.env.TERM === 'dumb') return;
    const color = hasColor(process.stderr) ? 'cyan' : false;
    this.spinner ??= import('ora').then(({ default: ora }) => ora({ color, discardStdin: false, hideCursor: false }));
    void this.spinner.then((spinner) => {
      this.spinning = spinner;
      if (this.activity === undefined || !spinner.isEnabled) return;
      spinner.text = this.activity;
      if (!spinner.isSpinning) spinner.start();
    });
  }

  /** Text for a person. `colors` paints the first word of a line, when that word is one of its keys. */
  out(text: string, colors: Record<string, Color> = {}): void {
    const paint = (word: string) =>
      Object.hasOwn(colors, word) ? `\x1b[${COLORS[colors[word] as Color]}m${word}\x1b[0m` : word;
    const lines = this.linesFor(process.stdout, text);
    const painted = hasColor(process.stdout) ? lines.map((line) => line.replace(/(?<=^ *)\S+/, paint)) : lines;
    this.raw(`${painted.join('\n')}\n`);
  }

  /** Text for a file or a program, whose lines stay as they are. */
  document(text: string): void {
    this.raw(`${printable(text)}\n`);
  }

  err(text: string): void {
    this.write(process.stderr, `${this.linesFor(process.stderr, text).join('\n')}\n`);
  }

  /** For manifests and Helm's own output, which must pass unchanged. */
  raw(data: Buffer | string, stream: NodeJS.WriteStream = process.stdout): void {
    this.write(stream, data);
  }

  /** Asks on stderr. Anything but a yes is a no, and so is the end of the input. */
  async ask(question: string): Promise<boolean> {
    const { createInterface } = await import('node:readline');
    this.write(process.stderr, this.linesFor(process.stderr, question).join('\n'));
    for await (const line of createInterface({ input: process.stdin, terminal: false }))
      return /^y(?:es)?$/i.test(line.trim());
    return false;
  }

  /** Waits for every write to be taken. Exiting sooner cuts a render short, and Helm deletes what is missing from it. */
  async flush(): Promise<void> {
    this.progress(undefined);
    await Promise.all(this.writes);
  }

  /** Each line of the text, with the breaks that this stream's width calls for. */
  private linesFor({ columns }: NodeJS.WriteStream, text: string): string[] {
    const safe = printable(text);
    return columns && this.fit ? this.fit(safe, columns).map((lines) => lines.join('\n')) : safe.split('\n');
  }

  private write(stream: NodeJS.WriteStream, data: Buffer | string): void {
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
}

export const terminal = new Terminal();

/** The first word of a line of a report gets this colour. */
export const WORD_COLORS: Record<string, Color> = {
  adopted: 'green',
  renamed: 'green',
  repaired: 'green',
  repairable: 'yellow',
  disowned: 'green',
  locked: 'green',
  unlocked: 'green',
  helm: 'green',
  renamable: 'yellow',
  disownable: 'yellow',
  lockable: 'yellow',
  unreadable: 'yellow',
  unmarked: 'yellow',
  unmanaged: 'yellow',
  contested: 'red',
  missing: 'red',
  orphaned: 'red',
  stuck: 'red',
  restored: 'green',
  unguarded: 'green',
  ok: 'green',
  passed: 'green',
  kept: 'green',
  lost: 'red',
  refused: 'red',
  create: 'green',
  '+': 'green',
  adoptable: 'yellow',
  restorable: 'yellow',
  guarded: 'yellow',
  update: 'yellow',
  '~': 'yellow',
  conflict: 'red',
  blocked: 'red',
  failed: 'red',
  delete: 'red',
  '-': 'red',
  '!': 'red',
};
