/** What the user still has to do until a former manager has let go. Only the steps that are safe now are named. */

import { nameOf, someNames } from '../objects/kubernetes.js';
import { HANDED_OVER } from '../objects/marks.js';
import { groupBy } from '../util/collections.js';
import type { Wording } from '../util/wording.js';
import { type HeldEnclosure, type Holding, mayDelete } from './enclosures.js';
import { type Handover, type Held, sayManager } from './handover.js';
import { annotating, patching } from './managers/commands.js';
import { type Command, type Threat, type UserStep, whyUnreadable } from './managers/manager.js';
import { verdictOn } from './threat.js';

export interface OpenStep extends Pick<UserStep, 'text' | 'commands'> {
  /** The manager, and its own resource where that is known. */
  who: string;
  /** The cluster cannot show that it is done, so the command is the user's word for that. */
  needsWord: boolean;
}

/** A step waits until no object of the same manager has an earlier one. */
const ORDER = ['suspend', 'first', undefined, 'later', 'last'] as const;
type Ordered = Pick<UserStep, 'text' | 'commands'> & { when?: (typeof ORDER)[number]; needsWord?: boolean };

/** For each object, given by its holdings, the steps that are due. */
export function openSteps(objects: Holding[][]): OpenStep[][] {
  const all = objects.map((holdings) =>
    holdings.flatMap((holding) =>
      [...stepsOf(holding), ...holding.enclosures.flatMap((held) => enclosureSteps(held, holding))].map((step) => ({
        ...step,
        who: sayManager(holding),
        rank: ORDER.indexOf(step.when),
      })),
    ),
  );
  const due = new Map(
    groupBy(all.flat(), ({ who }) => who).map((same) => [
      same[0].who,
      same.reduce<number>((least, { rank }) => Math.min(least, rank), ORDER.length),
    ]),
  );
  return all.map((steps) =>
    steps
      .filter(({ who, rank }) => rank === due.get(who))
      .map(({ who, text, commands, needsWord = false }) => ({ who, text, commands, needsWord })),
  );
}

function stepsOf(holding: Holding): Ordered[] {
  const { manager, object, done, resourceState, enclosures } = holding;
  const verdict = verdictOn(holding);
  if (verdict?.threat) return [suspension(holding, verdict.threat)];
  if (done.includes(manager.name) || (manager.endsWithMarks && !object.isMarked)) return [];
  if (verdict && !verdict.next) return [];
  // Without its marks, the object would be pruned as soon as it left the source.
  if (object.isMarked && object.lacks) return marking(holding);
  if (verdict?.next) return [verdict.next];
  const why = whyUnreadable(resourceState);
  const unmarked = enclosures.filter(({ enclosure, object }) => enclosure.metadata && !object.lacks);
  const around = unmarked.length > 0 ? `. ${sayHoldsAround(unmarked)}` : '';
  const text = `${manager.afterwards}${around}. The cluster cannot show when that is done${why ? ` (${why})` : ''}, so say it then`;
  return [{ text, commands: [sayingDone(holding)], needsWord: true }];
}

function enclosureSteps(held: HeldEnclosure, { manager, done }: Holding): Ordered[] {
  if (!held.enclosure.metadata || mayDelete(held, held.enclosure) === false) return [];
  const verdict = held.isSparedByMarks ? undefined : verdictOn(held);
  if (done.includes(manager.name) && !verdict?.threat) return [];
  const steps = verdict?.threat
    ? [suspension(held, verdict.threat)]
    : held.object.lacks
      ? marking(held)
      : [verdict?.next ?? []].flat();
  const isAboutIt = ({ when }: Ordered) => when !== 'last';
  return steps.filter(isAboutIt).map((step) => ({ ...step, text: `for its ${nameOf(held.enclosure)}, ${step.text}` }));
}

function suspension({ manager }: Held, threat: Threat): Ordered {
  const then = threat.suspend.length > 0 ? 'Suspend it' : 'Wait until that has ended';
  const text = [`it is active, and ${threat.text}`, ...(threat.notes ?? [])].join('. ');
  return {
    text: `${text}. ${then}, and then adopt again with --from ${manager.name}`,
    commands: threat.suspend,
    when: 'suspend',
  };
}

function marking(held: Held): Ordered[] {
  const text = `set the marks that keep ${held.manager.title} from deleting it`;
  return [{ text, commands: [settingMarks(held)], when: 'first' }];
}

export function settingMarks({ object }: Held): Command {
  return patching(object, { metadata: object.lacks });
}

export function sayingDone({ object, done, manager }: Handover): Command {
  return annotating(object, HANDED_OVER, [...done, manager.name].join(','));
}

/** For the enclosures that no mark protects. */
export function sayHoldsAround(enclosures: HeldEnclosure[]): string {
  const names = someNames(enclosures.map(({ enclosure }) => enclosure));
  return `It also has ${names}: do not let it delete that, since this object would go too`;
}

/** One line for a shell, or undefined where there is no command. */
export function sayCommands(commands: Command[] | undefined, { command }: Wording): string | undefined {
  return commands?.map((words) => command('kubectl', ...words)).join(' && ') || undefined;
}

export function sayOpenStep({ who, text, commands }: OpenStep, wording?: Wording): string {
  const line = wording && sayCommands(commands, wording);
  return `still to do for ${who}: ${text}${line ? `: ${line}` : ''}`;
}
