/** Blocks for a terminal. Nothing gets wider than that but a command, which must stay whole to be pasted. */

import wrapAnsi from 'wrap-ansi';
import type { MaybeBlock } from '../report/blocks.js';
import { asPlain, PLAIN } from '../report/plain.js';
import { type Tone, toneOf } from '../report/states.js';
import { oneLine, printable } from '../util/text.js';

/** A finding is one string in a report. A command in it stands in backticks, or ends it after a colon. */
const COMMAND_IN_TEXT = /((?<=: )(?:kubectl(?:-adopt)?|helm) (?!is ).*?(?= ; | \[[a-z-]+\]$|$)|`[^`]*`[.,;]?)/;
const COLORS: Record<Tone, number> = { bad: 31, good: 32, warn: 33 };
const GAP = 2;
const INSET = 4;
/** With less room than this, or with more than two lines, a table's last column reads better under its row. */
const LEAST_FOR_TEXT = 36;
const NO_BREAK = '\u00a0';

export function forTerminal(blocks: MaybeBlock[], width: number, hasColor = false): string {
  /** Colour comes last, since its codes take no room. `word` begins the first line. */
  const painted = (word: string, [first = '', ...rest]: string[]) => {
    const tone = hasColor && toneOf(word);
    return [tone ? first.replace(word, `\x1b[${COLORS[tone]}m$&\x1b[0m`) : first, ...rest];
  };
  return asPlain(blocks, {
    prose: (inset, text, mark = '') => painted(mark.trim(), fitLine(inset, printable(text), mark, width)),
    command(inset, command, purpose) {
      const [line = ''] = PLAIN.command(inset, command, purpose).map(printable);
      if (!purpose || line.length <= width) return [line];
      return [...fitLine(inset, printable(`${purpose}:`), '', width), ' '.repeat(inset + GAP) + printable(command)];
    },
    table(inset, rows, hasStates) {
      const cells = rows.map((row) => row.map((cell) => printable(oneLine(cell))));
      const plain = PLAIN.table(inset, cells);
      const fitted = plain.every(({ length }) => length <= width)
        ? plain.map((line) => [line])
        : fitTable(inset, cells, width);
      return fitted.flatMap((lines, index) => painted((hasStates && cells[index]?.[0]) || '', lines));
    },
  });
}

function fitLine(inset: number, text: string, mark: string, width: number): string[] {
  const start = ' '.repeat(inset) + (mark && `${mark} `);
  if (start.length + text.length <= width) return [start + text];
  // Without a mark, an indent shows that a line goes on, as where warnings follow each other.
  const hang = Math.min(mark ? start.length : inset + GAP, width >> 1);
  const [first = '', ...rest] = wrap(text, width - Math.max(hang, start.length));
  return [start + first, ...rest.map((part) => ' '.repeat(hang) + part)];
}

function wrap(text: string, width: number): string[] {
  if (text.length <= width) return [text];
  const asLines = (prose: string) =>
    prose.trim()
      ? wrapAnsi(prose.trim(), Math.max(width, 1), { hard: true }).replaceAll(NO_BREAK, ' ').split('\n')
      : [];
  const lines: string[] = [];
  let prose = '';
  for (const [index, part] of text.split(COMMAND_IN_TEXT).entries()) {
    if (index % 2 === 0) prose += part;
    else if (part.startsWith('`') && part.length < width) prose += part.replaceAll(' ', NO_BREAK);
    else {
      lines.push(...asLines(prose), part);
      prose = '';
    }
  }
  return [...lines, ...asLines(prose)];
}

/** For each row, its lines. */
function fitTable(indent: number, cells: string[][], width: number): string[][] {
  const [head = []] = cells;
  const widest = (measure: (cell: string) => number) =>
    head.map((_, index) => cells.reduce((most, row) => Math.max(most, measure(row[index] ?? '')), 0));
  const natural = widest((cell) => cell.length);
  const words = widest((cell) => Math.max(...cell.split(' ').map(({ length }) => length)));
  const last = head.length - 1;
  const text = natural[last] ?? 0;
  const least = words.with(last, Math.min(text, Math.max(LEAST_FOR_TEXT, Math.ceil(text / 2))));
  const roomFor = (amount: number) => width - indent - GAP * (amount - 1);
  const isBeside = sum(least) <= roomFor(head.length);
  const shown = isBeside ? head.length : last;
  const widths = narrowed(natural.slice(0, shown), least, roomFor(shown));

  return cells.map((row) => {
    const parts = widths.map((room, index) => wrap(row[index] ?? '', room));
    const lines = Array.from({ length: Math.max(...parts.map(({ length }) => length)) }, (_, line) =>
      parts.map((part, index) => (part[line] ?? '').padEnd(widths[index] ?? 0)).join(' '.repeat(GAP)),
    );
    const under = isBeside || !row[last] ? [] : wrap(row[last], width - indent - INSET);
    return [...lines, ...under.map((line) => ' '.repeat(INSET) + line)].map((line) =>
      (' '.repeat(indent) + line).trimEnd(),
    );
  });
}

/** Takes from the widest column, and breaks words only when nothing else helps. */
function narrowed(natural: number[], least: number[], room: number): number[] {
  const widths = [...natural];
  for (let excess = sum(widths) - Math.max(room, widths.length); excess > 0; excess--) {
    const spare = widths.map((width, index) => (width > (least[index] ?? 0) ? width : 0));
    const among = spare.some(Boolean) ? spare : widths;
    const index = among.indexOf(Math.max(...among));
    widths[index] = (widths[index] ?? 0) - 1;
  }
  return widths;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
