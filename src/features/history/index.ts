import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import { disownTask } from './disown/run.js';
import type { disownOptions, renameOptions } from './options.js';
import { renameTask } from './rename/run.js';
import type { DisownReport, RenameReport } from './schema.js';

export type { DisownReport, RenameReport } from './schema.js';
export type RenameOptions = CallOptions<typeof renameOptions>;
export type DisownOptions = CallOptions<typeof disownOptions>;

/** Gives `release` the name `to`, with its history, values and guards. A `chart` is checked first, and deployed. */
export const rename = (options: RenameOptions) => call(renameTask, options) as Promise<WithFindings<RenameReport>>;

/** Takes `objects`, or without that option the whole release, out of Helm, and leaves them running. */
export const disown = (options: DisownOptions) => call(disownTask, options) as Promise<WithFindings<DisownReport>>;
