/** What the checks of hooks share. Helm deletes the live object of a hook's name, before or after it runs the hook. */

import { referencesOf } from '../../objects/apps/references.js';
import { keyOf } from '../../objects/kubernetes.js';
import { isPresent, type Present } from '../../objects/manifests/observed.js';
import { HOOK } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { type AdoptionStep, isAdopting, isWritten } from '../plan/step.js';
import type { Advice, Refused } from './check.js';
import { contentAfter } from './outlook.js';
import type { RunFacts } from './run-facts.js';
import { runsForGood } from './successions.js';

/** The hooks that have the name of a live object. One that `--skip` names still runs where Helm does not show it to us. */
export function collidingHooks({ objects, hookEvents, canSkipHooks }: RunFacts): (AdoptionStep & Present)[] {
  const runs = ({ reason, rendered }: AdoptionStep) =>
    reason.code === 'hook' || (reason.code === 'left-out' && rendered.hook && !canSkipHooks);
  return hookEvents.length === 0 ? [] : objects.filter(isPresent).filter(runs);
}

/** Those that run now, over what an earlier run of the same hook has left. */
export function ownHooks(run: RunFacts): (AdoptionStep & Present)[] {
  return collidingHooks(run).filter(
    (hook) => runsNow(hook, run) && hook.live.metadata.annotations?.[HOOK] !== undefined,
  );
}

export function isUsedByWorkload(hook: ObjectRef, { objects }: RunFacts): boolean {
  return objects
    .filter((object) => isWritten(object) && runsForGood(object))
    .some((workload) => referencesOf(workload, contentAfter(workload)).some((ref) => keyOf(ref) === keyOf(hook)));
}

export function withoutHook({ each }: Refused, canSkip: boolean): Advice {
  return canSkip
    ? { text: 'Give the hook another name in the chart, or leave it out with:', paste: [each('skip')] }
    : {
        text: "Give the hook another name in the chart, or run none of its hooks, with Helm's:",
        paste: ['--no-hooks'],
      };
}

function eventsNow({ rendered }: AdoptionStep, { hookEvents }: RunFacts): string[] {
  const events = String(rendered.annotations[HOOK] ?? `pre-${hookEvents[0]}`).split(',');
  return events
    .map((event) => event.trim().toLowerCase())
    .filter((event) => hookEvents.some((now) => event.endsWith(`-${now}`)));
}

export function runsNow(hook: AdoptionStep, run: RunFacts): boolean {
  return eventsNow(hook, run).length > 0;
}

/** A hook that Helm will run says when, also one with a generated name. */
export function withHookEvents(step: AdoptionStep, run: RunFacts): AdoptionStep {
  const runsAt = step.rendered.hook && step.reason.code !== 'left-out' ? eventsNow(step, run) : [];
  return runsAt.length > 0 ? { ...step, reason: { code: 'hook', runsAt } } : step;
}

/** Whether the run adopts a plain object that has the hook's name. */
export function isAdoptedBeside(hook: AdoptionStep, { objects }: RunFacts): boolean {
  return objects.some((other) => isAdopting(other) && keyOf(other) === keyOf(hook));
}
