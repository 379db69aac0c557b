import type { Cluster } from '../../helm/cluster.js';
import { keyOf, nameOf } from '../../objects/kubernetes.js';
import { unique } from '../../util/collections.js';
import { Refusal } from '../../util/errors.js';
import { type Finding, warning, withFindings } from '../../util/findings.js';
import type { Action } from '../action.js';
import type { Plan } from '../plan.js';
import { hasActions, type Step } from '../step.js';
import { type RunHooks, runPlan } from './run-plan.js';
import { type Execution, type Replan, stopAtRace } from './writer.js';

const REPLY_LOST = warning(
  'lost-reply',
  'the reply to its patch was lost, so it may have been written: run this again to find out',
);

export interface StepHooks<T extends Step> extends Pick<RunHooks, 'perform' | 'performBeside' | 'onFailure'> {
  earlier?: RunHooks['written'];
  /** What changes in a step once its action in this stage is written. */
  written(step: T, stage: string): Partial<T>;
  /** Decides again about an object that changed after we read it. */
  decide(step: T): Promise<T> | T;
  isRefused?(step: T): boolean;
  /** By default its `actions`. */
  writesOf?(step: T): Step['actions'];
  /** The warning for a step whose action in an optional stage failed. */
  abandoned?: Finding;
  /** Gets the steps as they are by then. See `RunHooks`. */
  runHelm?: ((steps: T[]) => Promise<boolean>) | undefined;
}

/** Runs a plan that was made from one step for each object, and gives back each object's state in the cluster. */
export async function runSteps<T extends Step>(
  cluster: Cluster,
  plan: Plan,
  planned: T[],
  hooks: StepHooks<T>,
): Promise<{ steps: T[]; wrote: 'all' | 'part' } & Pick<Execution, 'failure' | 'affected'>> {
  const steps = [...planned];
  // A hook may share its key with the object that is written.
  const indices = [...steps.entries()].sort(
    ([, a], [, b]) => Number(a.state !== 'skipped' || hasActions(a)) - Number(b.state !== 'skipped' || hasActions(b)),
  );
  const places = new Map(indices.map(([index, step]) => [keyOf(step), index]));
  const update = ({ target }: Action, change: (step: T) => T) => {
    const index = places.get(keyOf(target)) ?? -1;
    const step = steps[index];
    if (step) steps[index] = change(step);
  };
  const catchUp = ({ written, uncertain, abandoned }: Execution) => {
    for (const { stage, action, live } of written)
      update(action, (step) => ({ ...step, live: live ?? step.live, ...hooks.written(step, stage.name) }));
    for (const action of uncertain) update(action, (step) => withFindings(step, REPLY_LOST));
    for (const action of abandoned) update(action, (step) => withFindings(step, hooks.abandoned));
    return steps;
  };

  const replan: Replan = async (action, live, stage) => {
    const step = steps[places.get(keyOf(action.target)) ?? -1];
    // An action on some other object, such as a pod, is needless once that object is gone.
    if (!step) return live || stage.name === 'history' ? stopAtRace(action, live, stage) : [];
    const again = await hooks.decide({ ...step, live });
    update(action, () => again);
    if (hooks.isRefused?.(again)) throw new Refusal(`${nameOf(action.target)} changed while this run was writing`);
    const due = plan
      .slice(0, plan.indexOf(stage) + 1)
      .flatMap((earlier) => (earlier.type === 'write' ? earlier.name : []));
    return unique(due).flatMap((name) => (hooks.writesOf?.(again) ?? again.actions)[name] ?? []);
  };
  const execution = await runPlan(cluster, plan, {
    replan,
    perform: hooks.perform,
    performBeside: hooks.performBeside,
    onFailure: hooks.onFailure,
    written: hooks.earlier,
    runHelm: async (soFar) => Boolean(await hooks.runHelm?.(catchUp(soFar))),
  });
  const { failure, affected, finished } = execution;
  const helmRan =
    finished.length >= plan.findIndex(({ type }) => type === 'helm') && plan.some(({ type }) => type === 'helm');
  const wrote =
    helmRan || plan.every((operation) => operation.type !== 'write' || finished.includes(operation)) ? 'all' : 'part';
  return { steps: catchUp(execution), wrote, failure, affected };
}
