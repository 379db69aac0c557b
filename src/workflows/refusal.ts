import { unique } from '../model/collections.js';
import { Refusal } from '../model/errors.js';
import { nameOf } from '../model/kubernetes.js';
import type { PlanObject } from '../model/report.js';
import { columns, commandLine, count, indent, oneLine } from '../model/text.js';
import { isRefused } from './carry-out.js';
import { type MoveDecision, moveSteps } from './moves.js';
import type { Observed } from './observe.js';
import type { Session } from './session.js';

export function listReasons(objects: PlanObject<string>[]): string {
  return indent(columns(objects.map((object) => [nameOf(object), object.reason])));
}

/** Every conflict and every blocked object in one message, with what to do about each kind. */
export function refusalOf(session: Session, steps: (Observed & MoveDecision)[], effect: string): Refusal {
  const conflicts = steps.filter(({ state }) => state === 'conflict');
  const blocked = steps.filter(({ state }) => state === 'blocked');
  const headline = [
    conflicts.length > 0 && `${count(conflicts.length, 'object belongs', 'objects belong')} to someone else`,
    blocked.length > 0 && `${count(blocked.length, 'object is', 'objects are')} blocked`,
  ];

  const remedies = conflicts.flatMap(({ owners }) => {
    const managers = (owners?.claims ?? []).map(
      ({ manager }) => `To take it from ${manager.title}: ${manager.letGo} Then add --from ${manager.name}`,
    );
    if (!owners?.release) return managers;
    const { name = session.release.name, namespace = session.release.namespace } = owners.release;
    return [
      `Rename it in this chart, or move it on purpose: --from-release ${oneLine(commandLine([`${namespace}/${name}`]))}`,
      ...managers,
    ];
  });
  const held = conflicts.filter(({ heldBy }) => heldBy);
  if (held[0]?.heldBy) remedies.push(moveSteps(session, held, held[0].heldBy));
  if (blocked.some(({ live }) => live?.metadata.deletionTimestamp))
    remedies.push('Wait until what is being deleted is gone; Helm then creates it anew.');
  if (blocked.some(({ live }) => !live?.metadata.deletionTimestamp)) {
    remedies.push(
      'Make the chart agree with the live object in those fields, or leave them out of it. `kubectl adopt diff` shows both sides.',
    );
  }
  return new Refusal(
    `${headline.filter(Boolean).join(', and ')}. ${effect}\n\n${listReasons(steps.filter(isRefused))}`,
    unique(remedies).join('\n\n'),
  );
}
