import { nameOf } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { type Finding, findingsAmong, type MaybeFinding } from '../util/findings.js';
import type { OwnerMark } from './managers/manager.js';
import type { ManagerMark } from './managers/marks.js';

/** A summary lists them in this order: the written state, the state that awaits that write, then the others. */
export const STATES = ['adopted', 'adoptable', 'owned', 'absent', 'conflict', 'blocked', 'skipped'] as const;
export type State = (typeof STATES)[number];

/** Everyone else who owns an object. */
export interface Owners {
  release?: Partial<Release> | undefined;
  marks: ManagerMark[];
}

const PLAIN_REASONS = {
  'generated-name': 'has generateName: Helm checks no ownership',
  hook: 'a hook: Helm checks no ownership',
  'helm-record': "is one of Helm's own release records, which are never stamped",
  'chart-crd': "in the chart's crds/: Helm never owns it",
  'left-out': 'is left out of the release (--skip)',
  absent: 'Helm will create it',
  owned: 'already belongs to this release',
  'guarded-now': 'has the marks of this release, but is in no deployed revision, so it gets the guard',
  mended: 'already belongs to this release; its guard or marks are mended',
  unowned: 'had no owner',
  terminating: 'is being deleted',
  'no-room': 'metadata.annotations: no room for the record within the 256 KiB limit; remove a large annotation',
  findings: 'is refused',
  locked: 'is locked',
};

/** Why a rendered object is in its state. */
export type Reason =
  | { code: Exclude<keyof typeof PLAIN_REASONS, 'chart-crd' | 'hook'> }
  /** `runsAt` are those of its events that this run has. */
  | { code: 'hook'; runsAt?: string[] }
  | ChartCrd
  /** `gone` is a release that the marks name, and that Helm no longer has. */
  | { code: 'other-owner' | 'taken'; owners: Owners; gone?: Release }
  | { code: 'still-listed' | 'foreign-hook'; release: Release }
  | { code: 'dropped'; kept: boolean }
  | Superseded;

/** --prune deletes it. One that `isEarly` cannot stand beside its successor. */
export interface Superseded {
  code: 'superseded';
  successor: ObjectRef;
  isEarly: boolean;
}

export interface ChartCrd {
  code: 'chart-crd';
  /** It is missing, and we or Helm's install will create it. */
  creates?: boolean;
  /** We write it before Helm starts. With `retires` it loses a version after Helm. */
  isApplied?: boolean;
  retires?: boolean;
  /** Where nobody will apply it: the fields in which the live one differs, or none if that is missing. */
  staleFields?: string[] | undefined;
  obstacle?: CrdObstacle;
}

/** Why we do not apply it. A `migration` takes our own deploy, and rights on all its resources. */
export interface CrdObstacle {
  by: 'route' | 'rights' | 'migration' | 'objection' | 'server';
  why?: string;
}

export interface Decision {
  state: State;
  reason: Reason;
  findings: Finding[];
}

export function decided(state: State, reason: Reason, ...findings: MaybeFinding[]): Decision {
  return { state, reason, findings: findingsAmong(findings) };
}

export function sayReason(reason: Reason): string {
  switch (reason.code) {
    case 'other-owner':
    case 'taken': {
      const owners = `${reason.code === 'taken' ? 'from' : 'belongs to'} ${ownerNames(reason.owners).join(' and ')}`;
      return reason.gone ? `${owners}; ${describeRelease(reason.gone)} no longer exists` : owners;
    }
    case 'still-listed':
      return `is still in the stored manifest of ${describeRelease(reason.release)}, whose uninstall would delete it`;
    case 'foreign-hook':
      return `is a hook of ${describeRelease(reason.release)}, which deletes and recreates it`;
    case 'hook':
      return reason.runsAt?.length ? `a hook: Helm runs it at ${reason.runsAt.join(' and ')}` : PLAIN_REASONS.hook;
    case 'chart-crd':
      return reason.isApplied ? "in the chart's crds/: it is applied before Helm starts" : PLAIN_REASONS[reason.code];
    case 'dropped':
      return `is no longer rendered, so the upgrade ${reason.kept ? 'leaves it behind (it says keep)' : 'deletes it'}`;
    case 'superseded':
      return `is superseded by ${nameOf(reason.successor)}, so --prune deletes it ${reason.isEarly ? 'to make room for that' : 'once the new version is healthy'}`;
    default:
      return PLAIN_REASONS[reason.code];
  }
}

/** The owners in words, as the record stores them. */
export function ownerNames({ release, marks }: { release?: Owners['release']; marks: OwnerMark[] }): string[] {
  const managers = marks.map(({ manager, evidence }) => `${manager.title} (${evidence})`);
  return release ? [describeRelease(release), ...managers] : managers;
}
