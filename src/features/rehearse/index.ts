import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { rehearseOptions } from './options.js';
import { rehearseTask } from './run.js';
import type { RehearseReport } from './schema.js';

export type { RehearsedObject, RehearsedStep, RehearseReport } from './schema.js';
export type RehearseOptions = CallOptions<typeof rehearseOptions>;

/**
 * Plays the adoption, and the way back, on a scratch cluster. A refusal rejects. A loss or a failed step resolves, and
 * shows in `summary.lost` and `summary.failed`.
 */
export const rehearse = (options: RehearseOptions) =>
  call(rehearseTask, options) as Promise<WithFindings<RehearseReport>>;
