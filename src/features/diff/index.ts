import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { diffOptions } from './options.js';
import { diffTask } from './run.js';
import type { DiffReport } from './schema.js';

export type { DiffObject, DiffReport } from './schema.js';
export type DiffOptions = CallOptions<typeof diffOptions>;

/** What the next upgrade would do. It resolves whether or not there are differences. */
export const diff = (options: DiffOptions) => call(diffTask, options) as Promise<WithFindings<DiffReport>>;
