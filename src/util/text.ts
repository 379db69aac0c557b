export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

/** The first few, and how many more there are. */
export function some(names: string[], most = 5, separator = ', '): string {
  return names.slice(0, most).join(separator) + (names.length > most ? ` and ${names.length - most} more` : '');
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

export function indent(lines: string[]): string {
  return lines.map((line) => `  ${oneLine(line)}`).join('\n');
}

/** Keeps other people's text from starting a line of its own, which a script could take for ours. */
export function oneLine(text: string): string {
  return text.replaceAll('\n', '\\n');
}

/** Left-aligned columns, two spaces apart. */
export function columns(cells: string[][]): string[] {
  const rows = cells.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const pad = (cell: string, index: number, row: string[]) =>
    index === row.length - 1 ? cell : cell.padEnd(widths[index] ?? 0);
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

/** A command for the user to paste. We never run it. */
export function commandLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuoted(word))).join(' ');
}

export function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Controls other than newline and tab, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Names, labels and server messages are other people's text. The escapes are also valid inside a JSON string. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

export function withoutPassword(url: string): string {
  return url.replace(/\/\/[^/]*@/, '//');
}

/** The pattern that matches this very text, in JavaScript and in Go. */
export function regExpOf(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('\n', '\\n');
}
