import type { Cluster } from '../../cluster/cluster.js';
import { lockedAmong } from '../../cluster/locks.js';
import { missingPermissions, needsOf } from '../../cluster/permissions.js';
import type { StoredObject } from '../../cluster/stored-objects.js';
import { asFailure, type Failure } from '../../model/errors.js';
import { keyOf } from '../../model/kubernetes.js';
import type { WriteStage } from '../../plan/plan.js';
import type { Outcome } from '../../report/outcome.js';
import type { ObjectRef } from '../../report/schema.js';
import { executePlan } from '../../runner/writer.js';
import { actionsOf, type HandoverStep, handedOver } from './plan.js';

/** A handover under way: the decision about each object, and how far the writes have got. */
export class Handover<S extends string> {
  steps: HandoverStep<S | 'blocked'>[];
  wrote: Outcome['wrote'];

  constructor(
    private readonly cluster: Cluster,
    objects: StoredObject[],
    private readonly decide: (object: StoredObject) => HandoverStep<S>,
  ) {
    this.steps = objects.map(decide);
  }

  get blocked(): boolean {
    return this.steps.some(({ state }) => state === 'blocked');
  }

  /** The server would refuse to change a locked object's marks, by when its history would be gone. */
  async blockLocked(): Promise<void> {
    const patched = this.steps.flatMap(({ live, ...step }) => (live && step.patch ? [{ ...step, live }] : []));
    const locked = new Set((await lockedAmong(this.cluster, patched)).map(keyOf));
    this.steps = this.steps.map((step) =>
      locked.has(keyOf(step)) ? handedOver(step, 'blocked', { code: 'locked' }) : step,
    );
  }

  /** What would stop the marks from being written, or these stages. */
  missingPermissions(stages: WriteStage[]): Promise<Failure | undefined> {
    return missingPermissions(this.cluster, needsOf([this.marks(), ...stages]));
  }

  /** Runs the writes. Their failure is returned, so that the report can say how far they got. */
  async attempt(writes: () => Promise<void>): Promise<Failure | undefined> {
    const failure = await writes().then(() => undefined, asFailure);
    this.wrote = failure ? 'part' : 'all';
    return failure;
  }

  async writeHistory(stages: WriteStage[]): Promise<void> {
    const { failure } = await executePlan(this.cluster, { stages });
    if (failure) throw failure;
  }

  async writeMarks(done: S, event: WriteStage['event']): Promise<void> {
    const steps = new Map(this.steps.map((step) => [keyOf(step), step]));
    const update = (ref: ObjectRef, change: (step: HandoverStep<S | 'blocked'>) => HandoverStep<S | 'blocked'>) => {
      const step = steps.get(keyOf(ref));
      const changed = step && change(step);
      if (changed) steps.set(keyOf(ref), changed);
      return changed ? actionsOf(changed) : [];
    };
    const { written, uncertain, failure } = await executePlan(
      this.cluster,
      { stages: [{ ...this.marks(), event }] },
      async ({ target }, live) => update(target, (step) => this.decide({ ...step, live })),
    );
    for (const { action } of written) update(action.target, (step) => ({ ...step, state: done }));
    for (const { target } of uncertain)
      update(target, (step) => ({ ...step, notes: [...step.notes, { code: 'reply-lost' }] }));
    this.steps = [...steps.values()];
    if (failure) throw failure;
  }

  private marks(): WriteStage {
    return { name: 'marks', actions: this.steps.flatMap(actionsOf) };
  }
}
