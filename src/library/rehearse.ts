import { wordingFor } from '../cli/prose/wording.js';
import { rehearseResult } from '../cli/reports/rehearse.js';
import { targetRelease } from '../engine/cluster.js';
import { UsageError } from '../model/errors.js';
import type { RehearsalOptions } from '../model/rehearsal.js';
import type { WithFindings } from '../model/report.js';
import type { RehearseReport } from '../model/reports/rehearse.js';
import { rehearse as play } from '../operations/rehearse.js';
import type { DeployOptions } from './adoption.js';
import { call, helmArgumentsOf } from './call.js';

export type { RehearsedObject, RehearsedStep, RehearseReport } from '../model/reports/rehearse.js';
export type RehearseOptions = DeployOptions & RehearsalOptions;

/**
 * Plays the adoption, and the way back, on a scratch cluster. A refusal rejects. A loss or a failed step resolves, and
 * shows in `summary.lost` and `summary.failed`.
 */
export function rehearse(options: RehearseOptions): Promise<WithFindings<RehearseReport>> {
  return call(options, async (cluster) => {
    if (!options.chart) throw new UsageError('rehearse needs a chart', 'Set the option `chart`.');
    const given = helmArgumentsOf('upgrade', options);
    const args = options.dryRun ? given.add({ name: 'dry-run', value: undefined }) : given;
    return rehearseResult(
      await play(targetRelease(cluster, options.release), args, options, options),
      wordingFor(cluster),
    );
  }) as Promise<WithFindings<RehearseReport>>;
}
