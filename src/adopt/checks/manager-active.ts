import { markedName, revisionsListing } from '../../helm/releases/history.js';
import { nameOf } from '../../objects/kubernetes.js';
import { type HeldEnclosure, type Holding, mayDelete } from '../../ownership/enclosures.js';
import { type Held, marksStop, sayManager } from '../../ownership/handover.js';
import { whyUnreadable } from '../../ownership/managers/manager.js';
import { sayCommands, sayingDone, settingMarks } from '../../ownership/open-steps.js';
import { verdictOn } from '../../ownership/threat.js';
import { dig } from '../../util/json.js';
import { each } from '../../util/unread.js';
import type { Wording } from '../../util/wording.js';
import { type AdoptionStep, isWritten } from '../plan/step.js';
import type { Advice, Check, Found } from './check.js';
import type { RunFacts } from './run-facts.js';

export interface ActiveManager {
  /** The manager and its own resource, in words. */
  who: string;
  /** What it would do. */
  harm: string;
  /** The right way, and the command for that. */
  advice: string;
  command?: string | undefined;
  /** An earlier object's finding has said it all. */
  isRepeated?: boolean;
}

type Active = Found<ActiveManager>;
type Finds = [AdoptionStep, Active][];

export const managerActive: Check<'manager-active', ActiveManager> = {
  code: 'manager-active',
  severity: 'refuse',
  rule: {
    release(run) {
      const ofObjects = run.objects.flatMap((object) =>
        activeManagersOf(object, run.wording).map((one): Finds[number] => [object, one]),
      );
      const ofHistories = overHistories(run).filter(([, one]) => !ofObjects.some(([, { who }]) => who === one.who));
      const said = new Set<string>();
      return [...ofObjects, ...ofHistories].map(([object, one]): Finds[number] => {
        const text = JSON.stringify(one);
        const isRepeated = said.has(text);
        said.add(text);
        return [object, { ...one, isRepeated }];
      });
    },
  },
  message: ({ who, harm, advice, command, isRepeated }) =>
    isRepeated ? `${who} holds it too` : `${who} ${harm}${command ? `. ${advice}: ${command}` : ''}`,
  remedy: ({ who, advice, command }): Advice[] => [
    command ? { text: `For ${who}: ${advice}:`, paste: [command] } : { text: `For ${who}: ${advice}.` },
  ],
  allowWhen: 'if you have stopped that manager in another way',
};

export function activeManagersOf(
  { state, holdings }: Pick<AdoptionStep, 'state' | 'holdings'>,
  wording: Wording,
): Active[] {
  if (state === 'skipped' || state === 'absent') return [];
  return holdings.flatMap((holding) => {
    const own = overObject(holding, state !== 'owned', wording);
    const around = holding.enclosures.flatMap((held) => overEnclosure(held, holding, wording));
    // One suspension ends both.
    return [...own, ...around.filter(({ command }) => !command || command !== own[0]?.command)];
  });
}

function overObject(holding: Holding, isAdopted: boolean, wording: Wording): Active[] {
  const { manager, isFormer, isRecorded, isBack, done } = holding;
  if (isFormer && marksStop(holding) === 'everything') return [];
  if (verdictOn(holding)) return threatBy(holding, wording);
  if (done.includes(manager.name)) return [];
  if (isBack)
    return [
      {
        who: sayManager(holding),
        harm: 'has written to it again since its adoption, and so is still active',
        advice: `Make it let go (${manager.afterwards}). Then say so`,
        command: sayCommands([sayingDone(holding)], wording),
      },
    ];
  // A lack of rights lasts, and was judged at the adoption. After any other failure, the manager could be doing anything.
  if (dig(holding.resourceState, 'isFailure')) return unreadable(holding);
  if (isRecorded || !isFormer) return [];
  // Where our marks stop a deletion, the worst is a change that the next deploy undoes, and that one sees the manager's write.
  if (marksStop(holding) === 'nothing') return unreadable(holding);
  return isAdopted ? unreadable(holding).map((one) => ({ ...one, severity: 'warn' })) : [];
}

function overEnclosure(held: HeldEnclosure, { manager, done, isRecorded }: Holding, wording: Wording): Active[] {
  const { enclosure, isSparedByMarks, isDenied } = held;
  const [who, name, deletes] = [sayManager(held), nameOf(enclosure), mayDelete(held, enclosure)];
  const harm = `can delete its ${name}, and this object with it`;
  if (deletes === false) return [];
  if (!enclosure.metadata) {
    const advice = `Let these credentials get and patch ${name}, so that it gets the mark that stops that`;
    const guess = { who, harm: `may also have its ${name}, which these credentials may not read`, advice };
    return isRecorded ? [] : [deletes ? { who, harm, advice } : { ...guess, severity: 'warn' }];
  }
  const threats = isSparedByMarks
    ? []
    : threatBy(held, wording).map((one) => ({ ...one, harm: `is active, and ${harm}` }));
  if (threats.length > 0 || !isDenied || done.includes(manager.name)) return threats;
  const advice = `These credentials may not patch ${name}, so have someone who may set the mark that stops that`;
  return [{ who, harm, advice, command: sayCommands([settingMarks(held)], wording) }];
}

function threatBy(held: Held, wording: Wording): Active[] {
  const threat = verdictOn(held)?.threat;
  if (!threat) return [];
  const command = sayCommands(threat.suspend, wording);
  const advice = [...(threat.notes ?? []), command ? 'To suspend it, run' : 'Wait until that has ended'].join('. ');
  return [{ who: sayManager(held), harm: `is active, and ${threat.text}`, advice, command }];
}

function unreadable(held: Held): Active[] {
  const why = whyUnreadable(held.resourceState);
  const advice = 'Suspend it, and run this with credentials that can get it. `kubectl adopt rbac` prints the role';
  return why ? [{ who: sayManager(held), harm: `may be active, and would then take it back: ${why}`, advice }] : [];
}

/** A manager that runs this release, or one that `--move-from` edits, undoes that whichever objects it has. */
function overHistories({ policy, objects, history, historyOf, runners: runnersOf, wording }: RunFacts): Finds {
  const listed = objects.filter(isWritten);
  const moved = each(policy.moveFrom, (release) => {
    const other = historyOf(release, listed);
    return { history: other, anchor: other && listed.find((object) => revisionsListing(other, [object]).length > 0) };
  });
  // An object that the release owns has been judged with its record, which knows what the user has called done.
  const own = { history, anchor: listed.some(({ state }) => state === 'owned') ? undefined : listed[0] };
  const found = each([own, ...moved], (one): Finds => {
    const { anchor } = one;
    if (!one.history || !anchor) return [];
    const runners = runnersOf(markedName(one.history), one.history, one !== own);
    return runners.flatMap((held) => [...threatBy(held, wording), ...unreadable(held)]).map((one) => [anchor, one]);
  });
  return found.flat();
}
