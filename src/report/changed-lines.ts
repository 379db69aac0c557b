/** What changes inside a long text, such as a configuration file. */

import { structuredPatch } from 'diff';
import type { FieldChange } from './changes.js';

export interface ChangedLine {
  mark: '+' | '-' | ' ';
  text: string;
}

const CONTEXT = 3;
const LONG = 200;
const MOST_LINES = 2000;
/** The search takes the square of this. Two texts that are further apart are shown from their first difference on. */
const MOST_EDITS = 2000;
const GAP: ChangedLine = { mark: ' ', text: '...' };

/** A very long line, as of JSON, is cut at its commas, so that what follows a change lines up again. "(hidden, new)" stays whole. */
function linesIn(text: string): string[] {
  const pieces = new RegExp(`(?:[^,]|,(?= new\\))){1,${LONG}},?|,`, 'g');
  return text.split('\n').flatMap((line) => (line.length > LONG ? (line.match(pieces) ?? []) : line));
}

/** The lines that change, with those around them. Undefined unless both sides are texts, and one is long. */
export function changedLines({ live, rendered }: FieldChange, most = MOST_LINES): ChangedLine[] | undefined {
  if (typeof live !== 'string' || typeof rendered !== 'string') return undefined;
  const [before, after] = [linesIn(live), linesIn(rendered)];
  if (before.length === 1 && after.length === 1) return undefined;
  const options = { context: CONTEXT, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', `${before.join('\n')}\n`, `${after.join('\n')}\n`, '', '', options);
  const same = before.findIndex((line, index) => line !== after[index]);
  const side = (mark: '+' | '-', all: string[]) =>
    cut(
      all.slice(same).map((text) => ({ mark, text })),
      most / 2,
    );
  if (!patch) return [...side('-', before), ...side('+', after)];
  const lines = patch.hunks.flatMap(({ oldStart, lines: ofHunk }) => [
    ...(oldStart > 1 ? [GAP] : []),
    ...ofHunk.map((line) => ({ mark: line[0] as ChangedLine['mark'], text: line.slice(1) })),
  ]);
  // Both sides read the same where a hidden password is all that changes.
  return lines.length > 0 ? cut(lines, most) : undefined;
}

function cut(lines: ChangedLine[], most: number): ChangedLine[] {
  const rest: ChangedLine = {
    mark: ' ',
    text: `... and ${lines.length - most} more lines: --report FILE has both texts`,
  };
  return lines.length > most ? [...lines.slice(0, most), rest] : lines;
}
