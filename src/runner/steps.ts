import type { Cluster } from '../cluster/cluster.js';
import { type Failure, Refusal } from '../model/errors.js';
import { keyOf, type LiveObject, nameOf } from '../model/kubernetes.js';
import type { Note } from '../ownership/reason.js';
import { type Action, hasActions, isRefused, type Plan, type Step } from '../plan/plan.js';
import { executePlan } from './writer.js';

type LiveStep = Step & { live: LiveObject | undefined };

export interface Procedure<T extends LiveStep> {
  /** The state of a step once its action in this stage is in. */
  written(step: T, stage: string): T['state'];
  /** Decides again, for an object that changed after we read it. */
  decide(step: T): Promise<T>;
  /** For a step whose action in an optional stage failed. */
  abandoned?: Note;
}

/** Executes a plan that has one step for each object, and gives back each object's state in the cluster. */
export async function executeSteps<T extends LiveStep>(
  cluster: Cluster,
  plan: Plan<T>,
  { written, decide, abandoned }: Procedure<T>,
): Promise<{ steps: T[]; failure: Failure | undefined; wrote: 'all' | 'part' }> {
  const steps = [...plan.steps];
  const places = new Map(steps.flatMap((step, index) => (hasActions(step) ? [[keyOf(step), index]] : [])));
  const update = (action: Action, change: (step: T) => Partial<LiveStep>) => {
    const index = places.get(keyOf(action.target)) ?? -1;
    const step = steps[index];
    if (step) steps[index] = { ...step, ...change(step) };
  };

  const execution = await executePlan(cluster, plan, async (action, live, stage) => {
    const step = steps[places.get(keyOf(action.target)) ?? -1];
    // An action on some other object, such as a pod, is moot once that is gone.
    if (!step && !live) return [];
    const again = step && (await decide({ ...step, live }));
    update(action, () => again ?? {});
    if (!again || isRefused(again)) throw new Refusal(`${nameOf(action.target)} changed while this run was writing`);
    const due = plan.stages.slice(0, plan.stages.indexOf(stage) + 1);
    return due.flatMap(({ name }) => again.actions[name] ?? []);
  });

  for (const { stage, action, live } of execution.written) {
    update(action, (step) => ({ live, state: written(step, stage.name) }));
  }
  for (const action of execution.uncertain)
    update(action, ({ notes }) => ({ notes: [...notes, { code: 'reply-lost' }] }));
  for (const action of execution.abandoned) update(action, ({ notes }) => ({ notes: notes.concat(abandoned ?? []) }));
  return { steps, failure: execution.failure, wrote: execution.failure ? 'part' : 'all' };
}
