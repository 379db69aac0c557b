import { targetRelease } from '../../cluster/cluster.js';
import { wordingFor } from '../../cluster/wording.js';
import { UsageError } from '../../model/errors.js';
import type { DisownOptions as Disowning, RenameOptions as Options } from '../../model/options.js';
import type { WithFindings } from '../../report/schema.js';
import { call, helmArgumentsOf } from '../../task/call.js';
import type { ChartOptions, ReleaseOptions } from '../../task/options.js';
import { disownResult } from './disown/report.js';
import { disown as disownObjects } from './disown/run.js';
import { renameResult } from './rename/report.js';
import { rename as renameRelease } from './rename/run.js';
import type { DisownReport, RenameReport } from './schema.js';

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

export type { DisownReport };

export type DisownOptions = ReleaseOptions & Disowning;

/** Takes `objects`, or without that option the whole release, out of Helm, and leaves them running. */
export async function disown(options: DisownOptions): Promise<WithFindings<DisownReport>> {
  return call(options, async (cluster) => {
    // A list that a filter left empty must not come to mean everything.
    if (options.objects?.length === 0)
      throw new UsageError('objects is empty', 'Leave it out to disown the whole release.');
    return disownResult(await disownObjects(targetRelease(cluster, options.release), options), wordingFor(cluster));
  }) as Promise<WithFindings<DisownReport>>;
}
