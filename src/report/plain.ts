/** Blocks as lines of text. A pipe gets them as they are; a terminal brings a layout of its own. */

import { columns, oneLine } from '../util/text.js';
import { type Block, blocksAmong, type MaybeBlock } from './blocks.js';

/** How the three kinds of content become lines, `inset` spaces from the left edge. */
export interface Layout {
  prose(inset: number, text: string, mark?: string): string[];
  /** With no purpose, it is a line that stands as it is. */
  command(inset: number, command: string, purpose?: string): string[];
  table(inset: number, rows: string[][], hasStates?: boolean): string[];
}

export const PLAIN: Layout = {
  prose: (inset, text, mark) => [' '.repeat(inset) + (mark ? `${mark} ${text}` : text)],
  command: (inset, command, purpose) => PLAIN.prose(inset, purpose ? `${purpose}: ${command}` : command),
  table: (inset, rows) => columns(rows).map((line) => ' '.repeat(inset) + line),
};

/** An empty line parts the blocks. */
export function asPlain(blocks: MaybeBlock[], layout = PLAIN): string {
  return blocksAmong(blocks)
    .map((block) => linesOf(block, layout).join('\n'))
    .join('\n\n');
}

export function linesOf(block: Block, layout = PLAIN, inset = 0): string[] {
  const all = (blocks: Block[], further = 0) => blocks.flatMap((inner) => linesOf(inner, layout, inset + further));
  if (typeof block === 'string') return layout.prose(inset, oneLine(block));
  switch (block.type) {
    case 'verdict':
      return all([block.text, block.subject]);
    case 'details':
      return layout.table(inset, block.details);
    case 'message':
      return block.text
        .split('\n')
        .flatMap((line) => (line.startsWith(' ') ? layout.command(inset, line) : layout.prose(inset, line)));
    case 'command': {
      const { purpose, command } = block;
      if (typeof command === 'string') return layout.command(inset, oneLine(command), oneLine(purpose));
      return [...all([`${purpose}:`]), ...command.flatMap((one) => layout.command(inset + 2, oneLine(one)))];
    }
    case 'table': {
      const { head, rows, hasStates } = block;
      if (!head) return layout.table(inset + 2, rows, hasStates);
      return layout.table(inset, [head.map((title) => title.toUpperCase()), ...rows], hasStates);
    }
    case 'list':
      return all(block.blocks);
    case 'steps':
      return all(block.items.map((step, index) => ({ ...step, mark: `${index + 1}.` })));
    case 'item': {
      const { mark, text, under, inset: further = mark ? mark.length + 1 : 2 } = block;
      return [...layout.prose(inset, oneLine(text), mark), ...all(under, further)];
    }
    case 'section':
      return [...all([`${block.title}:`]), ...all(block.blocks, 2)];
    case 'changes':
      return all(block.rows.flatMap(({ diff }) => diff ?? []));
  }
}
