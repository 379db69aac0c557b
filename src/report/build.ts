import { refOf } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import { groupBy } from '../util/collections.js';
import type { Failure } from '../util/errors.js';
import { type Finding, findingsAmong, isWarning, type MaybeFinding, refuses } from '../util/findings.js';
import type { Outcome } from './outcome.js';
import { reportPlan } from './plan.js';
import type { CommonReport, Report, ReportedFinding, ReportedObject } from './schema.js';

/** The command line prints the report. The library resolves to it, or rejects with the failure. */
export interface Result<R> {
  report: R;
  failure?: Failure | undefined;
  /** Helm has printed its own JSON or YAML, which must stay the only document on stdout. */
  helmPrinted?: boolean;
}

interface Messages {
  failure?: Failure | undefined;
  findings?: MaybeFinding[];
  advice?: string | undefined;
}

export function resultOf<R extends CommonReport>(
  report: R,
  { failure, findings = [], advice }: Messages = {},
): Result<R> {
  return {
    report: {
      ...withRunFindings(report, findingsAmong(findings)),
      ...(advice && { advice }),
      ...(failure && { error: failure.message, remedy: failure.remedy || undefined }),
    },
    failure,
  };
}

export function buildReport<O extends ReportedObject, K extends string>(
  { release, cluster, chart, dryRun, plan }: Omit<Outcome, 'steps'>,
  summary: Record<K, number>,
  objects: O[],
): Report<O, K> {
  return {
    schemaVersion: 1,
    release,
    cluster,
    ...(chart && { chart }),
    dryRun,
    summary,
    objects,
    ...(plan && { plan: reportPlan(plan) }),
  };
}

/** The report with these findings about the run as a whole before its own. */
export function withRunFindings<R extends CommonReport>(report: R, more: ReportedFinding[]): R {
  const findings = groupBy([...more, ...(report.findings ?? [])], ({ message }) => message).map(([first]) => first);
  return findings.length > 0
    ? { ...report, warnings: findings.map(({ message }) => message), findings: findings.map(reportedFinding) }
    : report;
}

/** Users' scripts judge an object's `findings`, so those that only add a warning stand apart. */
export function reportedFindings(all: ReportedFinding[]) {
  const isOther = (found: ReportedFinding) => isWarning(found) && !refuses(found);
  const others = all.filter(isOther).map(reportedFinding);
  return {
    warnings: all.filter((found) => isWarning(found) || found.code === 'hook-replaces').map(({ message }) => message),
    findings: all.filter((found) => !isOther(found)).map(reportedFinding),
    ...(others.length > 0 && { otherFindings: others }),
  };
}

function reportedFinding({ code, severity, message }: ReportedFinding): ReportedFinding {
  return { code, severity, message };
}

export function reportedObject<S extends string>(step: ObjectRef & { state: S; findings: Finding[] }, reason: string) {
  return { ...refOf(step), state: step.state, reason, ...reportedFindings(step.findings) };
}

export function countStates<S extends string>(states: readonly S[], objects: { state: string }[]): Record<S, number> {
  const counts = states.map((state) => [state, objects.filter((object) => object.state === state).length]);
  return Object.fromEntries(counts);
}
