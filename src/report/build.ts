import { sayFinding } from '../cli/prose/findings.js';
import { sayNote } from '../cli/prose/notes.js';
import { sayReason } from '../cli/prose/reasons.js';
import { groupBy } from '../model/collections.js';
import type { Failure } from '../model/errors.js';
import { type Finding, refuses } from '../model/finding.js';
import { nameOf, refOf } from '../model/kubernetes.js';
import { some } from '../model/text.js';
import type { Step } from '../plan/plan.js';
import type { Outcome } from './outcome.js';
import type { Report, ReportedFinding, ReportedObject } from './schema.js';

export function reasonOf({ reason, findings }: Step): string {
  return reason.code === 'findings' ? findings.filter(refuses).map(sayFinding).join('; ') : sayReason(reason);
}

export function reportedFinding(finding: Finding): ReportedFinding {
  return { code: finding.code, severity: finding.severity, message: sayFinding(finding) };
}

export function reportedObject<S extends string>(step: Step<S>) {
  const [warnings, findings] = [step.notes.map(sayNote), step.findings.map(reportedFinding)];
  return { ...refOf(step), state: step.state, reason: reasonOf(step), warnings, findings };
}

export function countStates(states: readonly string[], objects: { state: string }[]): Record<string, number> {
  return Object.fromEntries(states.map((state) => [state, objects.filter((object) => object.state === state).length]));
}

export function buildReport<O extends ReportedObject>(
  { release, cluster, dryRun }: Pick<Outcome, 'release' | 'cluster' | 'dryRun'>,
  summary: Record<string, number>,
  objects: O[],
  failure?: Failure,
): Report<O> {
  return { schemaVersion: 1, release, cluster, dryRun, summary, objects, ...(failure && { error: failure.message }) };
}

/** One line for each warning and each finding that warns, with the objects that share it. */
export function warningLines(
  objects: ReportedObject[],
  shows: (finding: ReportedFinding) => boolean = () => true,
): string[] {
  const all = objects.flatMap((object) => {
    const found = (object.findings ?? []).filter((finding) => finding.severity === 'warn' && shows(finding));
    const texts = [...object.warnings, ...found.map(({ message, code }) => `${message} [${code}]`)];
    return texts.map((text) => ({ name: nameOf(object), text }));
  });
  return groupBy(all, ({ text }) => text).map(
    (same) => `Warning: ${some(same.map(({ name }) => name))}: ${same[0].text}`,
  );
}
