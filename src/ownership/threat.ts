/** What a manager would do to an object now. Whatever applies the manager's own resource has a say in that too. */

import type { LiveObject } from '../objects/kubernetes.js';
import { type Handover, type Held, heldObject, sayManager } from './handover.js';
import { refOfResource } from './managers/commands.js';
import {
  type Intent,
  type LiveResource,
  liveResourceIn,
  type Parent,
  type Threat,
  type UserStep,
} from './managers/manager.js';

/** With neither field, the manager has let go. */
export type Verdict = Pick<Intent, 'threat' | 'next'>;

type ParentHold = Parent & { verdict: Verdict | undefined };

/** Undefined where we cannot see the manager's resource. */
export function verdictOn({ manager, resourceState, object }: Omit<Held, 'resource'>): Verdict | undefined {
  if (resourceState === 'gone') return {};
  const seen = liveResourceIn(resourceState);
  const hold = seen && manager.ownResource?.intentFor(seen, object);
  if (!seen || !hold?.threat) return hold;

  const { threat, suspendedBy, next } = hold;
  const parents = parentsHolding(seen);
  const active = parents.filter(({ verdict }) => verdict?.threat);
  if (!suspendedBy) return { threat: through(threat.editsSource ? active : [], threat, parents) };
  const undoing = active.filter((parent) => undoes(parent, seen.live, suspendedBy));
  if (undoing.length === 0) return { next: next?.deletes ? deletion(next, seen.live, parents) : next };
  const text = `${threat.text}, once ${undoing.map(sayManager).join(' and ')} has undone its suspension`;
  return { threat: through(undoing, { ...threat, text }, parents) };
}

function parentsHolding({ live, parents }: LiveResource): ParentHold[] {
  return parents
    .map((parent) => {
      const object = heldObject(refOfResource(live), live.metadata, parent.manager);
      return {
        ...parent,
        verdict: verdictOn({ manager: parent.manager, resourceState: parent.resourceState, object }),
      };
    })
    .filter(({ verdict }) => !verdict || verdict.threat || verdict.next);
}

function undoes({ manager, resourceState }: Parent, child: LiveObject, path: string[]): boolean {
  const seen = liveResourceIn(resourceState);
  return Boolean(seen && manager.ownResource?.undoes?.(seen.live, child, path));
}

/** The parents are stopped first, or they would undo what follows. */
function through(stopped: ParentHold[], threat: Threat, all: ParentHold[]): Threat {
  const before = stopped.flatMap(({ verdict }) => verdict?.threat ?? []);
  const unseen = threat.editsSource ? all.filter(({ verdict }) => !verdict) : [];
  return {
    text: threat.text,
    suspend: [...before.flatMap(({ suspend }) => suspend), ...threat.suspend],
    notes: [
      ...stopped.map((parent) => `${sayManager(parent)} would undo a suspension, so it is stopped first`),
      ...unseen.map((parent) => `${sayManager(parent)} may undo a suspension, so make it in that source too`),
      ...before.flatMap(({ notes = [] }) => notes),
      ...(threat.notes ?? []),
    ],
  };
}

/** A resource that is deleted while its source still has it comes back, and then is not suspended. */
function deletion(step: UserStep, { kind }: LiveObject, parents: ParentHold[]): UserStep {
  if (parents.length === 0) return step;
  const first = `Do not delete the ${kind} before it has left the source of ${parents.map(sayManager).join(' and ')}, which would create it again`;
  return { ...step, text: `${step.text}. ${first}`, commands: [] };
}

/** Without our marks it would delete the object, or the user has said that the object has left its source. */
export function wouldPrune({ manager, resourceState, object, done }: Handover & Held): boolean {
  const seen = liveResourceIn(resourceState);
  return Boolean(seen ? manager.ownResource?.intentFor(seen, object).wouldPrune : done.includes(manager.name));
}
