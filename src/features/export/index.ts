import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { exportOptions } from './options.js';
import type { ExportReport } from './schema.js';

export type { ExportReport } from './schema.js';
export type ExportOptions = CallOptions<typeof exportOptions>;

/** Writes a chart that renders the live objects as they are. It writes nothing to the cluster. */
export async function exportChart(options: ExportOptions): Promise<ExportReport> {
  // It needs the YAML writer, which no other call should wait for.
  return call((await import('./run.js')).exportTask, options);
}

export { exportChart as export };
