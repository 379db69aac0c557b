import { STATES } from '../../ownership/reason.js';
import { buildReport, countStates } from '../../report/build.js';
import type { Outcome } from '../../report/outcome.js';
import type { ReportedFinding } from '../../report/schema.js';
import { findingsIn } from '../../report/schema.js';
import { refuses, standsFor } from '../../util/findings.js';
import type { DiffObject, DiffReport } from './schema.js';

export function diffReport(
  outcome: Omit<Outcome, 'steps'>,
  rendered: DiffObject[] = [],
  dropped: DiffObject[] = [],
): DiffReport {
  const objects = [...rendered, ...dropped];
  const total = (matches: (object: DiffObject) => boolean) => objects.filter(matches).length;
  const summary = {
    ...countStates(STATES, rendered),
    create: total(({ action }) => action === 'create'),
    update: total(({ action }) => action === 'update'),
    delete: total(({ action }) => action === 'delete'),
    restart: total(({ restarts }) => restarts),
    fail: total(({ failures }) => failures.length > 0),
    liveOnly: total(({ liveOnly }) => liveOnly.length > 0),
    replace: total(({ action }) => action === 'replace'),
    run: total(({ action }) => action === 'run'),
  };
  return { ...buildReport(outcome, summary, objects), dropped };
}

/** Against a stored manifest no deploy is planned, so what would guide one is left out. A chart may well read a rotated value. */
export function asDrift({ advice: _, ...report }: DiffReport): DiffReport {
  const isOfDeploy = ({ code }: ReportedFinding) =>
    ['secret-overwrite', 'changed-config', 'manager-active'].includes(code);
  const objects = report.objects.map((object) => ({
    ...object,
    findings: object.findings?.filter((found) => !isOfDeploy(found)),
  }));
  return { ...report, objects };
}

export function renderedObjects({ objects, dropped = [] }: DiffReport): DiffObject[] {
  return objects.slice(0, objects.length - dropped.length);
}

/**
 * Whether the upgrade would change something or be refused; with `failOn`, only whether it has those findings. That
 * another manager still has the objects is no difference: a chart is compared with its objects before that one is stopped.
 * Nor is a hook, which runs in every upgrade.
 */
export function hasDifferences(report: DiffReport, failOn: string[] | undefined): boolean {
  const findings = report.objects.flatMap(findingsIn).concat(report.findings ?? []);
  if (failOn) return findings.some(({ code }) => failOn.some((named) => standsFor(named, code)));
  const toTake = new Set(report.objects.filter(({ state }) => state !== 'owned').flatMap(findingsIn));
  return (
    findings.some((found) => refuses(found) && !(isOfManager(found) && toTake.has(found))) ||
    report.objects.some(({ action, failures }) => (action !== 'none' && action !== 'run') || failures.length > 0) ||
    renderedObjects(report).some(
      ({ state, managers, findings = [] }) =>
        (state === 'conflict' && !managers) || (state === 'blocked' && !findings.some(isOfManager)),
    )
  );
}

const isOfManager = ({ code }: ReportedFinding) => code === 'manager-active';
