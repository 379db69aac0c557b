import { identify, unattributed } from '../cluster/attribution.js';
import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import { FormerReleases } from '../cluster/former-releases.js';
import { observe } from '../cluster/observe.js';
import { missingPermissions, needsOf } from '../cluster/permissions.js';
import type { Observed } from '../manifests/observed.js';
import { asFailure, type Failure } from '../model/errors.js';
import { count } from '../model/text.js';
import { lostRecord } from '../ownership/guard.js';
import { eventFor } from '../plan/events.js';
import { hasActions, stageOf, type WriteStage } from '../plan/plan.js';
import { RECREATE_STAGES } from '../plan/recreate.js';
import { currentRevision } from '../releases/history.js';
import { executeSteps } from '../runner/steps.js';
import { executePlan } from '../runner/writer.js';
import { mapLimited, once } from '../system/async.js';
import { planChartCrds } from './chart-crds.js';
import { decide } from './decide.js';
import { checkDropped, observeDropped } from './dropped.js';
import { blockLocked, confirmMoves, confirmTaken, type Move, planMoves } from './moves.js';
import { Overrides } from './overrides.js';
import type { PlannerOptions, PlannerSource, Planning } from './planning.js';
import { Predictor } from './predict.js';
import { checkObject } from './predict-object.js';
import { checkRelease } from './run-checks.js';
import { type AdoptionPlan, type AdoptionStep, blockIfRefused, goesAhead, policyFor } from './step.js';

export type { PlannerOptions };

/** A plan, or as much of one as was made before `failure`. */
export interface Planned extends AdoptionPlan {
  /** These run before the stages: the old release must forget an object before this one gets it. */
  moves: Move[];
  failure?: Failure | undefined;
  wrote?: 'all' | 'part' | undefined;
}

/** Observes, decides and predicts, for every command that adopts and for `diff`. */
export class Planner {
  private readonly fixed: Omit<Planning, 'predictor' | 'history' | 'knowsHistory'>;
  /** Finding it makes the server scan every Secret of the namespace, which plain manifests rarely call for. */
  private needsHistory: boolean;

  constructor(target: TargetRelease, source: PlannerSource, options: PlannerOptions) {
    const policy = policyFor(target.release, options);
    const formerReleases = new FormerReleases(target.cluster, policy);
    this.fixed = { target, source, options, policy, choices: new Overrides(options), formerReleases };
    this.needsHistory = options.route !== 'stamp' || source.origin !== 'manifests';
  }

  async plan(): Promise<Planned> {
    const { target, source, options, choices } = this.fixed;
    const [observed] = await Promise.all([
      observe(
        target,
        { ...source, ignores: (object) => choices.names('skip', object) },
        options.detail ? 'whole' : 'metadata',
      ),
      this.needsHistory && historyIfReadable(target),
    ]);
    // Only the history can tell whether such an object was guarded.
    this.needsHistory ||= observed.some(({ live }) => live && lostRecord(live.metadata));
    const planning = await this.planning();
    const [dropped, crds] = await Promise.all([observeDropped(planning, observed), planChartCrds(planning)]);
    choices.checkAgainst(observed, [...dropped, ...crds]);
    let steps = await this.each(observed, (object) => decide(planning, object, this.author));
    const moves = await planMoves(planning, steps);
    const plan = { steps: [...steps, ...crds], dropped, moves, stages: [] };
    try {
      // A dry run of a write needs the same permission, so what is missing is listed first.
      await this.authorise([...moves.flatMap(({ stages }) => stages), ...this.stagesOf(plan.steps)], steps, moves);
      target.cluster.context.progress(`Checking ${count(steps.length, 'object')}`);
      // Before the dry runs, which a lock would fail with the wrong remedy.
      steps = await blockLocked(planning, steps, ({ state, owners }) => state === 'adoptable' && owners?.release);
      steps = await this.each(steps, (step) => checkObject(planning, step));
      await this.authorise(
        RECREATE_STAGES.map((name) => stageOf(steps, { name })),
        steps,
        [],
      );
      steps = await checkRelease(planning, steps, dropped);
      steps = await blockLocked(planning, steps, ({ actions }) => actions.orphan?.length);
      const weighed = [...steps, ...crds].map((step) => blockIfRefused(choices.applyOverrides(step)));
      const lost = (await checkDropped(planning, dropped, steps)).map((step) => choices.applyOverrides(step));
      return { steps: weighed, dropped: lost, moves, stages: this.stagesOf(weighed) };
    } catch (error) {
      if (options.route === 'diff') throw error;
      return { ...plan, failure: asFailure(error) };
    }
  }

  /** Executes the plan, unless this is a dry run or something stands in the way. With `only`, just that stage. */
  async execute(plan: Planned, only?: string): Promise<Planned> {
    const { target, options, formerReleases, choices } = this.fixed;
    const { cluster } = target;
    const moves = only ? [] : plan.moves;
    const due = plan.stages.filter(({ name, actions }) => actions.length > 0 && name === (only ?? name));
    if (options.dryRun || !goesAhead(plan) || due.length + moves.length === 0) return plan;
    const { attribution, unknown, failure } = await this.author();
    if (unknown) cluster.context.notify({ code: 'no-identity', failure });
    const planning = await this.planning();
    const edits = await executePlan(cluster, { stages: moves.flatMap(({ stages }) => stages) });
    if (edits.failure) return { ...plan, failure: edits.failure };
    await confirmMoves(planning, moves);
    formerReleases.forget();

    const adopts = plan.steps.some(({ state }) => state === 'adoptable');
    const event = eventFor(
      ...((adopts ? ['Adopted', 'Adopted into'] : ['Guarded', 'Guard restored for']) as [string, string]),
      target.release,
      attribution,
    );
    const stages = plan.stages
      .filter(({ name }) => name === (only ?? name))
      .map((stage) => (stage.name === 'stamp' ? { ...stage, event } : stage));
    const result = await executeSteps<AdoptionStep>(
      cluster,
      { steps: plan.steps, stages },
      {
        written: (step, stage) => (stage === 'stamp' && step.state === 'adoptable' ? 'adopted' : step.state),
        decide: async (step) => {
          // What changed the object may be an upgrade, of this release or of the one that it is taken from.
          target.forgetHistory();
          formerReleases.forget();
          const now = await this.planning();
          const fresh = { ...step, whole: false };
          if (step.reason.code === 'chart-crd')
            return (await planChartCrds(now)).find(({ name }) => name === step.name) ?? step;
          return blockIfRefused(choices.applyOverrides(await checkObject(now, await decide(now, fresh, this.author))));
        },
      },
    );
    const done = { ...plan, ...result, stages: plan.stages.filter(({ name }) => name !== (only ?? name)) };
    if (result.failure) return done;
    return confirmTaken(planning, result.steps).then(
      () => done,
      (error: unknown) => ({ ...done, failure: asFailure(error) }),
    );
  }

  private stagesOf(steps: AdoptionStep[]): WriteStage[] {
    const writing = steps.filter(hasActions);
    return ['crds', 'namespace', 'exact', 'stamp', ...RECREATE_STAGES].map((name) => stageOf(writing, { name }));
  }

  private async authorise(stages: WriteStage[], steps: AdoptionStep[], moves: Move[]): Promise<void> {
    const { cluster } = this.fixed.target;
    const { dryRun, preflight = true, mode, route } = this.fixed.options;
    const needs = needsOf(stages);
    if (needs.length === 0 || route === 'diff') return;
    const anonymous = moves.length > 0 && unattributed(await this.author(), 'moving objects from another release');
    if (anonymous) throw anonymous;
    const asksHelm = preflight && steps.some(({ firstWrite }) => firstWrite);
    const [missing] = await Promise.all([missingPermissions(cluster, needs), asksHelm && mode.likely()]);
    // A dry run without the preflight sends no write at all, so it can go on and say what a real run lacks.
    if (missing && dryRun && !preflight) cluster.context.notify({ code: 'would-fail', failure: missing });
    else if (missing) throw missing;
  }

  private readonly author = once(() => identify(this.fixed.target.cluster, this.fixed.options.reason));

  private async planning(): Promise<Planning> {
    const { target, source, options } = this.fixed;
    const { route, mode, preflight = true } = options;
    const read = this.needsHistory ? await historyIfReadable(target) : null;
    if (read === null && route === 'diff') target.cluster.context.notify({ code: 'history-unreadable' });
    const history = read ?? undefined;
    const settings = { mode, render: source.objects, dryRuns: preflight, syncs: route === 'deploy' };
    const predictor = new Predictor(target, { ...settings, current: currentRevision(history) });
    return { ...this.fixed, predictor, history, knowsHistory: read !== null };
  }

  private each<T extends Observed>(items: T[], work: (item: T) => Promise<AdoptionStep>): Promise<AdoptionStep[]> {
    return mapLimited(items, this.fixed.target.cluster.client.concurrency, work);
  }
}
