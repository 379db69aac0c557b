import type { LiveObject } from '../model/kubernetes.js';
import { refOf } from '../model/kubernetes.js';
import { sparedByUpgrade } from '../model/marks.js';
import type { Step } from '../model/plan.js';
import type { Reason } from '../model/reason.js';
import type { Release } from '../model/report.js';
import type { SinceCapture, VerifyObject } from '../model/reports/verify.js';
import type { State } from '../model/states.js';
import { classify, type Facts } from '../ownership/classify.js';
import { requireRecord } from '../ownership/record.js';
import type { History } from '../releases/history.js';
import { policyFor } from './adoption.js';

export interface VerifyOptions {
  /** Also fail on what is absent, not yet deployed or not fully guarded. */
  deployed?: boolean | undefined;
  /** Do not require Helm's ownership. */
  anyOwner?: boolean | undefined;
}

export type Problem =
  | { code: 'deleted' | 'recreated' | 'absent' | 'not-deployed' }
  | { code: 'not-owned'; reason: Reason }
  | { code: 'live-only-guard' | 'manifest-only-guard' | 'guard-lost' | 'undeployed-guard' };

export interface Verification extends Step<State>, Pick<VerifyObject, 'deployed' | 'guard' | 'adoptedBy' | 'since'> {
  failures: Problem[];
  /** What would be a failure with --deployed, or never. */
  doubts: Problem[];
}

export type Subject = Facts & { live: LiveObject | undefined; inRender: boolean; since: SinceCapture | undefined };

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
  const failures: Problem[] = [];
  const doubts: Problem[] = [];
  const strict = options.deployed ? failures : doubts;
  if (since?.fate === 'deleted' || since?.fate === 'recreated') failures.push({ code: since.fate });
  if (inRender && state === 'absent' && options.deployed) failures.push({ code: 'absent' });
  if (inRender && metadata && !options.anyOwner) {
    if (state !== 'owned') failures.push({ code: 'not-owned', reason });
    else if (!deployed) strict.push({ code: 'not-deployed' });
    else if (guard === 'live') strict.push({ code: 'live-only-guard' });
    else if (guard === 'manifest') strict.push({ code: 'manifest-only-guard' });
    else if (guard === 'none' && record?.guard === 'ours') strict.push({ code: 'guard-lost' });
    if (state === 'owned' && !deployed && guard === 'live') doubts.push({ code: 'undeployed-guard' });
  }
  return {
    ...refOf(subject),
    state,
    reason: inRender ? reason : { code: 'captured-only' },
    notes: state === 'owned' || state === 'skipped' ? notes : [],
    findings: [],
    actions: {},
    deployed,
    guard,
    adoptedBy: record?.by ?? null,
    since,
    failures,
    doubts,
  };
}
