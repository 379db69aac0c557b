import { accessSync, constants, existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, extname, join, resolve } from 'node:path';

/** The path, or the first numbered one that is free: a file that is there may be the only copy of an earlier backup. */
export function freePath(wanted: string): string {
  const path = resolve(wanted);
  const extension = extname(path);
  let free = path;
  for (let number = 2; existsSync(free); number++)
    free = `${path.slice(0, path.length - extension.length)}-${number}${extension}`;
  return free;
}

/**
 * Where a backup goes that the user gave no path for. The current folder is often a Git checkout, so it is the user's
 * state folder; a container may have no home that can be written, and then it is the temporary folder.
 */
export function defaultBackupPath(name: string, env: NodeJS.ProcessEnv): string {
  return freePath(inStateFolder(name, env));
}

export function inStateFolder(name: string, { XDG_STATE_HOME, HOME, LOCALAPPDATA }: NodeJS.ProcessEnv): string {
  const state = XDG_STATE_HOME || LOCALAPPDATA || (HOME && join(HOME, '.local', 'state'));
  const folder = state && resolve(state, 'kubectl-adopt');
  return folder && canCreate(folder) ? join(folder, name) : join(tmpdir(), `kubectl-adopt-${name}`);
}

function canCreate(folder: string): boolean {
  if (!existsSync(folder)) return canCreate(dirname(folder));
  try {
    accessSync(`${folder}/`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
