import type * as v from 'valibot';
import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { lockOptions } from './options.js';
import { lockTask } from './run.js';
import type { LockReport } from './schema.js';

export type { LockState } from './plan.js';
export type { LockReport } from './schema.js';
export type LockOptions = Omit<v.InferInput<typeof lockOptions>, 'release'>;

/** Has the API server refuse to delete the release's adopted objects, and resolves once it does. */
export const lock = (options: CallOptions<typeof lockOptions>) =>
  call(lockTask, options) as Promise<WithFindings<LockReport>>;
