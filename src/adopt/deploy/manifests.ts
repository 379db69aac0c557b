import { locate } from '../../helm/observe.js';
import { isAtLeast } from '../../helm/program.js';
import { typeOf } from '../../objects/kubernetes.js';
import { commentOut } from '../../objects/manifests/edit.js';
import { readObjects } from '../../objects/manifests/objects.js';
import { documentKey } from '../../objects/manifests/observed.js';
import { guardRender } from '../guard/render.js';
import { type AdoptionStep, chartCrdOf, isWritten } from '../plan/step.js';
import { answer } from '../run.js';
import { withSwitches } from '../switch/render.js';
import type { CheckedRender } from './renders.js';

/** Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to. */
export async function unstampedInDryRun({ adoption, planned }: CheckedRender): Promise<'take' | 'hide' | undefined> {
  if (!adoption.options.dryRun || !planned.steps.some(({ state }) => state === 'adoptable')) return undefined;
  return isAtLeast(await adoption.target.cluster.helm.version(), 3, 17) ? 'take' : 'hide';
}

/** The render as Helm should go on with it. `decisions` are the steps as our writes have left them. */
export async function manifestsForHelm(render: CheckedRender, decisions: AdoptionStep[]): Promise<string> {
  const { adoption, facts, planned } = render;
  const guarded = (steps: AdoptionStep[]) => answer(adoption, () => guardRender(facts, render, steps));
  if (!adoption.options.dryRun)
    return withSwitches(await guarded(decisions), facts.home.namespace, planned.switches ?? []);
  const steps = await forDocumentsOf(render, decisions);
  const hides = (await unstampedInDryRun(render)) === 'hide';
  const isUnstamped = ({ state, reason }: AdoptionStep) => state === 'adoptable' || reason.code === 'left-out';
  const unserved = steps.filter(
    (step) => (!step.served || step.resource.apiVersion !== step.apiVersion) && isWritten(step),
  );
  if (!hides && unserved.length === 0) return guarded(steps);
  const hidden = [...unserved, ...(hides ? steps.filter(isUnstamped) : [])].map(
    ({ rendered }) => typeOf(rendered) + rendered.name,
  );
  const text = hides ? render.text : await guarded(steps);
  const objects = readObjects({ file: 'the render', text }, { trusted: true });
  const note = hides
    ? 'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.'
    : 'To be created. A dry run installs no CRD, and so can show it only as a comment.';
  return commentOut(text, objects, new Set(objects.filter((one) => hidden.includes(typeOf(one) + one.name))), note);
}

/** A dry run is planned from an earlier render, whose documents may differ from these by random values. */
async function forDocumentsOf({ adoption, objects }: CheckedRender, steps: AdoptionStep[]): Promise<AdoptionStep[]> {
  const planned = new Map(steps.filter((step) => !chartCrdOf(step)).map((step) => [documentKey(step), step]));
  return (await locate(adoption.target, { objects, crds: adoption.source.crds, ignores: () => true })).flatMap(
    (object) => {
      const step = planned.get(documentKey(object));
      return step ? [{ ...step, copies: object.copies }] : [];
    },
  );
}
