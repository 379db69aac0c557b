/** All that a run has to say about an object or about itself is a finding. docs/findings.md explains each code. */

import { groupBy } from './collections.js';

export const SEVERITIES = ['refuse', 'warn', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Each of these has a file in `adopt/checks/`, with its rule and its remedy. */
export const CHECK_CODES = [
  'helm-fails',
  'install-differs',
  'not-atomic',
  'not-exact',
  'secret-overwrite',
  'selector-merge',
  'container-merge',
  'crd-overwrite',
  'loses-adopted',
  'hook-replaces',
  'loses-volume',
  'abandons-volume',
  'stalled-rollout',
  'cascade',
  'in-use',
  'delete',
  'no-endpoints',
  'loses-address',
  'unselected',
  'downgrade',
  'new-arguments',
  'mixed-pod',
  'stale-crd',
  'restart',
  'changed-config',
  'twin',
  'left-behind',
  'manager-active',
  'contested',
  'unguarded',
  'no-rollback',
] as const;

/** These come up while a run reads, plans or writes. None refuses by default, and a report repeats them as `warnings`. */
const WARNING_CODES = [
  'unchecked',
  'assumed',
  'earlier-run',
  'open-step',
  'doubtful-owner',
  'terminating',
  'rendered-twice',
  'rewritten',
  'weak-guard',
  'partial-record',
  'prunable',
  'kept',
  'not-applied',
  'as-asked',
  'after-failure',
  'lost-reply',
  'not-running',
  'not-exported',
  'not-locked',
  'to-clean-up',
] as const;

export const FINDING_CODES = [...CHECK_CODES, ...WARNING_CODES] as const;
export type CheckCode = (typeof CHECK_CODES)[number];
export type WarningCode = (typeof WARNING_CODES)[number];
export type FindingCode = CheckCode | WarningCode;

/** In `--allow` and `--fail-on`, this stands for all of `WARNING_CODES`. */
const OTHER_WARNING = 'other-warning';
export const NAMEABLE_CODES: string[] = [...FINDING_CODES, OTHER_WARNING];

export function standsFor(named: string, code: FindingCode): boolean {
  return named === code || (named === OTHER_WARNING && isWarning({ code }));
}

export interface Finding {
  code: FindingCode;
  severity: Severity;
  message: string;
  /** What the message says, as data. A decision goes by this, and never by the message. */
  details: object;
  /** Another finding's remedy ends this one too, so it needs none of its own. */
  isCovered?: boolean;
  /** The flag that has made a refusal of it. */
  refusedBy?: string;
}

export function warning(code: WarningCode, message: string, details: object = {}): Finding {
  return { code, severity: 'warn', message, details };
}

/** What the user asked for, or can do nothing about. `--strict` does not refuse it. */
export function notice(code: WarningCode, message: string, details: object = {}): Finding {
  return { code, severity: 'info', message, details };
}

export function isWarning({ code }: { code: string }): boolean {
  return WARNING_CODES.includes(code as WarningCode);
}

export function refuses({ severity }: { severity: Severity }): boolean {
  return severity === 'refuse';
}

/** A finding, or what a condition gives in its place. */
export type MaybeFinding = Finding | false | '' | 0 | null | undefined;

/** The findings among these, each once. */
export function findingsAmong(candidates: MaybeFinding[]): Finding[] {
  const found = candidates.filter((one): one is Finding => Boolean(one));
  return groupBy(found, ({ code, message }) => `${code} ${message}`).map(([first]) => first);
}

export function withFindings<T extends { findings: Finding[] }>(holder: T, ...more: MaybeFinding[]): T {
  return more.some(Boolean) ? { ...holder, findings: findingsAmong([...holder.findings, ...more]) } : holder;
}
