import { locate } from '../../helm/observe.js';
import { isAtLeast } from '../../helm/program.js';
import { commentOut } from '../../objects/manifests/edit.js';
import { documentKey } from '../../objects/manifests/observed.js';
import { guardRender } from '../guard/render.js';
import { type AdoptionStep, chartCrdOf } from '../plan/step.js';
import { answer } from '../run.js';
import type { CheckedRender } from './renders.js';

/** Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to. */
export async function unstampedInDryRun({ adoption, planned }: CheckedRender): Promise<'take' | 'hide' | undefined> {
  if (!adoption.options.dryRun || !planned.steps.some(({ state }) => state === 'adoptable')) return undefined;
  return isAtLeast(await adoption.target.cluster.helm.version(), 3, 17) ? 'take' : 'hide';
}

/** The render as Helm should go on with it. `decisions` are the steps as our writes have left them. */
export async function manifestsForHelm(render: CheckedRender, decisions: AdoptionStep[]): Promise<string> {
  const { adoption, facts } = render;
  const steps = adoption.options.dryRun ? await forDocumentsOf(render, decisions) : decisions;
  if ((await unstampedInDryRun(render)) !== 'hide') return answer(adoption, () => guardRender(facts, render, steps));
  const hidden = steps.flatMap(({ state, reason, copies }) =>
    state === 'adoptable' || reason.code === 'left-out' ? copies : [],
  );
  const note = 'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.';
  return commentOut(render.text, render.objects, new Set(hidden), note);
}

/** A dry run is planned from an earlier render, whose documents may differ from these by random values. */
async function forDocumentsOf({ adoption, objects }: CheckedRender, steps: AdoptionStep[]): Promise<AdoptionStep[]> {
  const planned = new Map(steps.filter((step) => !chartCrdOf(step)).map((step) => [documentKey(step), step]));
  return (await locate(adoption.target, { objects, ignores: () => true })).flatMap((object) => {
    const step = planned.get(documentKey(object));
    return step ? [{ ...step, copies: object.copies }] : [];
  });
}
