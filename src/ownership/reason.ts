import type { Failure } from '../model/errors.js';
import type { HelmFailure } from '../model/finding.js';
import type { ObjectRef, Release } from '../report/schema.js';

/** Another manager's mark on an object. */
export interface Claim {
  manager: { name: string; title: string };
  evidence: string;
}

/** Everyone else who owns an object. */
export interface Owners<C extends Claim = Claim> {
  release?: Partial<Release> | undefined;
  claims: C[];
}

/** Why an object is in its state. */
export type Reason =
  | { code: 'generated-name' | 'hook' | 'helm-record' | 'chart-crd' | 'left-out' }
  | { code: 'absent' | 'owned' | 'unowned' | 'terminating' | 'no-room' | 'findings' | 'locked' }
  /** `gone` is a release that the marks name, and that Helm no longer has. */
  | { code: 'other-owner' | 'taken'; owners: Owners; gone?: Release }
  | { code: 'held' | 'foreign-hook'; release: Release }
  | { code: 'guarded-now' | 'mended' }
  | { code: 'dropped'; kept: boolean }
  | { code: 'captured-only' }
  | { code: 'never-adopted' | 'missing' | 'not-owned' | 'not-adopted' | 'adopted-elsewhere' | 'deletable' }
  | { code: 'no-guard' | 'users-keep' | 'charts-keep' | 'guard-ends' }
  | { code: 'adopted-by'; by: string; at: string };

/** What else to know about an object. A report lists these as its `warnings`. */
export type Note =
  | { code: 'hook-replaces' | 'terminating' | 'made-by-kubernetes' | 'not-owned' }
  | { code: 'leftover-label'; value: string }
  | { code: 'weak-claim'; claim: Claim }
  | { code: 'still-managed'; manager: string }
  | { code: 'takes-back'; release: Release }
  | { code: 'rendered-twice'; copies: number }
  | { code: 'claims-not-saved' | 'claims-not-restored' | 'claims-not-returned' | 'keep-stays' | 'reply-lost' }
  | { code: 'stale' | 'exact-drops' | 'recreate-drops' | 'restored-after-helm'; fields: string[] }
  | { code: 'crd-changes'; failures: HelmFailure[] }
  | {
      code:
        | 'dry-run-forbidden'
        | 'unknown-hook'
        | 'kept-when-skipped'
        | 'recreate-resumed'
        | 'put-back'
        | 'rollback-strips';
    }
  | { code: 'unchecked'; detail: string }
  | { code: 'recreated'; fields: string[] }
  | { code: 'endpoints-gap'; services: ObjectRef[] }
  | { code: 'new-claims'; names: string[] };

/** What to know about a run as a whole. */
export type Notice =
  | { code: 'helm-missing' | 'first-install-render' | 'history-unreadable' | 'slow-stdin' }
  | { code: 'no-identity'; failure?: Failure | undefined }
  | { code: 'ignored-variables'; names: string[] }
  | { code: 'pods-unreadable'; namespace: string }
  | { code: 'values-rewritten'; objects: { kind: string; name: string; fields: string[] }[] }
  | { code: 'other-server'; server: string }
  | { code: 'damaged-record' | 'would-fail'; failure: Failure };
