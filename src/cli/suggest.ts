import { distance } from 'fastest-levenshtein';
import { UsageError } from '../model/errors.js';
import { COMMAND_NAMES, operandsOf } from './route.js';
import { invokedAs } from './self.js';

/** The candidate that `word` is most likely a typo for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const letters = (text: string) => [...text].sort().join('');
  // Two swapped letters are one typo, though two edits.
  const typos = (candidate: string) => distance(word, candidate) - (letters(word) === letters(candidate) ? 1 : 0);
  const [best] = candidates.toSorted((a, b) => typos(a) - typos(b));
  return best !== undefined && typos(best) <= (word.length > 5 ? 2 : 1) ? best : undefined;
}

/** Any word may be a release name, so a mistyped command shows only when the run as `apply` makes no sense. */
export function commandHint(error: unknown, argv: string[]): unknown {
  const [first = ''] = operandsOf(argv);
  const command = error instanceof UsageError ? nearest(first, COMMAND_NAMES) : undefined;
  if (!command || !(error instanceof UsageError)) return error;
  const hint = `"${first}" was read as a release name. ${command === first ? `For the command, see \`${invokedAs()} ${command} --help\`.` : `Did you mean \`${invokedAs()} ${command}\`?`}`;
  return new UsageError(error.message, [error.remedy, hint].filter(Boolean).join('\n\n'));
}

export function unknownFlag(name: string, known: string[], command: string): UsageError {
  if (known.includes(name)) return new UsageError(`--${name} needs a value`, `Give it as --${name}=VALUE.`);
  const guess = nearest(name, known);
  return new UsageError(
    `unknown flag ${name.length > 1 ? '--' : '-'}${name}`,
    guess ? `Did you mean --${guess}?` : `See \`${invokedAs()} ${command} --help\`.`,
  );
}
