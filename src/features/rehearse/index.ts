import { targetRelease } from '../../cluster/cluster.js';
import { wordingFor } from '../../cluster/wording.js';
import { UsageError } from '../../model/errors.js';
import type { WithFindings } from '../../report/schema.js';
import { call, helmArgumentsOf } from '../../task/call.js';
import type { DeployOptions } from '../adopt/index.js';
import type { RehearsalOptions } from './plan/steps.js';
import { rehearseResult } from './report.js';
import { rehearse as play } from './run.js';
import type { RehearseReport } from './schema.js';

export type { RehearsedObject, RehearsedStep, RehearseReport } from './schema.js';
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
