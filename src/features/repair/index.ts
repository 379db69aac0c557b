import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { repairOptions } from './options.js';
import { repairTask } from './run.js';
import type { RepairReport } from './schema.js';

export type { RepairReport } from './schema.js';
export type RepairOptions = CallOptions<typeof repairOptions>;

/** Mends a stored history that stops Helm, after a backup. It changes no other object. */
export const repair = (options: RepairOptions) => call(repairTask, options) as Promise<WithFindings<RepairReport>>;
