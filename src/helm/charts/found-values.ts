import { existsSync, readFileSync, statSync } from 'node:fs';

/** The first words of a file that `values` wrote. */
export const FOUND_HEADER = '# Found by kubectl-adopt values';

/** Whether these words for a chart name such a file, so that another search has nothing more to offer. */
export function namesFoundValues(words: string[]): boolean {
  const files = words.flatMap((word, index) => (words[index - 1] === '--values' ? word.split(',') : []));
  // A pipe can be read only once, and Helm must have it.
  const isPlain = (file: string) => !/^\/(?:dev|proc)\//.test(file) && existsSync(file) && statSync(file).isFile();
  return files.some((file) => isPlain(file) && readFileSync(file, 'utf8').includes(FOUND_HEADER));
}
