/** What the checks of hooks share. Helm deletes the live object of a hook's name, before or after it runs the hook. */

import type { Present } from '../manifests/observed.js';
import { isPresent } from '../manifests/observed.js';
import { isCrd, keyOf } from '../model/kubernetes.js';
import { HOOK } from '../model/marks.js';
import type { CheckedObject, RunFacts } from './facts.js';

/** The hooks that have the name of a live object. Helm never deletes a CRD that is a hook. */
export function collidingHooks({ objects, hookEvents }: RunFacts): (CheckedObject & Present)[] {
  return hookEvents.length === 0
    ? []
    : objects.filter(isPresent).filter((hook) => hook.reason.code === 'hook' && !isCrd(hook));
}

export function runsNow({ rendered }: CheckedObject, { hookEvents }: RunFacts): boolean {
  const events = String(rendered.annotations[HOOK] ?? `pre-${hookEvents[0]}`).split(',');
  return events.some((event) => hookEvents.some((now) => event.trim().toLowerCase().endsWith(`-${now}`)));
}

/** Whether the run adopts a plain object that has the hook's name. */
export function isAdoptedBeside(hook: CheckedObject, { objects }: RunFacts): boolean {
  return objects.some((other) => (other.firstWrite || other.preexisting) && keyOf(other) === keyOf(hook));
}
