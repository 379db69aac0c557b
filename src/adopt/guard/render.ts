import { mayBeUnsendable } from '../../objects/compare/sendable.js';
import { editStream } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { Facts } from '../facts.js';
import type { AdoptionStep } from '../plan/step.js';
import { editsFor } from './edits.js';

/** The manifests as Helm should go on with them: with the guard, and without what is skipped. */
export function guardRender(
  { history, release, author, options: { mode, guard = true } }: Facts,
  { text, objects }: { text: string; objects: Rendered[] },
  steps: AdoptionStep[],
): string {
  // Telling client-side from server-side may cost a run of Helm, and seldom matters.
  const matters = ({ copies, rendered }: AdoptionStep) => copies.length > 1 || mayBeUnsendable(rendered);
  const method = mode.replaces || steps.some(matters) ? mode.actual() : 'server';
  return editStream(
    text,
    objects,
    new Map(steps.flatMap((step) => editsFor(step, { guard, method, history, release, author }))),
  );
}
