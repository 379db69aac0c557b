import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf } from '../../system/files.js';
import { codeOf, Failure, UsageError } from '../../util/errors.js';

export function checkEmptyFolder(folder: string): void {
  let entries: string[] = [];
  try {
    entries = readdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT')
      throw new UsageError(`cannot write to ${folder}: ${causeOf(error)}`, 'Name a new or empty folder.');
  }
  if (entries.length > 0)
    throw new UsageError(`${folder} is not empty`, 'Name a new or empty folder: nothing is ever overwritten.');
}

/** Writes all the files or none: half a chart would install, and look whole. */
export function writeNewFolder(folder: string, files: { path: string; text: string; confidential?: boolean }[]): void {
  checkEmptyFolder(folder);
  const made: string[] = [];
  try {
    for (const { path, text, confidential } of files) {
      const file = join(folder, path);
      const parent = mkdirSync(dirname(file), { recursive: true });
      if (parent) made.push(parent);
      // Created apart from the write, so that what is removed below is ours even when the disk is full.
      writeFileSync(file, '', { flag: 'wx', mode: confidential ? 0o600 : 0o666 });
      made.push(file);
      writeFileSync(file, text);
    }
  } catch (error) {
    for (const path of made.reverse()) rmSync(path, { recursive: true, force: true });
    throw new Failure(`cannot write to ${folder}: ${causeOf(error)}`, 'Check its permissions and the free space.');
  }
}
