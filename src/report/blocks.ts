/** A view says what to show, as blocks. Each format has one renderer: plain.ts, markdown.ts, html.ts and cli/fit.ts. */

import type { FieldChange } from './changes.js';
import type { Tone } from './states.js';

/** A string is one line of prose. Every text in a block may be someone else's, so each renderer escapes it. */
export type Block =
  string | Verdict | Details | Message | Command | Table | List | Steps | Item | Section | ChangeTable;

/** A block, or what a condition gives in its place. */
export type MaybeBlock = Block | false | undefined;

/** The answer, with which a page starts. */
export interface Verdict {
  type: 'verdict';
  tone: Tone;
  text: string;
  subject: string;
}

/** Values under their names. */
export interface Details {
  type: 'details';
  details: [name: string, value: string][];
}

/** An error, a remedy or advice, which the report holds as a string. An indented line is shown verbatim. */
export interface Message {
  type: 'message';
  text: string;
}

/** For the user to paste, so it is never broken. A single one follows its purpose on the same line. */
export interface Command {
  type: 'command';
  purpose: string;
  command: string | string[];
}

export interface Table {
  type: 'table';
  /** Without one, text shows the table indented, as a part of what precedes it. */
  head: string[] | undefined;
  rows: string[][];
  /** The first column holds states, which have colours. */
  hasStates?: boolean;
  /** It has a row for each object, and so may be long: Markdown cuts it short, and HTML's filter looks through it. */
  ofObjects?: boolean;
}

/** Blocks with no empty line between them. */
export interface List {
  type: 'list';
  blocks: Block[];
}

/** A numbered list. */
export interface Steps {
  type: 'steps';
  items: Item[];
}

/** A line with more under it. */
export interface Item {
  type: 'item';
  /** A state or a sign before the text, or ''. It may have a colour. Spaces at its end line it up with others. */
  mark: string;
  text: string;
  under: Block[];
  /** How far text indents what is under it. By default that begins below the text. */
  inset: number | undefined;
}

export interface Section {
  type: 'section';
  title: string;
  blocks: Block[];
  /** A page lets the reader open and close it. It starts like this. */
  fold?: 'open' | 'closed';
  /** How many objects it has in each state. */
  counts?: [state: string, amount: number][];
  /** HTML has a filter for its rows. One section of a page may have that. */
  hasFilter?: boolean;
}

/** A table of objects, each of which opens to its field changes. */
export interface ChangeTable {
  type: 'changes';
  head: [state: string, name: string, ...more: string[]];
  rows: ChangeRow[];
}

export interface ChangeRow {
  cells: ChangeTable['head'];
  /** What happens to the object, such as "update" and "restart". */
  actions: string[];
  changes: FieldChange[];
  liveOnly: FieldChange[];
  /** The same as the lines of a diff, unless there is nothing to say. */
  diff: Item | undefined;
}

/** A page for a reviewer. */
export type Page = [Verdict, ...MaybeBlock[]];

export function blocksAmong(candidates: MaybeBlock[]): Block[] {
  return candidates.filter((block): block is Block => Boolean(block));
}

/** Like `table`, `list` and `section`, this gives no block when it would be empty. */
export function message(text: string | undefined): MaybeBlock {
  return text ? { type: 'message', text } : undefined;
}

export function table(head: Table['head'], rows: string[][], more?: Partial<Table>): MaybeBlock {
  return rows.length > 0 && { type: 'table', head, rows, ...more };
}

export function list(candidates: MaybeBlock[]): MaybeBlock {
  const blocks = blocksAmong(candidates);
  return blocks.length > 0 && { type: 'list', blocks };
}

export function section(title: string, candidates: MaybeBlock[], more?: Partial<Section>): MaybeBlock {
  const blocks = blocksAmong(candidates);
  return blocks.length > 0 && { type: 'section', title, blocks, ...more };
}

export function item(mark: string, text: string, under: MaybeBlock[] = [], inset?: number): Item {
  return { type: 'item', mark, text, under: blocksAmong(under), inset };
}
