import { claimsOn } from '../managers/claims.js';
import { flux, threatToHistory } from '../managers/flux.js';
import type { Hold, Manager, OwnResource } from '../managers/manager.js';
import { groupBy } from '../model/collections.js';
import { count } from '../model/text.js';
import type { Wording } from '../model/wording.js';
import { formerOf, handoverOf, helmReleaseIn, holdOf, type Sighting, sayResource } from '../ownership/handover.js';
import { revisionsListing } from '../plan/history.js';
import type { Check, Found } from './check.js';
import type { CheckedObject, RunFacts } from './facts.js';

export interface ActiveManager {
  /** The manager and its own resource, in words. */
  who: string;
  /** What it would do, or else why that is not known. */
  threat?: string | undefined;
  unreadable?: string | undefined;
  suspend?: string | undefined;
  resume?: string | undefined;
  /** How many more objects of the run it holds. */
  others: number;
}

type Finds = [CheckedObject, Found<ActiveManager>][];

export const managerActive: Check<'manager-active', ActiveManager> = {
  code: 'manager-active',
  severity: 'refuse',
  rule: {
    async release(run) {
      const [ofHistories, ofObjects] = await Promise.all([overHistories(run), overObjects(run)]);
      return [
        ...ofHistories,
        ...ofObjects.filter(([, { who }]) => !ofHistories.some(([, known]) => known.who === who)),
      ];
    },
  },
  message({ who, threat, unreadable, suspend, resume, others }) {
    if (!threat) return `${who} may be active, and would then take it back: ${unreadable}`;
    const more = others > 0 ? `. It holds ${count(others, 'more object')} of this run` : '';
    return `${who} is active, and ${threat}${more}. To suspend it, run: ${suspend}${resume ? ` ; to resume it once \`verify\` names no more steps: ${resume}` : ''}`;
  },
  remedy: ({ who, suspend }) => [
    suspend
      ? { text: `Suspend ${who}, and run this again:`, paste: [suspend], harmless: true }
      : { text: `Make sure that ${who} is suspended.` },
  ],
};

export function activeManager(
  manager: Manager,
  resource: OwnResource,
  sighting: Sighting,
  threat: Hold['threat'],
  { command }: Wording,
): ActiveManager[] {
  const who = `${manager.title}'s ${sayResource(resource)}`;
  if (typeof sighting === 'object' && 'unreadable' in sighting)
    return [{ who, unreadable: sighting.unreadable, others: 0 }];
  if (!threat) return [];
  const [suspend, resume] = [threat.suspend, threat.resume].map((words) => words && command('kubectl', ...words));
  return [{ who, threat: threat.text, suspend, resume, others: 0 }];
}

/** `--move-from` edits a history, and the HelmRelease of that would undo the move at once. */
async function overHistories({ policy, objects, historyOf, managerResource, wording }: RunFacts): Promise<Finds> {
  const moving = objects.filter(({ state }) => state !== 'skipped');
  const found = policy.moveFrom.map(async (release): Promise<Finds> => {
    const history = await historyOf(release, moving);
    const resource = history && helmReleaseIn(history);
    const anchor = resource && moving.find((object) => revisionsListing(history, [object]).length > 0);
    if (!anchor) return [];
    const sighting = await managerResource(resource);
    const threat = typeof sighting === 'object' && 'live' in sighting ? threatToHistory(sighting.live) : undefined;
    return activeManager(flux, resource, sighting, threat, wording).map((one) => [
      anchor,
      { ...one, severity: threat ? 'refuse' : 'warn' },
    ]);
  });
  return (await Promise.all(found)).flat();
}

async function overObjects({ objects, managerResource, wording }: RunFacts): Promise<Finds> {
  const found = objects.flatMap((object) => {
    const metadata = object.state === 'skipped' ? undefined : object.live?.metadata;
    const handovers = metadata
      ? claimsOn(object, metadata).flatMap(({ manager }) => handoverOf(object, metadata, formerOf(manager, metadata)))
      : [];
    return handovers.map(async (handover): Promise<Finds> => {
      const { manager, resource, done } = handover;
      // Nothing that a Kustomization says could be a threat, and a routine deploy must not pay for asking.
      if (!resource || resource.kind === 'Kustomization' || done.includes(manager.name)) return [];
      const sighting = await managerResource(resource);
      const active = activeManager(manager, resource, sighting, holdOf(handover, sighting)?.threat, wording);
      const isNews = ({ threat }: ActiveManager) => threat !== undefined || object.state !== 'owned';
      return active.filter(isNews).map((one) => [object, { ...one, severity: 'warn' }]);
    });
  });
  const all = (await Promise.all(found)).flat();
  return groupBy(all, ([, { who }]) => who).map(([[object, first], ...others]) => [
    object,
    { ...first, others: others.length },
  ]);
}
