import { Failure, Refusal } from '../../model/errors.js';
import { nameOf, refOf } from '../../model/kubernetes.js';
import { describeRelease, RESOURCE_POLICY } from '../../model/marks.js';
import { columns, indent } from '../../model/text.js';
import type { Wording } from '../../model/wording.js';
import type { Outcome } from '../../report/outcome.js';
import type { ReportedObject } from '../../report/schema.js';
import type { HandoverNote, HandoverReason, HandoverStep } from './plan.js';

/** What the reports of `rename` and `disown` share. */

export function handedOverObject<S extends string>(step: HandoverStep<S>): ReportedObject<S> {
  const written = step.state === 'renamed' || step.state === 'disowned';
  const [reason, warnings] = [sayHandoverReason(step.reason, written), step.notes.map(sayHandoverNote)];
  return { ...refOf(step), state: step.state, reason, warnings, findings: [] };
}

/** Hooks that ran and went, and what an old revision had and Helm deleted, would only be noise. */
export function isWorthReporting({ live, current }: HandoverStep<string>): boolean {
  return live !== undefined || current !== undefined;
}

export function listBlocked(steps: HandoverStep<string>[]): string {
  const blocked = steps.filter(({ state }) => state === 'blocked');
  return indent(columns(blocked.map((step) => [nameOf(step), sayHandoverReason(step.reason)])));
}

/** A lock, or what stopped the run. */
export function handoverFailure(
  { steps, release, failure, wrote }: Outcome<HandoverStep<string>>,
  { ours }: Wording,
): Failure | undefined {
  const locked = steps.filter(({ reason }) => reason.code === 'locked');
  if (locked.length > 0) {
    const unlock = ours('lock', release.name, '--remove', '-n', release.namespace);
    return new Refusal(
      `the release is locked. Nothing was changed.\n\n${listBlocked(locked)}`,
      `Unlock it first:\n  ${unlock}`,
    );
  }
  if (!failure || !wrote) return failure;
  const rerun = failure.remedy?.includes('again') ? [] : ['Run the same command again to finish.'];
  return new Failure(failure.message, [failure.remedy ?? [], rerun].flat().join('\n\n'), failure);
}

export function sayHandoverReason(reason: HandoverReason, written = false): string {
  switch (reason.code) {
    case 'marked':
      return `${written ? 'belonged' : 'belongs'} to this release`;
    case 'unmarked':
      return "has none of Helm's marks";
    case 'leftovers':
      return "belongs to no release, but has leftovers of Helm's or the guard's";
    case 'has-new-name':
      return 'has the new name already';
    case 'missing':
      return 'does not exist';
    case 'locked':
      return 'is locked to this release';
    case 'other-release':
      return `belongs to ${describeRelease(reason.release)}, and is left as it is`;
    case 'name-in-name':
      return "has the release's name in its own, which the next upgrade may change";
    case 'name-in-selector':
      return "has the release's name in its selector, which the next upgrade may change";
    case 'namespace-may-follow':
      return "takes its namespace from the release's, or may: an upgrade would create it anew in the other, and delete it here";
    case 'not-rendered':
      return reason.successor
        ? `would be created anew as ${nameOf(reason.successor)}`
        : 'is not rendered under the new name, and would leave the release';
    case 'selector-changes':
      return `its selector would change${reason.workload ? ', and cannot in place' : ''}`;
  }
}

export function sayHandoverNote(note: HandoverNote): string {
  switch (note.code) {
    case 'keep-stays':
      return `its ${RESOURCE_POLICY} is yours or the chart's, and stays`;
    case 'goes-with':
      return `the release still has ${nameOf(note.container)}, and deleting that deletes this too: disown it as well`;
    case 'protection-stays':
      return `still has ${note.keys.join(', ')}, set at adoption to keep its former manager off; remove that to hand it back`;
    case 'name-in-pods':
      return "has the release's name in its pod template, so the next upgrade may restart its pods";
    case 'stays-in-namespace':
      return "stays where it is: only the release's records move";
    case 'also-managed':
      return `is also managed by ${note.manager}; if that deploys this release, change it there too, or it will install it again`;
    case 'reply-lost':
      return 'the reply to its patch was lost, so it may have been written: run this again to find out';
  }
}
