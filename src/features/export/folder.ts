import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, writeAtomically } from '../../system/files.js';
import { codeOf, Failure, UsageError } from '../../util/errors.js';
import type { ChartFile } from './plan/items.js';

export function checkEmptyFolder(folder: string): void {
  let entries: string[] = [];
  try {
    entries = readdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT')
      throw new UsageError(`cannot write to ${folder}: ${causeOf(error)}`, 'Name a new or empty folder.');
  }
  if (entries.length > 0)
    throw new UsageError(
      `${folder} is not empty`,
      'Name a new or empty folder. To add to an earlier export, pass --update.',
    );
}

/** `before` is the content of a file that is there, and that `text` adds to. */
export type FileToWrite = Pick<ChartFile, 'path' | 'text' | 'confidential'> & { before?: Buffer | undefined };

/** Writes all the files or none: half a chart would install, and look whole. */
export function writeFiles(folder: string, files: FileToWrite[]): void {
  const undo: (() => void)[] = [];
  const remove = (path: string) => undo.push(() => rmSync(path, { recursive: true, force: true }));
  try {
    for (const { path, text, confidential, before } of files) {
      const file = join(folder, path);
      if (before) {
        if (!readFileSync(file).equals(before)) throw new Error(`${path} has changed since it was read`);
        const { mode } = statSync(file);
        writeAtomically(file, text, confidential ? 0o600 : mode);
        undo.push(() => writeFileSync(file, before));
        continue;
      }
      const parent = mkdirSync(dirname(file), { recursive: true });
      if (parent) remove(parent);
      // Created apart from the write, so that what is removed below is ours even when the disk is full.
      writeFileSync(file, '', { flag: 'wx', mode: confidential ? 0o600 : 0o666 });
      remove(file);
      writeFileSync(file, text);
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new Failure(`cannot write to ${folder}: ${causeOf(error)}`, 'Check its permissions and the free space.');
  }
}
