import { wordingFor } from '../cli/prose/wording.js';
import { disownResult } from '../cli/reports/disown.js';
import { targetRelease } from '../engine/cluster.js';
import { UsageError } from '../model/errors.js';
import type { DisownOptions as Options } from '../model/options.js';
import type { WithFindings } from '../model/report.js';
import type { DisownReport } from '../model/reports/handover.js';
import { disown as disownObjects } from '../operations/disown.js';
import { call } from './call.js';
import type { ReleaseOptions } from './options.js';

export type { DisownReport };
export type DisownOptions = ReleaseOptions & Options;

/** Takes `objects`, or without that option the whole release, out of Helm, and leaves them running. */
export async function disown(options: DisownOptions): Promise<WithFindings<DisownReport>> {
  return call(options, async (cluster) => {
    // A list that a filter left empty must not come to mean everything.
    if (options.objects?.length === 0)
      throw new UsageError('objects is empty', 'Leave it out to disown the whole release.');
    return disownResult(await disownObjects(targetRelease(cluster, options.release), options), wordingFor(cluster));
  }) as Promise<WithFindings<DisownReport>>;
}
