import { rewrittenText } from '../../helm/plain-values.js';
import { nameOf } from '../../model/kubernetes.js';
import { describeRelease, FIELD_MANAGER, MANAGED_BY, RESOURCE_POLICY } from '../../model/marks.js';
import { some } from '../../model/text.js';
import type { Note, Notice } from '../../ownership/reason.js';
import { sayFailures } from './findings.js';
import { MANAGER_ADVICE, weakClaimText } from './managers.js';

export function sayNote(note: Note): string {
  switch (note.code) {
    case 'leftover-label':
      return `its label ${MANAGED_BY}=${note.value} looks like a leftover, and is replaced`;
    case 'weak-claim':
      return weakClaimText(note.claim);
    case 'still-managed':
      return MANAGER_ADVICE[note.manager]?.afterwards ?? '';
    case 'takes-back':
      return `take it out of the chart of ${describeRelease(note.release)}, or that release's next upgrade takes it back`;
    case 'rendered-twice':
      return `is rendered ${note.copies} times; applying client-side, Helm then removes its live-only fields`;
    case 'stale':
      return `Helm will not update this custom resource, so these fields keep their live values: ${note.fields.join(', ')}. \`kubectl adopt upgrade\` applies them`;
    case 'exact-drops':
      return `--exact drops these fields, and undo does not bring them back: ${some(note.fields, 10)}`;
    case 'recreate-drops':
      return `its live fields cannot be merged with the chart's, so it is recreated without: ${some(note.fields, 10)}`;
    case 'restored-after-helm':
      return `Helm's rollback removed these fields, and they were put back: ${some(note.fields, 10)}`;
    case 'recreated':
      return `is replaced, and gets a new uid, to change ${some(note.fields)}; its pods stay, and then roll`;
    case 'endpoints-gap':
      return `until its new pods are ready, there will be no endpoints for ${some(note.services.map(nameOf))}`;
    case 'new-claims':
      return `its new pods start with new, empty volumes for the claim templates ${some(note.names)}`;
    case 'crd-changes':
      return `cannot be checked, because this render changes its CRD. Under the present one Helm would fail: ${sayFailures(note.failures)}`;
    case 'unchecked':
      return `could not be checked: ${note.detail}`;
    default:
      return PLAIN[note.code];
  }
}

const PLAIN = {
  'hook-replaces': 'Helm will delete and replace the live object of this name, which is not a hook',
  terminating: 'is being deleted',
  'made-by-kubernetes': 'Kubernetes makes this object itself, so it rarely belongs in a chart',
  'not-owned': 'no longer belongs to this release',
  'claims-not-saved':
    'its annotations are nearly full, so the record omits the field managers: undo cannot restore those',
  'claims-not-restored': 'the record had no room for its field managers: they are not restored',
  'claims-not-returned': `its restored labels and annotations are still credited to the field manager ${FIELD_MANAGER}`,
  'keep-stays': `is still in the release's stored manifest, so ${RESOURCE_POLICY}=keep stays, and the next upgrade takes it back unless it leaves the chart. \`kubectl adopt disown RELEASE TYPE/NAME\` ends both`,
  'reply-lost': 'the reply to its patch was lost, so it may have been written: run this again to find out',
  'dry-run-forbidden':
    'compared without a server dry run, which these credentials may not make: failures are not predicted',
  'unknown-hook':
    "was a Helm hook, and these credentials may not read the releases to learn whose; that release's next run would recreate it",
  'kept-when-skipped': `the release holds it, so it gets ${RESOURCE_POLICY}=keep, without which Helm would delete it`,
  'recreate-resumed': 'an earlier run deleted it in order to replace it; this one finishes that',
  'put-back': 'was replaced, and is put back as it was because Helm failed',
  'rollback-strips':
    "should this upgrade fail, Helm 4's client-side rollback removes its live-only fields; `kubectl adopt upgrade` puts those back",
};

export function sayNotice(notice: Notice): string {
  switch (notice.code) {
    case 'helm-missing':
      return 'helm is not on PATH, so objects are checked as Helm 4 would apply them; set HELM_BIN to choose';
    case 'first-install-render':
      return "may not read Helm's history, so the chart is rendered as a first install, without the release's earlier values";
    case 'history-unreadable':
      return "cannot read Helm's record of the release, so what the upgrade would delete is not known";
    case 'slow-stdin':
      return "still waiting for manifests on stdin; to use the release's stored manifest, add </dev/null";
    case 'no-identity':
      return `${notice.failure?.message ?? 'the API server names no identity for these credentials'}, so the record says "unknown"`;
    case 'ignored-variables':
      return `${notice.names.join(', ')}: ignored here, as by kubectl, but your next helm command will heed it`;
    case 'pods-unreadable':
      return `may not list the pods of namespace "${notice.namespace}", so selectors are checked against the rendered workloads only`;
    case 'values-rewritten':
      return rewrittenText(notice.objects);
    case 'other-server':
      return `the capture was taken through ${notice.server}; if that is another cluster, every object shows as recreated`;
    case 'damaged-record':
      return `${notice.failure.message}, so the object stays guarded. ${notice.failure.remedy}`;
    case 'would-fail':
      return notice.failure.message;
  }
}
