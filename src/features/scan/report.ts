import { type Ownership, releaseProblem } from '../../ownership/survey/ownership.js';
import { reportUnreadable, sayOwner } from '../../ownership/survey/sentences.js';
import { SCAN_STATES } from '../../ownership/survey/states.js';
import { countStates } from '../../report/build.js';
import { dig } from '../../util/json.js';
import { type ScanOutcome, sayReleaseProblem, sayScanFact } from './problems.js';
import type { ScanObject, ScanRelease, ScanReport } from './schema.js';

/** With `all`, the generated objects are listed too. */
export function scanReport(outcome: ScanOutcome, all = false): ScanReport {
  const { cluster, namespace, ownerships } = outcome;

  const releases = outcome.releases.map((release): ScanRelease => {
    const { name, revision, status, chart = null, updated = null } = release;
    const code = releaseProblem(release);
    const findings = code ? [{ code, severity: 'warn' as const, message: sayReleaseProblem(release) }] : [];
    return { name, namespace: release.namespace, revision, status, chart, updated, findings };
  });
  return {
    schemaVersion: 1,
    cluster,
    namespace: namespace ?? null,
    release: outcome.release,
    summary: countStates(SCAN_STATES, ownerships),
    objects: ownerships.filter(({ state }) => all || state !== 'generated').map(scanObject),
    releases,
    unreadable: outcome.unreadable.map(reportUnreadable),
  };
}

function scanObject(ownership: Ownership): ScanObject {
  const { object, state, facts } = ownership;
  const { apiVersion, kind, namespace, name } = object;
  const [release] = ownership.releases;
  return {
    apiVersion,
    kind,
    namespace,
    name,
    state,
    owner: sayOwner(ownership),
    release: release ? { name: release.name, namespace: release.namespace } : null,
    app: (ownership.state === 'helm' ? ownership.releases[0]?.name : object.app) ?? null,
    findings: facts.map((fact) => ({
      code: fact.code,
      severity: fact.code === 'terminating' || fact.code === 'unverified' ? 'info' : 'warn',
      message: sayScanFact(fact, ownership),
    })),
  };
}

/** Whether the report holds this state or finding, or anything `unreadable`. */
export function shows({ summary, objects, releases, unreadable }: ScanReport, word: string): boolean {
  if (word === 'unreadable') return unreadable.length > 0;
  const isFound = ({ findings }: ScanObject | ScanRelease) => findings.some(({ code }) => code === word);
  return Boolean(dig(summary, word)) || objects.some(isFound) || releases.some(isFound);
}
