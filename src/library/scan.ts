import { scanReport } from '../cli/reports/scan.js';
import type { ScanRequest } from '../model/options.js';
import type { ScanReport } from '../model/reports/scan.js';
import { scan as scanCluster } from '../operations/scan.js';
import { call } from './call.js';
import type { ClusterOptions } from './options.js';

export type { ScanObject, ScanRelease, ScanReport } from '../model/reports/scan.js';
export type { ScanState } from '../model/scan-states.js';

export interface ScanOptions extends ClusterOptions, ScanRequest {
  /** Also list the generated objects. */
  all?: boolean | undefined;
}

/** Who owns each live object. It writes nothing. */
export function scan(options: ScanOptions = {}): Promise<ScanReport> {
  return call(options, async (cluster) => ({ report: scanReport(await scanCluster(cluster, options), options.all) }));
}
