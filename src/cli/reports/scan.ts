import type { Unreadable } from '../../engine/inventory.js';
import type { ReportedUnreadable, ScanObject, ScanRelease, ScanReport } from '../../model/reports/scan.js';
import { SCAN_STATES } from '../../model/scan-states.js';
import type { ScanOutcome } from '../../operations/scan.js';
import { troubleOf, type Verdict } from '../../plan/scan/judge.js';
import { sayOwner, sayScanFact, sayTrouble } from '../prose/scan.js';

/** With `all`, the generated objects are listed too. */
export function scanReport(outcome: ScanOutcome, all = false): ScanReport {
  const { cluster, namespace, verdicts } = outcome;
  const summary = Object.fromEntries(SCAN_STATES.map((state) => [state, 0]));
  for (const { state } of verdicts) summary[state] = (summary[state] ?? 0) + 1;
  const releases = outcome.releases.map((release): ScanRelease => {
    const { name, revision, status, chart = null, updated = null } = release;
    const code = troubleOf(status);
    const findings = code ? [{ code, severity: 'warn' as const, message: sayTrouble(release) }] : [];
    return { name, namespace: release.namespace, revision, status, chart, updated, findings };
  });
  return {
    schemaVersion: 1,
    cluster,
    namespace: namespace ?? null,
    summary,
    objects: verdicts.filter(({ state }) => all || state !== 'generated').map(scanObject),
    releases,
    unreadable: outcome.unreadable.map(reportUnreadable),
  };
}

function scanObject(verdict: Verdict): ScanObject {
  const { object, state, facts } = verdict;
  const { apiVersion, kind, namespace, name } = object;
  const [release] = verdict.releases;
  return {
    apiVersion,
    kind,
    namespace,
    name,
    state,
    owner: sayOwner(verdict),
    release: release ? { name: release.name, namespace: release.namespace } : null,
    app: object.app ?? null,
    findings: facts.map((fact) => ({
      code: fact.code,
      severity: fact.code === 'terminating' || fact.code === 'unverified' ? 'info' : 'warn',
      message: sayScanFact(fact, verdict),
    })),
  };
}

export function reportUnreadable({ apiVersion, kind, namespace, failure }: Unreadable): ReportedUnreadable {
  return { apiVersion, kind: kind ?? null, namespace: namespace ?? null, reason: failure.message };
}

/** Whether the report holds this state or finding, or anything `unreadable`. */
export function shows({ summary, objects, releases, unreadable }: ScanReport, word: string): boolean {
  if (word === 'unreadable') return unreadable.length > 0;
  const isFound = ({ findings }: ScanObject | ScanRelease) => findings.some(({ code }) => code === word);
  return Boolean(summary[word]) || objects.some(isFound) || releases.some(isFound);
}
