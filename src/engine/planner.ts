import { asFailure, type Failure } from '../model/errors.js';
import type { AdoptionOptions } from '../model/options.js';
import { isRefused, stageOf } from '../model/plan.js';
import { count } from '../model/text.js';
import type { Policy } from '../ownership/classify.js';
import { releasedManagers } from '../ownership/stamp.js';
import {
  type AdoptionPlan,
  type AdoptionStep,
  classified,
  judged,
  policyFor,
  withPrediction,
  withStamp,
} from '../plan/adoption.js';
import { eventFor } from '../plan/events.js';
import { isPresent, isSkipped, type Observed } from '../plan/observed.js';
import { currentRevision } from '../releases/history.js';
import { mapLimited, once } from '../system/async.js';
import type { HelmApplyMode } from './apply-mode.js';
import { identify, unattributed } from './attribution.js';
import { historyIfReadable, type TargetRelease } from './cluster.js';
import { observeDropped } from './dropped.js';
import { executeSteps } from './execute-steps.js';
import { FormerReleases } from './former-releases.js';
import { observe } from './observe.js';
import { missingPermissions } from './permissions.js';
import { Predictor } from './predict.js';
import type { Source } from './source.js';

export interface PlannerOptions extends AdoptionOptions {
  route: 'stamp' | 'post-render' | 'deploy' | 'diff';
  dryRun: boolean;
  mode: HelmApplyMode;
}

/** A plan, or as much of one as was made before `failure`. */
export type Planned = AdoptionPlan & { failure?: Failure | undefined };

/** Observes, predicts and decides, for every command that adopts and for `diff`. */
export class Planner {
  private readonly policy: Policy;
  private readonly formerReleases: FormerReleases;

  constructor(
    private readonly target: TargetRelease,
    private readonly source: Pick<Source, 'objects' | 'crds'>,
    private readonly options: PlannerOptions,
  ) {
    this.policy = policyFor(target.release, options);
    this.formerReleases = new FormerReleases(target.cluster, this.policy);
  }

  async plan(): Promise<Planned> {
    const { target, options } = this;
    const { context } = target.cluster;
    const diffs = options.route === 'diff';
    const [observed, current] = await Promise.all([
      observe(target, this.source, diffs ? 'whole' : 'metadata'),
      this.current(),
    ]);
    let steps = await this.each(observed, (object) => this.decide(object));
    const dropped = current ? await observeDropped(target, current, observed) : [];
    const adoptable = steps.filter(({ state }) => state === 'adoptable');
    if (adoptable.length === 0 && !diffs) return { steps, dropped, stages: [] };
    try {
      if (!diffs) await this.authorise(adoptable);
      context.progress(`Checking ${count(diffs ? steps.length : adoptable.length, 'object')}`);
      steps = await this.each(steps, (step) => this.prepare(step));
      if (diffs) return { steps, dropped, stages: [] };
      const event = eventFor('Adopted', 'Adopted into', target.release, (await this.author()).attribution);
      return { steps, dropped, stages: [stageOf(steps, { name: 'stamp', event })] };
    } catch (error) {
      if (diffs) throw error;
      return { steps, dropped, stages: [], failure: asFailure(error) };
    }
  }

  /** Executes the plan, unless this is a dry run or something stands in the way. */
  async execute(plan: Planned): Promise<Planned> {
    const { cluster } = this.target;
    if (plan.failure || this.options.dryRun || plan.steps.some(isRefused) || plan.stages.length === 0) return plan;
    const { unknown, failure } = await this.author();
    if (unknown) cluster.context.notify({ code: 'no-identity', failure });
    const result = await executeSteps(cluster, plan, {
      done: { stage: 'stamp', state: 'adopted' },
      decide: async (step) => this.prepare(await this.decide({ ...step, whole: false })),
    });
    return { ...plan, ...result };
  }

  private decide(object: Observed): Promise<AdoptionStep> {
    return this.formerReleases.check(classified(object, this.policy));
  }

  private async authorise(objects: AdoptionStep[]): Promise<void> {
    const { cluster } = this.target;
    const { dryRun, preflight = true, mode } = this.options;
    const needs = objects.map((target) => ({ verb: 'patch', target }));
    const [missing] = await Promise.all([
      missingPermissions(cluster, needs),
      this.author(),
      preflight && mode.likely(),
    ]);
    // A dry run without the preflight sends no write at all, so it can go on and say what a real run lacks.
    if (missing && dryRun && !preflight) cluster.context.notify({ code: 'would-fail', failure: missing });
    else if (missing) throw missing;
  }

  private async prepare(step: AdoptionStep): Promise<AdoptionStep> {
    const { route, guard = true } = this.options;
    if (route === 'diff') return this.predict(step);
    if (step.state !== 'adoptable') return step;
    const author = await this.author();
    const failure = step.owners && unattributed(author, 'taking an object from another owner');
    if (failure) throw failure;
    const stamped = withStamp(step, { release: this.target.release, attribution: author.attribution, guard });
    return stamped.state === 'adoptable' ? judged(await this.predict(stamped)) : stamped;
  }

  private async predict(step: AdoptionStep): Promise<AdoptionStep> {
    if (isSkipped(step)) return step;
    const predictor = await this.predictor();
    if (!isPresent(step)) return withPrediction(step, await predictor.create(step));
    const diffs = this.options.route === 'diff';
    const released = step.state === 'owned' ? () => false : releasedManagers(step.live.metadata, step.owners);
    return withPrediction(step, await predictor.update(step, { effect: diffs, released, stamps: !diffs }));
  }

  private readonly author = once(() => identify(this.target.cluster, this.options.reason));

  private readonly current = once(async () => {
    if (this.options.route !== 'diff') return undefined;
    const history = await historyIfReadable(this.target);
    if (history === null) this.target.cluster.context.notify({ code: 'history-unreadable' });
    return currentRevision(history ?? undefined);
  });

  private readonly predictor = once(async () => {
    const { mode, route, preflight = true } = this.options;
    const options = { mode, render: this.source.objects, dryRuns: preflight, syncs: route === 'deploy' };
    return new Predictor(this.target, { ...options, current: await this.current() });
  });

  private each<T>(items: T[], work: (item: T) => Promise<AdoptionStep>): Promise<AdoptionStep[]> {
    return mapLimited(items, this.target.cluster.client.concurrency, work);
  }
}
