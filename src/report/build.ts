import type { Finding } from '../adopt/checks/findings.js';
import { refOf } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import type { Failure } from '../util/errors.js';
import type { Outcome } from './outcome.js';
import { reportPlan } from './plan.js';
import type { CommonReport, Report, ReportedObject } from './schema.js';

/** The command line prints the report. The library resolves to it, or rejects with the failure. */
export interface Result<R> {
  report: R;
  failure?: Failure | undefined;
  /** Helm has printed its own JSON or YAML, which must stay the only document on stdout. */
  helmPrinted?: boolean;
}

interface Messages {
  failure?: Failure | undefined;
  warnings?: (string | false | undefined)[];
  advice?: string | undefined;
}

export function resultOf<R extends CommonReport>(
  report: R,
  { failure, warnings = [], advice }: Messages = {},
): Result<R> {
  const said = warnings.filter((text): text is string => Boolean(text));
  return {
    report: {
      ...report,
      ...(said.length > 0 && { warnings: said }),
      ...(advice && { advice }),
      ...(failure && { error: failure.message, remedy: failure.remedy || undefined }),
    },
    failure,
  };
}

export function buildReport<O extends ReportedObject, K extends string>(
  { release, cluster, dryRun, plan }: Omit<Outcome, 'steps'>,
  summary: Record<K, number>,
  objects: O[],
): Report<O, K> {
  return { schemaVersion: 1, release, cluster, dryRun, summary, objects, ...(plan && { plan: reportPlan(plan) }) };
}

export function reportedObject<S extends string>(
  step: ObjectRef & { state: S; warnings: string[]; findings?: Finding[] },
  reason: string,
) {
  const findings = (step.findings ?? []).map(({ code, severity, message }) => ({ code, severity, message }));
  return { ...refOf(step), state: step.state, reason, warnings: step.warnings, findings };
}

export function countStates<S extends string>(states: readonly S[], objects: { state: string }[]): Record<S, number> {
  const counts = states.map((state) => [state, objects.filter((object) => object.state === state).length]);
  return Object.fromEntries(counts);
}
