import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from '../util/errors.js';
import type { RunContext } from './context.js';
import { causeOf } from './files.js';
import { removeAfterOurEnd } from './watchdog.js';

/** A socket's path may have only about 100 bytes. */
const MAX_BASE_LENGTH = 60;

/** A new folder that only this user can enter, removed when the run ends. */
export function scratchFolder({ defer, cleansUpAfterKill }: Pick<RunContext, 'defer' | 'cleansUpAfterKill'>): string {
  const base = process.platform !== 'win32' && tmpdir().length > MAX_BASE_LENGTH ? '/tmp' : tmpdir();
  try {
    const folder = mkdtempSync(join(base, 'kubectl-adopt-'));
    defer(() => rmSync(folder, { recursive: true, force: true }));
    if (cleansUpAfterKill) defer(removeAfterOurEnd(folder));
    return folder;
  } catch (error) {
    throw new Failure(`cannot create a folder in ${base}: ${causeOf(error)}`, 'Set TMPDIR to a writable folder.');
  }
}
