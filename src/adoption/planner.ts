import type { WayThrough } from '../checks/facts.js';
import { checkObject, finding, runChecks } from '../checks/findings.js';
import { otherWarning } from '../checks/other-warning.js';
import { identify } from '../cluster/attribution.js';
import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import { FormerReleases } from '../cluster/former-releases.js';
import { refuseIfRestored } from '../cluster/history.js';
import { blockLocked } from '../cluster/locks.js';
import { observe } from '../cluster/observe.js';
import { missingPermissions, needsOf } from '../cluster/permissions.js';
import type { Observed } from '../manifests/observed.js';
import { asFailure, Failure, Refusal } from '../model/errors.js';
import { toJson } from '../model/json.js';
import { type Located, nameOf } from '../model/kubernetes.js';
import { count } from '../model/text.js';
import { policyFor } from '../ownership/classify.js';
import { lostRecord } from '../ownership/guard.js';
import { decided } from '../ownership/reason.js';
import { actionsOf, type Plan } from '../plan/plan.js';
import { withWarnings } from '../plan/step.js';
import type { History } from '../releases/history.js';
import { currentRevision, withMarksOfCopy } from '../releases/history.js';
import { runPlan } from '../runner/run-plan.js';
import { runSteps, type StepHooks } from '../runner/steps.js';
import { mapLimited, once } from '../system/async.js';
import { planChartCrds } from './chart-crds.js';
import { afterSwap, clearWay } from './clear-way.js';
import { decide } from './decide.js';
import { keepingStage, observeDropped } from './dropped.js';
import { withClearingWrite } from './exact.js';
import { withEffectsOfHelm } from './helm-plan.js';
import { interruptedSwap } from './interrupted.js';
import { planMoves } from './moves.js';
import { Overrides } from './overrides.js';
import { adoptionPlan, writeStages } from './plan.js';
import { listerFor, type PlannerOptions, type PlannerSource, type Planning, runFacts } from './planning.js';
import { Predictor } from './predict.js';
import { predictObject, withWholeWorkloads } from './predict-object.js';
import { pruneWarnings } from './prune.js';
import {
  type AdoptionStep,
  blockIfRefused,
  type DroppedStep,
  goesAhead,
  isRefused,
  type Planned,
  withNotes,
} from './step.js';
import { withEveryWay } from './ways.js';

const LOCKED = decided('blocked', { code: 'locked' });

/** Observes, decides, predicts and checks, for every command that adopts and for `diff`. */
export class Planner {
  private readonly fixed: Pick<Planning, 'target' | 'source' | 'options' | 'policy' | 'overrides' | 'author'>;
  /** Finding the history makes the server scan every Secret of the namespace, which plain manifests rarely call for. */
  private needsHistory: boolean;
  /** It only finds out what more flags would lead to. */
  private isTrial = false;
  private readonly unchecked = new Set<string>();

  constructor(target: TargetRelease, source: PlannerSource, options: PlannerOptions) {
    const author = once(() => identify(target.cluster, options.reason));
    this.fixed = {
      target,
      source,
      options,
      policy: policyFor(target.release, options),
      overrides: new Overrides(options),
      author,
    };
    this.needsHistory = options.route.wholeRelease || source.origin !== 'manifests';
  }

  async plan(): Promise<Planned> {
    const { target, source, options, overrides } = this.fixed;
    const { cluster } = target;
    const ignores = (object: Omit<Located, 'apiVersion'>) => overrides.names('skip', object);
    const [seen, read] = await Promise.all([
      observe(target, { ...source, ignores }, options.detail ? 'whole' : 'metadata'),
      this.needsHistory && historyIfReadable(target),
    ]);
    const observed = seen.map((object) => withMarksOfCopy(object, read || undefined));
    if (read && options.route.stamps && reachesOriginal(read, observed)) refuseIfRestored(cluster, read);
    if (await this.finishInterruptedSwap(observed)) return this.plan();
    // Only the history can tell whether such an object was guarded.
    this.needsHistory ||= observed.some(({ live }) => live && lostRecord(live.metadata));
    const planning = await this.planning();
    const [dropped, crds] = await Promise.all([observeDropped(planning, observed), planChartCrds(planning)]);
    overrides.checkAgainst(observed, [...dropped, ...crds]);
    const decisions = await mapLimited(observed, cluster.client.concurrency, (object) => decide(planning, object));
    const moves = await planMoves(planning, decisions);

    try {
      // A dry run of a write needs the same permission, so what is missing is listed first.
      await this.authorise([...moves, ...writeStages([...decisions, ...crds])], decisions);
      cluster.context.progress(`Checking ${count(decisions.length, 'object')}`);
      // Locks are looked for before the dry runs, which a lock would fail with the wrong remedy.
      let steps = await blockLocked(
        cluster,
        decisions,
        ({ state, owners }) => state === 'adoptable' && owners?.release,
        LOCKED,
      );
      const adopts = steps.some(({ firstWrite }) => firstWrite);
      steps = await mapLimited(await withWholeWorkloads(cluster, steps), cluster.client.concurrency, (step) =>
        predictObject(planning, step, adopts),
      );
      steps = [...(await blockLocked(cluster, steps, ({ replacement }) => replacement, LOCKED)), ...crds];

      const [findingsOf, warnings] = await Promise.all([
        runChecks(runFacts(planning, steps, options.route.wholeRelease ? dropped : [])),
        pruneWarnings(planning, steps),
      ]);
      const unchecked = options.strict
        ? [...this.unchecked, ...warnings].map((text) => finding(otherWarning, { text }))
        : [];
      const checked = <T extends AdoptionStep | DroppedStep>(step: T): T => ({
        ...step,
        findings: overrides.applyOverrides(step, [...findingsOf(step), ...(step === steps[0] ? unchecked : [])]),
      });
      const planned = { steps: steps.map((step) => blockIfRefused(checked(step))), dropped: dropped.map(checked) };
      if (!goesAhead(planned))
        return this.isTrial ? planned : await withEveryWay(planned, (flags) => this.tryWith(flags));
      if (!options.route.stamps || this.isTrial) return planned;
      const way = await clearWay(planning, planned.steps);
      const keeping = keepingStage(planned.dropped);
      await this.authorise([keeping, ...way.plan], way.steps);
      return {
        steps: way.steps,
        dropped: planned.dropped,
        warnings,
        plan: await adoptionPlan(planning, way.steps, moves, [keeping, ...way.plan]),
      };
    } catch (error) {
      if (!options.route.stamps) throw error;
      return { steps: [...decisions, ...crds], dropped, failure: asFailure(error) };
    }
  }

  private tryWith(flags: Record<WayThrough, string[]>): Promise<Planned> {
    const { target, source, options } = this.fixed;
    const { exact = [], recreate = [] } = options;
    // The names of --exact cannot stand beside a bare one, which covers all that is adopted.
    const more = {
      exact: exact === true || [...(exact || []), ...flags.exact],
      recreate: [...recreate, ...flags.recreate],
    };
    const trial = new Planner(target, source, { ...options, ...more, dryRun: true });
    trial.isTrial = true;
    return trial.plan();
  }

  /** A workload may be missing until this is done, so it comes before any other decision. */
  private async finishInterruptedSwap(observed: Observed[]): Promise<boolean> {
    const { target, options } = this.fixed;
    const plan = this.isTrial ? [] : await interruptedSwap(target, observed, this.fixed);
    if (plan.length === 0) return false;
    const stopped = 'an earlier run was stopped while it replaced an object';
    if (options.dryRun) {
      target.cluster.context.warn(`${stopped}. A real run finishes that first, so its plan may differ from this one`);
      return false;
    }
    target.cluster.context.warn(`${stopped}, and this run finishes that first`);
    const { failure } = await runPlan(target.cluster, plan);
    if (failure) throw failure;
    return true;
  }

  /** Runs the plan, or the given part of it, unless this is a dry run or something stands in the way. */
  async run(
    planned: Planned,
    part = planned.plan,
    helm: Pick<StepHooks<AdoptionStep>, 'runHelm' | 'rollBack'> = {},
  ): Promise<Planned> {
    const { target, options, author } = this.fixed;
    if (options.dryRun || !part?.length || !goesAhead(planned)) return planned;
    const { unknown, failure } = actionsOf(part).length > 0 ? await author() : { unknown: false };
    const cause = failure?.message ?? 'the API server names no identity for these credentials';
    if (unknown) target.cluster.context.warn(`${cause}, so the record says "unknown"`);

    const { affected, ...result } = await runSteps(target.cluster, part, planned.steps, {
      written: ({ state }, stage) => (stage === 'stamp' && state === 'adoptable' ? { state: 'adopted' } : {}),
      decide: (step) => this.decideAgain(step),
      isRefused,
      ...helm,
    });
    return withEffectsOfHelm({ ...planned, ...result }, affected);
  }

  /** What changed the object may be an upgrade, of this release or of the one that it is taken from. */
  private async decideAgain(before: AdoptionStep): Promise<AdoptionStep> {
    const { target, options, overrides } = this.fixed;
    target.forgetHistory();
    const planning = await this.planning();
    const step =
      before.reason.code === 'chart-crd'
        ? ((await planChartCrds(planning)).find(({ name }) => name === before.name) ?? before)
        : await predictObject(planning, await decide(planning, { ...before, whole: false }));
    const findings = overrides.applyOverrides(step, checkObject(step, runFacts(planning, [step], [])));
    const again = await withClearingWrite(planning, blockIfRefused({ ...step, findings }), afterSwap(planning));
    // The plan holds the old object's content, and would create that again.
    if (before.replacement && doesMore(again, before))
      throw new Failure(`${nameOf(step)} changed while this run was writing`, 'Run the same command again.');
    if (options.approved && !isRefused(again) && doesMore(again, before))
      throw new Refusal(
        `${nameOf(step)} changed while this run was writing, and no longer fits --plan`,
        'Make a new dry run, and have that approved.',
      );
    if (again.state !== before.state) return again;
    // What this run has written already no longer shows as a change, and the report must still say it.
    const earlier = before.findings.filter(({ code }) => !findings.some((found) => found.code === code));
    return withNotes(
      withWarnings({ ...again, findings: [...findings, ...earlier] }, ...before.warnings),
      ...before.notes,
    );
  }

  async authorise(plan: Plan, steps: AdoptionStep[]): Promise<void> {
    const {
      target: { cluster },
      options: { dryRun, preflight = true, mode, route },
    } = this.fixed;
    const needs = needsOf(plan);
    if (needs.length === 0 || !route.stamps) return;
    const asksHelm = preflight && steps.some(({ firstWrite }) => firstWrite);
    const [missing] = await Promise.all([missingPermissions(cluster, needs), asksHelm && mode.likely()]);
    // A dry run without the preflight sends no write at all, so it can go on and say what a real run lacks.
    if (missing && dryRun && !preflight) cluster.context.warn(missing.message);
    else if (missing) throw missing;
  }

  private async planning(): Promise<Planning> {
    const { target, source, options } = this.fixed;
    const { route, mode, preflight = true } = options;
    const read = this.needsHistory ? await historyIfReadable(target) : null;
    if (read === null && !route.stamps)
      target.cluster.context.warn(
        "cannot read Helm's record of the release, so what the upgrade would delete is not known",
      );
    const history = read ?? undefined;
    const settings = { mode, render: source.objects, dryRuns: preflight, syncs: route.runsHelm };
    const predictor = new Predictor(target, { ...settings, current: currentRevision(history) });
    return {
      ...this.fixed,
      predictor,
      history,
      knowsHistory: read !== null,
      formerReleases: new FormerReleases(target.cluster),
      list: listerFor(target.cluster),
      warn: (text) => {
        this.unchecked.add(text);
        target.cluster.context.warn(text);
      },
    };
  }
}

/** Helm takes the namespace that an object names as it stands, and a cluster-scoped object has no copy. */
function reachesOriginal({ latest, deployed = latest, release }: History, observed: Observed[]): boolean {
  if (!latest.restoredFrom) return false;
  const stored = new Set(observed.flatMap((object) => deployed.copiesOf(object)));
  const isOutside = (namespace: string | undefined) => namespace !== release.namespace;
  return (
    observed.some(({ namespace }) => isOutside(namespace)) ||
    deployed.objects.some((object) => (object.namespace ? isOutside(object.namespace) : !stored.has(object)))
  );
}

function doesMore(again: AdoptionStep, approved: AdoptionStep): boolean {
  const changesOf = ({ prediction }: AdoptionStep) => prediction?.effect?.changes.map((change) => toJson(change)) ?? [];
  const uidOf = ({ prediction, live }: AdoptionStep) => (prediction?.effect?.write.live ?? live)?.metadata.uid;
  const known = changesOf(approved);
  return uidOf(again) !== uidOf(approved) || changesOf(again).some((change) => !known.includes(change));
}
