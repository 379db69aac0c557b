/** Lays text out for a terminal. Nothing gets wider than that but a command, which must stay whole to be pasted. */

import wrapAnsi from 'wrap-ansi';

const PROGRAM = '(?:kubectl(?:-adopt)?|helm(?:file)?|terraform|tofu|micromamba) (?!is )';
const COMMAND_LINE = new RegExp(
  String.raw`^ +(?:${PROGRAM}|export \w+=|kill -|cd |--[a-z-]+(?:[= ](?:'[^']*'|\S+))?(?: --|$))`,
);
/** A command that ends a sentence, or one in backticks. */
const COMMAND_IN_TEXT = new RegExp(
  String.raw`((?<=: )${PROGRAM}.*?(?= ; | \[[a-z-]+\]$|$)|\x60${PROGRAM}[^\x60]*\x60[.,;]?)`,
);
/** A line that starts with one of these goes on under the text that follows it. */
const MARK = /^ *(?:[-+~=!*?] |\d+\. )?/;
const GAP = 2;
const INSET = 4;
/** With less room than this, or with more than two lines, a table's last column reads better under its row. */
const LEAST_FOR_TEXT = 36;
const NO_BREAK = '\u00a0';

interface Row {
  line: string;
  indent: number;
  /** Where the cells after the first begin. */
  starts: number[];
}

/** For each line of the text, the lines that stand for it. */
export function fitToWidth(text: string, width: number): string[][] {
  return blocksOf(text.split('\n').map(rowOf)).flatMap((rows) => {
    if (rows.every(({ line }) => line.length <= width)) return rows.map(({ line }) => [line]);
    return rows[0].starts.length > 0 ? fitTable(rows, width) : [fitLine(rows[0].line, width)];
  });
}

function rowOf(line: string): Row {
  // The spaces inside a quoted value part no cells.
  const bare = COMMAND_LINE.test(line)
    ? ''
    : line.replace(/"(?:[^"\\]|\\.)*"|(?<= )'[^']*'/g, (quoted) => '"'.repeat(quoted.length));
  const starts = [...bare.matchAll(/(?<=\S) {2,}(?=\S)/g)].map((gap) => gap.index + gap[0].length);
  return { line, indent: line.search(/\S|$/), starts };
}

/** A table is a run of lines whose cells begin in the same places. Any other line is a block by itself. */
function blocksOf(rows: Row[]): [Row, ...Row[]][] {
  const blocks: [Row, ...Row[]][] = [];
  for (const row of rows) {
    const block = blocks.at(-1);
    const [head] = block ?? [];
    const goesOn = head?.indent === row.indent && row.starts.length > 0 && head.starts.includes(row.starts[0] ?? 0);
    if (goesOn) block?.push(row);
    else blocks.push([row]);
  }
  return blocks;
}

function fitLine(line: string, width: number): string[] {
  if (COMMAND_LINE.test(line)) return [line];
  const [mark = ''] = MARK.exec(line) ?? [];
  // Without a mark, an indent shows that a line goes on, as where warnings follow each other.
  const hang = Math.min(mark.trim() ? mark.length : mark.length + GAP, width >> 1);
  const [first = '', ...rest] = wrap(line.slice(mark.length), width - Math.max(hang, mark.length));
  return [mark + first, ...rest.map((part) => ' '.repeat(hang) + part)];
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

function fitTable(rows: [Row, ...Row[]], width: number): string[][] {
  const [{ indent, starts }] = rows;
  const edges = [indent, ...starts];
  const cells = rows.map(({ line }) => edges.map((edge, index) => line.slice(edge, edges[index + 1]).trimEnd()));
  const widest = (measure: (cell: string) => number) =>
    edges.map((_, index) => cells.reduce((most, row) => Math.max(most, measure(row[index] ?? '')), 0));
  const natural = widest((cell) => cell.length);
  const words = widest((cell) => Math.max(...cell.split(' ').map(({ length }) => length)));
  const last = edges.length - 1;
  const text = natural[last] ?? 0;
  const least = words.with(last, Math.min(text, Math.max(LEAST_FOR_TEXT, Math.ceil(text / 2))));
  const roomFor = (amount: number) => width - indent - GAP * (amount - 1);
  const isBeside = sum(least) <= roomFor(edges.length);
  const shown = isBeside ? edges.length : last;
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
