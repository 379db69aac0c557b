import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import { asksForAll } from '../../task/every-release.js';
import type { CallOptions } from '../../task/options.js';
import type { diffAllOptions, diffOptions } from './options.js';
import { diffAllTask, diffTask } from './run.js';
import type { DiffAllReport, DiffReport } from './schema.js';

export type { DiffAllReport, DiffObject, DiffReport } from './schema.js';
export type DiffOptions = CallOptions<typeof diffOptions>;
export type DiffAllOptions = CallOptions<typeof diffAllOptions> & { all: true };

/** What the next upgrade would do. It resolves whether or not there are differences. */
export function diff(options: DiffAllOptions): Promise<DiffAllReport>;
export function diff(options: DiffOptions): Promise<WithFindings<DiffReport>>;
export function diff(options: DiffOptions | DiffAllOptions): Promise<DiffReport | DiffAllReport> {
  return asksForAll(options) ? call(diffAllTask, options) : call(diffTask, options);
}
