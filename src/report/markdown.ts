/** Blocks as a comment on a pull request. Names, values and server messages are other people's text, and stay text. */

import { count, oneLine } from '../util/text.js';
import { type Block, blocksAmong, type ChangeTable, type MaybeBlock } from './blocks.js';
import { type Layout, linesOf, PLAIN } from './plain.js';

/** GitHub takes 65,536 characters in a comment. */
const ROOM_FOR_CHANGES = 40_000;
const ROWS = { open: 15, most: 80 };

export function asMarkdown(blocks: MaybeBlock[]): string {
  return blocksAmong(blocks).map(markdownOf).join('\n\n');
}

function markdownOf(block: Block): string {
  if (typeof block === 'string') return text(block);
  switch (block.type) {
    case 'verdict':
      return `### ${text(block.text)}\n\n${text(block.subject)}`;
    case 'details':
      return block.details.map(([name, value]) => `- **${name}:** ${text(value)}`).join('\n');
    case 'message':
      return codeBlock(block.text.split('\n'));
    case 'command':
      return `${text(block.purpose)}:\n\n${codeBlock([block.command].flat(), 'sh')}`;
    case 'table':
      return (block.ofObjects ? longTable : table)(block.rows, block.head);
    case 'list':
      return block.blocks.map((inner) => listItem('-', inner)).join('\n');
    case 'steps':
      return block.items.map((step, index) => listItem(`${index + 1}.`, step)).join('\n');
    case 'item':
      return `${block.mark && `**${text(block.mark.trim())}** `}${asMarkdown([block.text, ...block.under])}`;
    case 'section':
      return block.fold
        ? folded(text(block.title), asMarkdown(block.blocks))
        : `#### ${text(block.title)}\n\n${asMarkdown(block.blocks)}`;
    case 'changes':
      return changesOf(block);
  }
}

function listItem(bullet: string, block: Block): string {
  return `${bullet} ${markdownOf(block).replace(/\n(?=[^\n])/g, `\n${' '.repeat(bullet.length + 1)}`)}`;
}

/** GitHub colours a line of a diff by its first character. */
const DIFF: Layout = { ...PLAIN, prose: (inset, line, mark = '') => PLAIN.prose(0, line, mark.padEnd(inset - 1)) };

function changesOf({ head, rows }: ChangeTable): string {
  const lines = rows.flatMap(({ diff }) => (diff ? linesOf(diff, DIFF) : []));
  let room = ROOM_FOR_CHANGES;
  const shown = lines.filter((line) => {
    room -= line.length + 1;
    return room > 0;
  });
  if (shown.length < lines.length)
    shown.push(`... and ${count(lines.length - shown.length, 'more line')}: see kubectl adopt diff`);
  const cells = rows.map((row) => row.cells);
  const objects = longTable(cells, head);
  return shown.length > 0 ? `${objects}\n\n${folded('Field changes', codeBlock(shown, 'diff'))}` : objects;
}

/** Plain text, for a paragraph, a list item or a table cell: no markup, HTML, link or @mention. */
export function text(content: string): string {
  const escaped = oneLine(content).replace(/[\\`*_[\]|~#$!]/g, '\\$&');
  // GitHub finds mentions and addresses after it has read escapes and entities; a word joiner parts them.
  return escaped.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/@|:(?=\/\/)|www(?=\.)/g, '$&&#8288;');
}

/** Its fence is longer than any in the lines. */
export function codeBlock(lines: string[], language = ''): string {
  const content = lines.map(oneLine).join('\n');
  const longest = (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${content}\n${fence}`;
}

function table(rows: string[][], head = rows[0]?.map(() => '') ?? []): string {
  return [head, head.map(() => '---'), ...rows.map((row) => row.map(text))]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

/** A table of objects that fits a comment: a long one is folded, and cut. */
function longTable(rows: string[][], head?: string[]): string {
  if (rows.length <= ROWS.open) return table(rows, head);
  const rest = rows.length > ROWS.most ? `\n\n... and ${rows.length - ROWS.most} more: \`-o html\` shows all` : '';
  return folded(`${rows.length} objects`, table(rows.slice(0, ROWS.most), head) + rest);
}

function folded(summary: string, body: string): string {
  return `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
