import { historyIfReadable, recordsIfReadable, type TargetRelease } from '../helm/cluster.js';
import { refuseIfRestored } from '../helm/history-trouble.js';
import { observe } from '../helm/observe.js';
import type { History } from '../helm/releases/history.js';
import { currentRevision, withMarksOfCopy } from '../helm/releases/history.js';
import type { Located } from '../objects/kubernetes.js';
import type { Observed } from '../objects/manifests/observed.js';
import { isPresent, isSkipped } from '../objects/manifests/observed.js';
import { identify } from '../ownership/attribution.js';
import { policyFor } from '../ownership/classify.js';
import { FormerReleases } from '../ownership/former-releases.js';
import { lostRecord } from '../ownership/guard.js';
import { ManagerReader } from '../ownership/manager-resources.js';
import { decided } from '../ownership/reason.js';
import { blockLocked } from '../plan/locks.js';
import { missingPermissions, needsOf } from '../plan/permissions.js';
import { actionsOf, type Plan } from '../plan/plan.js';
import { runPlan } from '../plan/runner/run-plan.js';
import { runSteps, type StepHooks } from '../plan/runner/steps.js';
import type { OwnWrites } from '../plan/runner/writer.js';
import { includesLease } from '../plan/runner/writer.js';
import { mapLimited, once } from '../system/async.js';
import { asFailure } from '../util/errors.js';
import { findingsAmong, isWarning, notice, refuses, warning, withFindings } from '../util/findings.js';
import { count } from '../util/text.js';
import type { WayBack } from './as-found/decision.js';
import { decideWayBack, revises, withRemovals, withUnchangedNoted } from './as-found/decision.js';
import { SETTLE } from './as-found/forget.js';
import { encloseWrites, orNoGuard, withNamespace } from './as-found/plan.js';
import type { WayThrough } from './checks/facts.js';
import { checkObject, runChecks } from './checks/findings.js';
import { pruneWarnings } from './checks/prunable.js';
import { afterSwap, clearWay } from './plan/before-helm.js';
import { planChartCrds } from './plan/chart-crds.js';
import { decide } from './plan/decide.js';
import { keepingStage, observeDropped } from './plan/dropped.js';
import { withClearingWrite } from './plan/exact.js';
import { withEffectsOfHelm } from './plan/helm-plan.js';
import { planMoves } from './plan/moves.js';
import { exactNames, Overrides } from './plan/overrides.js';
import { predictObject, storesAdopted, withWholeObjects } from './plan/predict-object.js';
import { requireSamePlan } from './plan/race.js';
import { withLossesSpared } from './plan/spared.js';
import { adoptionPlan, writeStages } from './plan/stages.js';
import {
  type AdoptionStep,
  blockIfRefused,
  type DroppedStep,
  goesAhead,
  isRefused,
  type Planned,
  withRecordDamage,
} from './plan/step.js';
import { withEveryWay } from './plan/trials.js';
import { listerFor, type PlannerOptions, type PlannerSource, type Planning, runFacts } from './planning.js';
import { Predictor } from './read/predict.js';
import { replacementHooks } from './replace/hooks.js';
import { earlierJournals, runUnfinished } from './replace/unfinished.js';

const LOCKED = decided('blocked', { code: 'locked' });

/** Observes, decides, predicts and checks, for every command that adopts and for `diff`. */
export class Planner {
  private readonly fixed: Pick<Planning, 'target' | 'source' | 'options' | 'policy' | 'overrides' | 'author'>;
  /** Finding the history makes the server scan every Secret of the namespace, which plain manifests without a guard rarely call for. */
  private needsHistory: boolean;
  /** It only finds out what more flags would lead to. */
  private isTrial = false;
  private readonly written: OwnWrites;

  /** `earlier` planned the same run from another render, and may have carried out its first part. */
  constructor(target: TargetRelease, source: PlannerSource, options: PlannerOptions, earlier?: Planner) {
    this.written = earlier?.written ?? new Map();
    const author = once(() => identify(target.cluster, options.reason));
    this.fixed = {
      target,
      source,
      options,
      policy: policyFor(target.release, options),
      overrides: new Overrides(options),
      author,
    };
    this.needsHistory = options.route.wholeRelease || source.origin !== 'manifests' || options.guard !== false;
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
    const unfinished = this.isTrial ? [] : await earlierJournals(this.fixed, observed);
    if (unfinished.length > 0 && !options.dryRun) return { steps: [], dropped: [], unfinished };
    await runUnfinished(target, unfinished, { dryRun: true });
    // Only the history can tell whether such an object was guarded.
    this.needsHistory ||= observed.some(({ live }) => live && lostRecord(live.metadata));
    const planning = await this.planning();
    const adopts = observed.some((object) => isPresent(object) && !isSkipped(object) && !ignores(object));
    const [leaving, crds] = await Promise.all([observeDropped(planning, observed), planChartCrds(planning, adopts)]);
    overrides.checkAgainst(observed, [...leaving, ...crds]);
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
      const writesFirst = steps.some(({ firstWrite }) => firstWrite);
      steps = await mapLimited(await withWholeObjects(planning, steps), cluster.client.concurrency, (step) =>
        predictObject(planning, step, writesFirst),
      );
      steps = await blockLocked(cluster, steps, ({ replacement }) => replacement, LOCKED);
      const wayBack = decideWayBack(planning, steps);
      steps = [...withRemovals(planning, steps, wayBack).map(withRecordDamage), ...crds];
      const dropped = await withLossesSpared(planning, steps, leaving);
      if (source.unseen) planning.warn(warning('unchecked', source.unseen));

      const [findingsOf, warnings] = await Promise.all([
        runChecks(runFacts(planning, steps, dropped, wayBack)),
        pruneWarnings(planning, steps),
      ]);
      const unchecked = overrides
        .applyOverrides(steps[0] as AdoptionStep, [...cluster.context.findings, ...warnings])
        .filter(refuses);
      const checked = <T extends AdoptionStep | DroppedStep>(step: T): T => ({
        ...step,
        findings: overrides.applyOverrides(step, [
          ...step.findings,
          ...findingsOf(step),
          ...(step === steps[0] ? unchecked : []),
        ]),
      });
      const planned = { steps: steps.map((step) => blockIfRefused(checked(step))), dropped: dropped.map(checked) };
      if (!goesAhead(planned))
        return this.isTrial ? planned : await withEveryWay(planned, (flags) => this.tryWith(flags));
      if (!options.route.stamps || this.isTrial || options.started?.verb === 'upgrade') return planned;
      return await this.withPlan(planning, { ...planned, findings: warnings }, moves, wayBack);
    } catch (error) {
      if (!options.route.stamps) throw error;
      return { steps: [...decisions, ...crds], dropped: leaving, failure: asFailure(error) };
    }
  }

  private async withPlan(planning: Planning, planned: Planned, moves: Plan, wayBack: WayBack): Promise<Planned> {
    const { leases = false } = this.fixed.options;
    const isUnchanged = storesAdopted(planning) && !wayBack.stores && wayBack.records;
    const { steps, plan } = await clearWay(
      planning,
      isUnchanged ? planned.steps.map(withUnchangedNoted) : planned.steps,
    );
    const clearing = [keepingStage(planned.dropped), ...plan];
    await this.authorise(clearing, steps);
    const enclosing = await encloseWrites(planning, wayBack, leases || steps.some(({ replacement }) => replacement));
    await this.authorise([...enclosing.opening, ...enclosing.closing], []).catch((error: unknown) => {
      throw wayBack.stores ? orNoGuard(asFailure(error)) : error;
    });
    const opening = this.written.size > 0 ? enclosing.opening : await withNamespace(planning, steps, enclosing.opening);
    const { verb, hasChart, rollsBack, canGoBack } = wayBack;
    return {
      ...planned,
      steps,
      findings: findingsAmong([
        ...(planned.findings ?? []),
        enclosing.warning && warning('partial-record', enclosing.warning),
      ]),
      helmStart: { verb, hasChart, rollsBack, canGoBack },
      plan: await adoptionPlan(planning, steps, moves, clearing, { ...enclosing, opening }),
    };
  }

  private tryWith(flags: Record<WayThrough, string[]>): Promise<Planned> {
    const { target, source, options } = this.fixed;
    const more = {
      exact: [...exactNames(options.exact), ...flags.exact],
      recreate: [...(options.recreate ?? []), ...flags.recreate],
    };
    const trial = new Planner(target, source, { ...options, ...more, dryRun: true });
    trial.isTrial = true;
    return trial.plan();
  }

  /** Runs the plan, or the given part of it, unless this is a dry run or something stands in the way. */
  async run(
    planned: Planned,
    part = planned.plan,
    helm: Pick<StepHooks<AdoptionStep>, 'runHelm' | 'perform'> = {},
  ): Promise<Planned> {
    const { target, options, author } = this.fixed;
    if (options.dryRun || !part?.length || !goesAhead(planned)) return planned;
    const { unknown, failure } = actionsOf(part).length > 0 ? await author() : { unknown: false };
    const cause = failure?.message ?? 'the API server names no identity for these credentials';
    if (unknown) target.cluster.context.warn(warning('assumed', `${cause}, so the record says "unknown"`));

    const { affected, ...result } = await runSteps(target.cluster, part, planned.steps, {
      written: ({ state }, stage) => (stage === 'stamp' && state === 'adoptable' ? { state: 'adopted' } : {}),
      decide: (step) => this.decideAgain(step),
      isRefused,
      earlier: this.written,
      ...replacementHooks(target),
      ...helm,
    });
    return withEffectsOfHelm({ ...planned, ...result }, affected);
  }

  /** Takes back a revision that was stored before Helm started, where the run goes no further. */
  async abandon(): Promise<void> {
    const { target } = this.fixed;
    if (this.written.size > 0)
      await runPlan(target.cluster, [SETTLE], { ...replacementHooks(target), onFailure: [], written: this.written });
  }

  /** What changed the object may be an upgrade, of this release or of the one that it is taken from. */
  private async decideAgain(before: AdoptionStep): Promise<AdoptionStep> {
    const { target, overrides } = this.fixed;
    // While the release is pending under this run's lease, no upgrade of it can have run.
    if (!includesLease(this.written)) target.forgetHistory();
    const planning = await this.planning();
    const step =
      before.reason.code === 'chart-crd'
        ? ((await planChartCrds(planning, false)).find(({ name }) => name === before.name) ?? before)
        : await predictObject(planning, await decide(planning, { ...before, whole: undefined }));
    const findings = overrides.applyOverrides(step, [
      ...step.findings,
      ...checkObject(step, runFacts(planning, [step], [])),
    ]);
    const again = await withClearingWrite(
      planning,
      blockIfRefused({
        ...step,
        findings,
        listedAs: before.listedAs,
        inexact: before.inexact,
        renderEdit: before.renderEdit,
      }),
      afterSwap(planning),
    );
    requireSamePlan(planning, before, again);
    if (again.state !== before.state) return again;
    // What this run has written already no longer shows as a change, and the report must still say it.
    return withFindings(
      again,
      ...before.findings.filter((found) => isWarning(found) || !findings.some(({ code }) => code === found.code)),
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
    if (missing && dryRun && !preflight) cluster.context.warn(notice('unchecked', missing.message));
    else if (missing) throw missing;
  }

  private async planning(): Promise<Planning> {
    const { target, source, options } = this.fixed;
    const { route, mode, preflight = true } = options;
    const read = this.needsHistory ? await recordsIfReadable(target) : null;
    if (read === null && !route.stamps)
      target.cluster.context.warn(
        warning('unchecked', "cannot read Helm's record of the release, so what the upgrade would delete is not known"),
      );
    const history = read ? await target.history() : undefined;
    const syncs = route.runsHelm || (route.stores === 'revision' && route.stamps && options.guard !== false);
    const settings = { mode, render: source.objects, dryRuns: preflight, syncs, revises: revises(options) };
    // An install reads no earlier revision.
    const current = source.installs && route.runsHelm ? undefined : currentRevision(history);
    const predictor = new Predictor(target, { ...settings, current });
    return {
      ...this.fixed,
      predictor,
      history,
      records: read ?? undefined,
      knowsHistory: read !== null,
      canSkipHooks: route.editsRender && source.objects.some(({ hook }) => hook) && (await mode.major()) >= 4,
      formerReleases: new FormerReleases(target.cluster),
      managers: new ManagerReader(target.cluster),
      list: listerFor(target.cluster),
      warn: target.cluster.context.warn,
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
