import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { rollbackOptions } from './options.js';
import { rollbackTask } from './run.js';
import type { RollbackReport } from './schema.js';

export type { RollbackReport } from './schema.js';
export type RollbackOptions = CallOptions<typeof rollbackOptions>;

/** Checks, runs `helm rollback` with the guard, and reads the result back. It also goes where plain Helm cannot. */
export const rollback = (options: RollbackOptions) =>
  call(rollbackTask, options) as Promise<WithFindings<RollbackReport>>;
