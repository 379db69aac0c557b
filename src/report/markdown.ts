import { oneLine } from '../util/text.js';

/** Names, values and server messages are other people's text. Whatever these return stays text on the page. */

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

/** The cells are escaped here. */
export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows.map((row) => row.map(text))]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

/** `summary` is our own text, and `body` is Markdown. */
export function folded(summary: string, body: string): string {
  return `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

const ROWS = { open: 15, most: 80 };

/** A table of objects that fits a comment: a long one is folded, and cut. It is empty when it has no row. */
export function longTable(head: string[], rows: string[][]): string {
  if (rows.length <= ROWS.open) return rows.length > 0 ? table(head, rows) : '';
  const rest = rows.length > ROWS.most ? `\n\n... and ${rows.length - ROWS.most} more: \`-o html\` shows all` : '';
  return folded(`${rows.length} objects`, table(head, rows.slice(0, ROWS.most)) + rest);
}
