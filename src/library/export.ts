import { wordingFor } from '../cli/prose/wording.js';
import { exportResult } from '../cli/reports/export.js';
import type { ExportRequest } from '../model/options.js';
import type { ExportReport } from '../model/reports/export.js';
import { call } from './call.js';
import type { ClusterOptions } from './options.js';

export type { ExportReport } from '../model/reports/export.js';

export interface ExportOptions extends ClusterOptions, ExportRequest {}

/** Writes a chart that renders the live objects as they are. It writes nothing to the cluster. */
export function exportChart(options: ExportOptions): Promise<ExportReport> {
  return call(options, async (cluster) => {
    const operation = await import('../operations/export.js');
    return exportResult(await operation.exportChart(cluster, options), wordingFor(cluster));
  });
}

export { exportChart as export };
