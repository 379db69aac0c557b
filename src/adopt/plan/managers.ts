/** Tells which managers hold an object, and plans the marks that keep them from deleting its Namespace or CRD. */

import { type Located, locatedOf, nameOf, refOf } from '../../objects/kubernetes.js';
import { markedRelease } from '../../objects/marks.js';
import type { HeldEnclosure, Holding } from '../../ownership/enclosures.js';
import { formerOf, type Held, handoversOf } from '../../ownership/handover.js';
import { liveResourceIn } from '../../ownership/managers/manager.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { sayHoldsAround } from '../../ownership/open-steps.js';
import type { Former } from '../../ownership/record.js';
import { verdictOn } from '../../ownership/threat.js';
import type { PatchAction } from '../../plan/action.js';
import { notice, warning, withFindings } from '../../util/findings.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import type { AdoptionStep, LiveStep } from './step.js';

/** Flux removes what a field manager whose name starts with "kubectl" has written to an object that it applies. */
const MARKING_FIELD_MANAGER = 'adopt-protection';

const asFormer = ({ manager, resource }: Held): Former => ({ manager: manager.name, resource });

/** An object with no manager's marks, of a release with none, costs no request. */
export function holdingsOf(facts: Facts, step: LiveStep): Holding[] {
  const { policy, source, overrides } = facts;
  const { metadata } = step.live;
  const marked = managerMarksOn(step, metadata).map(({ manager }) => formerOf(manager, metadata));
  const runners = runnersOf(facts, step).map(asFormer);
  const adopted = (enclosure: Located) =>
    source.objects.some(({ kind, name, hook }) => kind === enclosure.kind && name === enclosure.name && !hook) &&
    !overrides.names('skip', enclosure);
  const holdings = each(handoversOf(step, metadata, [...runners, ...marked]), (handover) => {
    const { manager, isRecorded } = handover;
    const isNamed = [...policy.from, ...runners.map((runner) => runner.manager)].includes(manager.name);
    const isFormer = step.state !== 'owned' || isRecorded || isNamed;
    const holding = facts.holding(handover, step, { isFormer, setsMarks: true, adopted });
    const enclosures = each(holding.enclosures, (held) => ({
      ...held,
      isDenied: held.object.lacks !== undefined && !facts.mayPatch(held.enclosure),
    }));
    return { ...holding, enclosures };
  });
  return holdings;
}

function runnersOf({ runners, policy, history }: Facts, { state, live }: LiveStep): Held[] {
  if (state === 'owned') return runners(policy.release, history, policy.from.includes('k3s'));
  const { name, namespace } = markedRelease(live.metadata);
  return name && namespace ? runners({ name, namespace }, undefined, true) : [];
}

/** The managers that run Helm for the release whose marks the object has. */
export function runnersAmong(holdings: Holding[]): Holding[] {
  return holdings.filter(({ manager, resourceState, object }) => {
    const seen = liveResourceIn(resourceState);
    return seen && manager.ownResource?.runs?.(seen.live, object.release);
  });
}

export function formersOf(holdings: Holding[]): Former[] {
  return holdings.map(asFormer);
}

export function withEnclosuresMarked(facts: Facts, step: AdoptionStep): AdoptionStep {
  const holdings = step.holdings;
  const taken = holdings.filter(({ isRecorded }) => !isRecorded).flatMap(({ enclosures }) => enclosures);
  const beyondMarks = taken.filter((held) => held.enclosure.metadata && !held.object.lacks && !verdictOn(held));
  const warned = withFindings(step, beyondMarks.length > 0 && warning('open-step', sayHoldsAround(beyondMarks)));
  const marked = holdings.flatMap(({ enclosures }) => enclosures).filter((held) => held.object.lacks && !held.isDenied);
  if (marked.length === 0 || !can(facts.options.route, 'write') || !['adoptable', 'owned'].includes(step.state))
    return warned;
  return withFindings(
    { ...warned, actions: { ...step.actions, protect: marked.map(marking) } },
    ...marked.map(({ manager, enclosure }) =>
      notice('kept', `${manager.title} also has its ${nameOf(enclosure)}, which gets the mark against pruning`, {
        enclosure: refOf(enclosure),
      }),
    ),
  );
}

function marking({ enclosure, object }: HeldEnclosure): PatchAction {
  return {
    type: 'patch',
    target: locatedOf(enclosure),
    // Its manager goes on writing to it, and that is no race.
    precondition: { uid: enclosure.metadata?.uid ?? '' },
    patch: { metadata: object.lacks },
    fieldManager: MARKING_FIELD_MANAGER,
  };
}
