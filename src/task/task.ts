import type * as v from 'valibot';
import { parseHelmArguments } from '../helm/arguments.js';
import type { Cluster } from '../helm/cluster.js';
import type { ClusterRef, Release } from '../objects/refs.js';
import type { Result } from '../report/build.js';
import type { CommonReport } from '../report/schema.js';
import type { Views } from '../report/views.js';
import type { JsonMap } from '../util/json.js';
import { type OptionsSchema, parseOptions } from './schema.js';

/** What is known of a run that failed before it had a report. */
export interface FailedCall {
  release: Release;
  cluster: ClusterRef | null;
  dryRun: boolean;
  /** As they were given, which may be wrong. */
  options: JsonMap;
}

/** One command, as the command line and the library both run it. */
export interface Task<S extends OptionsSchema, R extends CommonReport> {
  options: S;
  run(cluster: Cluster, options: v.InferOutput<S>): Promise<Result<R>>;
  /** The report of a run that failed before it had one. */
  emptyReport(call: FailedCall): R;
  views: Views<R>;
  /** What a page names as checked. By default, the marks of the objects. */
  checks?(options: v.InferOutput<S>): string[];
  /** Whether a run without an error exits 4. */
  differs?(report: R, options: v.InferOutput<S>): boolean;
}

/** A `--dry-run` among Helm's arguments makes the whole run a dry run. */
export function optionsOf<S extends OptionsSchema>(
  schema: S,
  given: unknown,
  spell?: (key: string) => string,
): v.InferOutput<S> {
  const options = parseOptions(schema, given, spell);
  return 'dryRun' in schema.entries && isDryRun(options) ? { ...options, dryRun: true } : options;
}

export function isDryRun({ dryRun, helmArgs = [] }: { dryRun?: unknown; helmArgs?: string[] }): boolean {
  return dryRun === true || parseHelmArguments(['upgrade', ...helmArgs]).dryRun;
}
