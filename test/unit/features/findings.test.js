import { exportResult } from '../../../src/features/export/report.ts';
import { planLock } from '../../../src/features/lock/plan.ts';
import { undoChange } from '../../../src/features/undo/plan.ts';
import { verifyObject } from '../../../src/features/verify/verification.ts';
import { asLive, factsOf, located, RELEASE, tableOf } from '../../support/facts.js';
import { object } from '../../support/objects.js';
import { annotated, changing, guarded, ofRelease, releaseOf, settings, stamped } from '../../support/situations.js';

/** The warnings that the pure plans of the features give. Those of the planner are in `adopt/warnings.test.js`. */

const codes = (findings = []) => findings.map(({ code }) => code);
const existing = (one) => ({ ...located(one), live: asLive(one) });
const adopted = stamped(settings);

const undoing = ([one, listing]) => codes(undoChange(located(one), asLive(one).metadata, RELEASE, listing).findings);
const record = JSON.parse(adopted.metadata.annotations['kubectl-adopt/record']);
const withoutManagers = annotated(adopted, {
  'kubectl-adopt/record': JSON.stringify({ ...record, managedFieldsOmitted: true }),
});
tableOf('the warnings of undo', undoing, [
  ['an object that no manifest lists', [adopted, 'unlisted']],
  ['one that the manifest still lists', [adopted, 'kept'], 'kept'],
  ['a record that had no room for the field managers', [withoutManagers, 'unlisted'], 'partial-record'],
]);

const locking = (one) => codes(planLock(RELEASE, undefined, [existing(one)], {}).steps[0].findings);
const pod = object('v1', 'Pod', 'p');
tableOf('the warnings of lock', locking, [
  ['an adopted object', adopted],
  ['an adopted pod, which an eviction still deletes', stamped(pod), 'not-locked'],
  ['a pod that Helm made', ofRelease('web', pod)],
  [
    'a kind that no policy applies to',
    stamped(object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', 'p')),
    'not-locked',
  ],
]);

function verifying({ live = adopted, listed = guarded(settings), options = {}, ...more }) {
  const subject = { ...existing(live), rendered: {}, inRender: true, listedBy: [], ...more };
  const { findings, otherFindings, failures } = verifyObject(subject, RELEASE, releaseOf('web', listed), options);
  return [...codes(otherFindings), ...codes(findings), ...failures.map(() => 'fails')];
}
const pods = (readyNow) => ({ since: { pods: { readyBefore: 2, readyNow } } });
tableOf('the warnings of verify', verifying, [
  ['a whole guard', {}],
  ['a manifest without keep', { listed: settings }, 'weak-guard', 'unguarded'],
  ['the same under --deployed', { listed: settings, options: { deployed: true } }, 'unguarded', 'fails'],
  ['no ready pod any more', pods(0), 'not-running'],
  ['the same under --healthy', { ...pods(0), options: { healthy: true } }, 'fails'],
  ['the same with no replicas', { ...pods(0), isOff: true }],
  ['fewer ready pods', pods(1)],
  ['no ready endpoint any more', { since: { endpoints: { before: 1, now: 0 } } }, 'not-running'],
]);

function exporting({ caveats = [], ...more }) {
  const ownership = { object: located(settings), state: 'unmanaged', releases: [], marks: [] };
  const objects = [{ ownership, file: 'templates/a.yaml', caveats }];
  const outcome = {
    namespace: 'shop',
    chart: { name: 'c', path: 'c' },
    dryRun: true,
    objects,
    leftOut: [],
    references: [],
    unreadable: [],
    secretFiles: [],
    ...more,
  };
  const { report } = exportResult(outcome, factsOf(changing([], [])).wording);
  return [...codes(report.objects[0].otherFindings), ...codes(report.findings)];
}
tableOf('the warnings of export', exporting, [
  ['a plain object', {}],
  ['an annotation that is withheld', { caveats: [{ code: 'withheld', annotations: ['copy'] }] }, 'not-exported'],
  ['a file with the values of Secrets', { secretFiles: ['secrets.yaml'] }, 'to-clean-up'],
]);
