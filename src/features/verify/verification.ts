import { contested } from '../../adopt/checks/contested.js';
import { finding } from '../../adopt/checks/findings.js';
import { unguarded } from '../../adopt/checks/unguarded.js';
import type { History } from '../../helm/releases/history.js';
import type { PartialObject } from '../../objects/kubernetes.js';
import { sparedByUpgrade } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { expires, isRollingWorkload, isService } from '../../objects/workloads/workloads.js';
import { type Classifiable, classify, policyFor } from '../../ownership/classify.js';
import type { ListingRelease } from '../../ownership/former-releases.js';
import { missingGuard } from '../../ownership/guard.js';
import { helmReleaseIn } from '../../ownership/handover.js';
import { flux } from '../../ownership/managers/flux.js';
import type { ManagerMark } from '../../ownership/managers/marks.js';
import { contestants } from '../../ownership/protection.js';
import { sayReason } from '../../ownership/reason.js';
import { requireRecord } from '../../ownership/record.js';
import { reportedObject } from '../../report/build.js';
import { type WarningCode, warning } from '../../util/findings.js';
import { count, some } from '../../util/text.js';
import type { VerifySettings } from './options.js';
import type { SinceCapture, VerifyObject } from './schema.js';

type Subject = Classifiable & {
  live: PartialObject | undefined;
  inRender: boolean;
  since: SinceCapture | undefined;
  /** The former release, if its history still has the object. */
  listedBy: ListingRelease[];
  /** Under --healthy, what is wrong with what runs behind it. */
  unhealthy: string | undefined;
  /** It is a workload with no replicas, or a Service of such workloads, so it is meant to serve nothing. */
  isOff: boolean;
};

/** Goes by what the cluster holds now, never by what an earlier run reported. */
export function verifyObject(
  subject: Subject,
  release: Release,
  history: History | undefined,
  options: VerifySettings,
): VerifyObject {
  const { state, reason, findings: noted } = classify(subject, policyFor(release));
  const { since, inRender } = subject;
  const metadata = state === 'skipped' ? undefined : subject.live?.metadata;
  const copies = history?.deployed?.copiesOf(subject) ?? [];
  const deployed = Boolean(history?.deployed?.deployedCopiesOf(subject).length);
  const inManifest = copies.length > 0 && copies.every(({ keep }) => keep);
  const guard =
    metadata && sparedByUpgrade(metadata) ? (inManifest ? 'both' : 'live') : inManifest ? 'manifest' : 'none';
  const record = metadata && requireRecord(subject, metadata);
  const ours = metadata && state === 'owned' && inRender && !options.anyOwner;
  const missing = ours ? missingGuard(subject, metadata, copies, history) : [];
  // A HelmRelease that has made this release's last revision is the release, and no rival of it.
  const isRival = ({ mark }: { mark: ManagerMark }) => !(mark.manager === flux && history && helmReleaseIn(history));
  const rivals = ours && (record || missing.length > 0) ? contestants(subject, metadata).filter(isRival) : [];

  const failures: string[] = [];
  const findings = state === 'owned' || state === 'skipped' ? noted : [];
  const failsIf = (isAsked: boolean | undefined, code: WarningCode) => (text: string) =>
    isAsked ? failures.push(text) : findings.push(warning(code, text));
  const strict = failsIf(options.deployed, 'weak-guard');
  if (since?.fate === 'deleted' || (since?.fate === 'recreated' && !since.askedFor))
    failures.push(`was ${since.fate} since the capture`);
  if (since?.volumes?.lost.length) failures.push(`its pods no longer have the claim ${some(since.volumes.lost)}`);
  const outage = failsIf(options.healthy || options.deployed, 'not-running');
  if (!subject.isOff && since?.pods?.readyBefore && since.pods.readyNow === 0)
    outage(`had ${count(since.pods.readyBefore, 'ready pod')}, and has none`);
  if (!subject.isOff && since?.endpoints?.before && since.endpoints.now === 0)
    outage(`had ${count(since.endpoints.before, 'ready endpoint')}, and has none`);
  if (subject.unhealthy) failures.push(subject.unhealthy);
  if (
    inRender &&
    state === 'absent' &&
    !expires(subject, () => copies.at(-1)?.content()) &&
    (options.deployed || copies.length > 0 || (options.healthy && (isRollingWorkload(subject) || isService(subject))))
  )
    failures.push(deployed ? 'was deployed, and does not exist' : 'does not exist');
  if (inRender && metadata && !options.anyOwner) {
    if (state !== 'owned')
      failures.push(
        `is not owned by the release: it ${reason.code === 'unowned' ? 'has no owner' : sayReason(reason)}`,
      );
    else if (!deployed) strict("is stamped, but not yet deployed: it is not in the release's stored manifest");
    else if (guard === 'live') strict('is guarded on the live side only: an uninstall would delete it');
    else if (guard === 'manifest') strict('is guarded in the stored manifest only: a rollback would delete it');
    else if (guard === 'none' && missing.length > 0)
      strict('has lost its guard: an upgrade ran without the post-renderer');
    if (missing.includes('record'))
      strict('has lost its record, as in a forced replace: the next adoption or guarded deploy writes it again');
    for (const { mark, renewed } of rivals)
      if (renewed) strict(`has ${mark.manager.title}'s mark again (${mark.evidence})`);
    if (state === 'owned' && !deployed && guard === 'live')
      findings.push(warning('weak-guard', 'is guarded on the live side only: a failed atomic install would delete it'));
  }

  findings.push(...[...rivals, ...subject.listedBy].map((rival) => finding(contested, rival)));
  if (missing.length > 0) findings.push(finding(unguarded, { missing }));
  const why = inRender ? sayReason(reason) : 'is in the capture, and no longer rendered';
  return {
    ...reportedObject({ ...subject, state, findings }, why),
    deployed,
    guard,
    adoptedBy: record?.by ?? null,
    failures,
    since,
  };
}
