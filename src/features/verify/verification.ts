import { policyFor } from '../../adoption/step.js';
import { type Fact, finding } from '../../model/finding.js';
import { type LiveObject, refOf } from '../../model/kubernetes.js';
import { sparedByUpgrade } from '../../model/marks.js';
import { type Classifiable, classify } from '../../ownership/classify.js';
import { missingGuard } from '../../ownership/guard.js';
import { contestants } from '../../ownership/protection.js';
import type { Claim, Reason } from '../../ownership/reason.js';
import { requireRecord } from '../../ownership/record.js';
import type { State } from '../../ownership/states.js';
import type { Step } from '../../plan/plan.js';
import type { History } from '../../releases/history.js';
import type { Release } from '../../report/schema.js';
import type { SinceCapture, VerifyObject } from './schema.js';

export interface VerifyOptions {
  /** Also fail on what is absent, not yet deployed or not fully guarded. */
  deployed?: boolean | undefined;
  /** Do not require Helm's ownership. */
  anyOwner?: boolean | undefined;
}

export type VerifyProblem =
  | { code: 'deleted' | 'recreated' | 'absent' | 'not-deployed' }
  | { code: 'not-owned'; reason: Reason }
  | { code: 'live-only-guard' | 'manifest-only-guard' | 'guard-lost' | 'undeployed-guard' | 'record-erased' }
  | { code: 'renewed-mark'; claim: Claim };

export interface Verification extends Step<State>, Pick<VerifyObject, 'deployed' | 'guard' | 'adoptedBy' | 'since'> {
  failures: VerifyProblem[];
  /** What would be a failure with --deployed, or never. */
  doubts: VerifyProblem[];
}

export type Subject = Classifiable & {
  live: LiveObject | undefined;
  inRender: boolean;
  since: SinceCapture | undefined;
  /** The former release, if its history still has the object. */
  listedBy: Release[];
};

/** Judges by what the cluster holds now, never by what an earlier run reported. */
export function verifyObject(
  subject: Subject,
  release: Release,
  history: History | undefined,
  options: VerifyOptions,
): Verification {
  const { state, reason, notes } = classify(subject, policyFor(release));
  const { since, inRender } = subject;
  const metadata = state === 'skipped' ? undefined : subject.live?.metadata;
  const copies = history?.deployed?.copiesOf(subject) ?? [];
  const deployed = copies.length > 0;
  const inManifest = deployed && copies.every(({ keep }) => keep);
  const guard =
    metadata && sparedByUpgrade(metadata) ? (inManifest ? 'both' : 'live') : inManifest ? 'manifest' : 'none';

  const record = metadata && requireRecord(subject, metadata);
  const ours = metadata && state === 'owned' && inRender && !options.anyOwner;
  const missing = ours ? missingGuard(subject, metadata, copies, history) : [];
  const contested = ours && (record || missing.length > 0) ? contestants(subject, metadata) : [];
  const failures: VerifyProblem[] = [];
  const doubts: VerifyProblem[] = [];
  const strict = options.deployed ? failures : doubts;
  if (since?.fate === 'deleted' || since?.fate === 'recreated') failures.push({ code: since.fate });
  if (inRender && state === 'absent' && options.deployed) failures.push({ code: 'absent' });
  if (inRender && metadata && !options.anyOwner) {
    if (state !== 'owned') failures.push({ code: 'not-owned', reason });
    else if (!deployed) strict.push({ code: 'not-deployed' });
    else if (guard === 'live') strict.push({ code: 'live-only-guard' });
    else if (guard === 'manifest') strict.push({ code: 'manifest-only-guard' });
    else if (guard === 'none' && missing.length > 0) strict.push({ code: 'guard-lost' });
    if (missing.includes('record')) strict.push({ code: 'record-erased' });
    for (const { claim, renewed } of contested) if (renewed) strict.push({ code: 'renewed-mark', claim });
    if (state === 'owned' && !deployed && guard === 'live') doubts.push({ code: 'undeployed-guard' });
  }
  const facts: Fact[] = [
    ...contested,
    ...subject.listedBy.map((other) => ({ code: 'contested', release: other }) as const),
  ];
  if (missing.length > 0) facts.push({ code: 'unguarded', missing });
  return {
    ...refOf(subject),
    state,
    reason: inRender ? reason : { code: 'captured-only' },
    notes: state === 'owned' || state === 'skipped' ? notes : [],
    findings: facts.map(finding),
    actions: {},
    deployed,
    guard,
    adoptedBy: record?.by ?? null,
    since,
    failures,
    doubts,
  };
}
