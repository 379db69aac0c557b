import { wordingFor } from '../cli/prose/wording.js';
import { renameResult } from '../cli/reports/rename.js';
import { targetRelease } from '../engine/cluster.js';
import type { RenameOptions as Options } from '../model/options.js';
import type { WithFindings } from '../model/report.js';
import type { RenameReport } from '../model/reports/handover.js';
import { rename as renameRelease } from '../operations/rename.js';
import { call, helmArgumentsOf } from './call.js';
import type { ChartOptions, ReleaseOptions } from './options.js';

export type { RenameReport };
export type RenameOptions = ReleaseOptions & ChartOptions & Options;

/** Gives `release` the name `to`, with its history, values and guards. A `chart` is checked first, and deployed. */
export async function rename(options: RenameOptions): Promise<WithFindings<RenameReport>> {
  return call(options, async (cluster) => {
    const args = helmArgumentsOf('upgrade', options);
    const settings = { ...options, dryRun: options.dryRun || args.dryRun };
    const helmFlags = args.omit('dry-run').flags;
    const outcome = await renameRelease(targetRelease(cluster, options.release), settings, helmFlags);
    return renameResult(outcome, { options, helmFlags }, wordingFor(cluster));
  }) as Promise<WithFindings<RenameReport>>;
}
