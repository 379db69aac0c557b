import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { valuesOptions } from './options.js';
import type { ValuesReport } from './schema.js';

export type { ValuesReport } from './schema.js';
export type ValuesOptions = CallOptions<typeof valuesOptions>;

/** Finds the values under which a chart renders what is live. It writes nothing to the cluster. */
export async function values(options: ValuesOptions): Promise<ValuesReport> {
  // It needs the YAML writer, which no other call should wait for.
  return call((await import('./run.js')).valuesTask, options);
}
