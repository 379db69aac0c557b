import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { scanOptions } from './options.js';
import { scanTask } from './run.js';
import type { ScanReport } from './schema.js';

export type { ScanState } from '../../ownership/survey/states.js';
export type { ScanObject, ScanRelease, ScanReport } from './schema.js';
export type ScanOptions = CallOptions<typeof scanOptions>;

/** Who owns each live object. It writes nothing. */
export const scan = (options: ScanOptions = {}): Promise<ScanReport> => call(scanTask, options);
