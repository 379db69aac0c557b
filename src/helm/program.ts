import { Failure } from '../model/errors.js';
import { once } from '../system/async.js';
import { causeOf } from '../system/files.js';
import type { Finished, RunOptions } from '../system/process.js';

export interface HelmVersion {
  major: number;
  minor: number;
}

const REMEDY = 'Install Helm 3.14 or later, or set HELM_BIN to its path.';

export class HelmMissing extends Failure {}

/** Helm sets HELM_BIN for its plugins, so `helm adopt` uses the Helm that called it. */
export async function runHelm(args: string[], options: RunOptions = {}): Promise<Finished> {
  const program = process.env.HELM_BIN || 'helm';
  const { runProgram } = await import('../system/process.js');
  return runProgram(program, args, options).catch((error: unknown) => {
    options.signal?.throwIfAborted();
    throw new HelmMissing(`cannot run ${program}: ${causeOf(error)}`, REMEDY);
  });
}

export const helmVersion = once(async (): Promise<HelmVersion> => {
  const { stdout } = await runHelm(['version', '--short']);
  const [, major, minor] = (/\bv?(\d+)\.(\d+)/.exec(stdout.toString()) ?? []).map(Number);
  if (major === undefined || minor === undefined) throw new Failure('`helm version` printed no version', REMEDY);
  if (!isAtLeast({ major, minor }, 3, 14)) throw new Failure(`Helm ${major}.${minor} is too old`, REMEDY);
  return { major, minor };
});

export function isAtLeast(version: HelmVersion, major: number, minor: number): boolean {
  return version.major > major || (version.major === major && version.minor >= minor);
}

/** The folders where Helm looks for plugins, as one PATH-like text. */
export const pluginFolders = once(async () => {
  return process.env.HELM_PLUGINS || (await runHelm(['env', 'HELM_PLUGINS'])).stdout.toString().trim();
});
