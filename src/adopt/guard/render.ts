import { historyIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { editStream } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { AdoptionStep } from '../plan/step.js';
import type { PlannerOptions } from '../planning.js';
import { editsFor } from './edits.js';

/** The manifests as Helm should go on with them: with the guard, and without what is skipped. */
export async function guardRender(
  target: TargetRelease,
  { text, objects }: { text: string; objects: Rendered[] },
  steps: AdoptionStep[],
  { mode, guard = true }: PlannerOptions,
): Promise<string> {
  const history = (await historyIfReadable(target)) ?? undefined;
  // Telling client-side from server-side may cost a run of Helm, and matters only for an object that is rendered twice.
  const method = mode.replaces || steps.some(({ copies }) => copies.length > 1) ? await mode.actual() : 'server';
  return editStream(text, objects, new Map(steps.flatMap((step) => editsFor(step, { guard, method, history }))));
}
