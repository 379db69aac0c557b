import { wordingFor } from '../../cluster/wording.js';
import type { ExportRequest } from '../../model/options.js';
import { call } from '../../task/call.js';
import type { ClusterOptions } from '../../task/options.js';
import { exportResult } from './report.js';
import type { ExportReport } from './schema.js';

export type { ExportReport } from './schema.js';

export interface ExportOptions extends ClusterOptions, ExportRequest {}

/** Writes a chart that renders the live objects as they are. It writes nothing to the cluster. */
export function exportChart(options: ExportOptions): Promise<ExportReport> {
  return call(options, async (cluster) => {
    const operation = await import('./run.js');
    return exportResult(await operation.exportChart(cluster, options), wordingFor(cluster));
  });
}

export { exportChart as export };
