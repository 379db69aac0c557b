import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a typo for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const letters = (text: string) => [...text].sort().join('');
  // Two swapped letters are one typo, though two edits.
  const typos = (candidate: string) => distance(word, candidate) - (letters(word) === letters(candidate) ? 1 : 0);
  const [best] = candidates.toSorted((a, b) => typos(a) - typos(b));
  return best !== undefined && typos(best) <= (word.length > 5 ? 2 : 1) ? best : undefined;
}
