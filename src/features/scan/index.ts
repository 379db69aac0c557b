import type { ScanRequest } from '../../model/options.js';
import { call } from '../../task/call.js';
import type { ClusterOptions } from '../../task/options.js';
import { scanReport } from './report.js';
import { scan as scanCluster } from './run.js';
import type { ScanReport } from './schema.js';

export type { ScanState } from '../../owners/states.js';
export type { ScanObject, ScanRelease, ScanReport } from './schema.js';

export interface ScanOptions extends ClusterOptions, ScanRequest {
  /** Also list the generated objects. */
  all?: boolean | undefined;
}

/** Who owns each live object. It writes nothing. */
export function scan(options: ScanOptions = {}): Promise<ScanReport> {
  return call(options, async (cluster) => ({ report: scanReport(await scanCluster(cluster, options), options.all) }));
}
