import { keyOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { Failure } from '../../util/errors.js';
import { findingsAmong, refuses, withFindings } from '../../util/findings.js';
import { all, each, orFailure, remembered } from '../../util/unread.js';
import { decideAsFound, withListings, withUnchangedNoted } from '../as-found/decision.js';
import { aroundWrites, orNoGuard, withNamespace } from '../as-found/plan.js';
import { runChecks } from '../checks/findings.js';
import { withHookEvents } from '../checks/hooks.js';
import { prunableFindings } from '../checks/prunable.js';
import { runFacts } from '../checks/run-facts.js';
import type { Facts } from '../facts.js';
import { unlistedForPrune, withPruned } from '../prune/plan.js';
import { can } from '../route.js';
import { switchesToNewPods } from '../switch/new-pods.js';
import { withNodePortsPassed } from '../switch/node-ports.js';
import { saySwitch } from '../switch/render.js';
import { planBeforeHelm } from './before-helm.js';
import { chartCrdSteps } from './chart-crds.js';
import { decide } from './decide.js';
import { droppedSteps, keepingStage } from './dropped.js';
import { planMoves } from './moves.js';
import { predictObject, storesAdopted, withWholeObjects } from './predict-object.js';
import { requireRights, withLocked } from './rights.js';
import { withLossesSpared } from './spared.js';
import { adoptionPlan, writeStages } from './stages.js';
import {
  type AdoptionStep,
  blockIfRefused,
  chartCrdOf,
  type DroppedStep,
  goesAhead,
  type Planned,
  replacementOf,
  stampOf,
  supersededOf,
  withRecordDamage,
} from './step.js';
import { withWayOut } from './trials.js';

/**
 * The plan of an adoption, from its facts and with no I/O. Each stage is remembered, so that a fact which a later one
 * lacks does not make the earlier ones run again.
 */
export function planAdoption(facts: Facts): Planned {
  if (facts.unfinished.length > 0) return { steps: [], dropped: [], unfinished: facts.unfinished };
  const { route, started } = facts.options;
  const { steps, crds, dropped } = ownership(facts);
  const planned = orFailure(() => {
    const judged = findings(facts);
    if (!goesAhead(judged)) return withWayOut(facts, judged, tried);
    return can(route, 'write') && started?.verb !== 'upgrade' ? writes(facts) : judged;
  });
  if (!(planned instanceof Failure)) return planned;
  if (!can(route, 'write')) throw planned;
  return { steps: [...steps, ...crds], dropped, failure: planned };
}

/** Whose each object is, and what leaves the release. */
const ownership = remembered((facts: Facts) => {
  const { observed, overrides } = facts;
  const { dropped, crds } = besideRender(facts);
  overrides.checkNames(observed);
  // What --prune deletes is known only after the predictions.
  if (!facts.options.prune) overrides.checkAllowed([...observed, ...dropped, ...crds]);
  const steps = each(observed, (object) => decide(facts, object));
  return { steps, crds, dropped, moves: planMoves(facts, steps) };
});

const besideRender = remembered((facts: Facts) => {
  const [dropped, crds] = all(
    () => droppedSteps(facts),
    () => chartCrdSteps(facts),
  );
  return { dropped, crds };
});

/** The steps that the server may be asked about. */
const unhindered = remembered((facts: Facts) => {
  const { steps, crds, moves } = ownership(facts);
  // A dry run of a write needs the same permission, so what is missing is listed first.
  const { preflight = true, mode } = facts.options;
  all(
    () => requireRights(facts, [...moves, ...writeStages([...steps, ...crds])]),
    // Those dry runs need Helm's version, which takes a while to ask for.
    () => preflight && steps.some((step) => step.firstWrite && stampOf(step)) && orFailure(mode.likely),
  );
  // Locks are looked for before the dry runs, which a lock would fail with the wrong remedy.
  return withWholeObjects(
    facts,
    withLocked(facts, steps, ({ state, owners }) => state === 'adoptable' && owners?.release),
  );
});

/** What Helm will do to each object. */
const predictions = remembered((facts: Facts) => {
  const steps = unhindered(facts);
  const adopts = steps.some(({ firstWrite }) => firstWrite);
  return each(steps, (step) => predictObject(facts, step, adopts));
});

/** The run as it would be without --prune. */
export const unpruned = remembered((facts: Facts) => runFacts(facts, predictions(facts), ownership(facts).dropped));

const crdsOfUpgrade = remembered((facts: Facts) => chartCrdSteps(facts, true));

/** What the checks look at, once it is known what is stored as found. */
const outcome = remembered((facts: Facts) => {
  const unlocked = withLocked(facts, predictions(facts), replacementOf);
  const dropped = withPruned(unpruned(facts));
  const { steps: predicted, switches } = withNodePortsPassed(facts, unlocked, dropped);
  const asFound = decideAsFound(
    facts,
    predicted,
    dropped.flatMap((step) => supersededOf(step) ?? []),
  );
  // An upgrade installs no CRD, so a deploy that --exact turns into one does that itself.
  const crds =
    asFound.becomesUpgrade && can(facts.options.route, 'follow-helm') ? crdsOfUpgrade(facts) : ownership(facts).crds;
  const steps = [...withListings(predicted, asFound).map(withRecordDamage), ...crds];
  return { steps, dropped, asFound, switches };
});

const checkedRun = remembered((facts: Facts) => {
  const { steps, dropped, asFound } = outcome(facts);
  return runFacts(facts, steps, withLossesSpared(facts, steps, dropped), asFound);
});

/** Each object's findings, as severe as the user wants them. */
const findings = remembered((facts: Facts): Planned => {
  const run = checkedRun(facts);
  if (facts.options.prune) facts.overrides.checkAllowed([...run.objects, ...run.dropped]);
  const [findingsOf, prunable] = all(
    () => runChecks(run),
    () => prunableFindings(run),
  );
  const switches = [...outcome(facts).switches, ...switchesToNewPods(run)];
  const waits = (step: ObjectRef) =>
    switches
      .filter((one) => [one, ...(one.document ? [] : one.lingering)].some((ref) => keyOf(ref) === keyOf(step)))
      .map(saySwitch);
  const checked = <T extends AdoptionStep | DroppedStep>(step: T): T => ({
    ...step,
    findings: facts.overrides.applyOverrides(step, [...step.findings, ...findingsOf(step), ...waits(step)]),
  });
  return withRunRefused(facts, {
    chart: facts.source.chart,
    switches,
    steps: run.objects.map((step) => blockIfRefused(withHookEvents(checked(step), run))),
    dropped: run.dropped.map(checked),
    findings: findingsAmong([facts.source.unseen, unlistedForPrune(unpruned(facts)), ...run.unchecked, ...prunable]),
  });
});

/** A trial of a remedy. Its findings count, also where it then fails on a right or on its writes. */
function tried(facts: Facts): Planned | undefined {
  const judged = orFailure(() => findings(facts));
  if (judged instanceof Failure) return undefined;
  if (!goesAhead(judged) || !can(facts.options.route, 'write')) return judged;
  const whole = orFailure(() => writes(facts));
  return whole instanceof Failure ? { ...judged, failure: whole } : whole;
}

/** A refusal names an object, so a finding about the run as a whole that `--strict` refuses stands on the first. */
function withRunRefused({ overrides, findings: earlier }: Facts, planned: Planned): Planned {
  const first = planned.steps[0] ?? planned.dropped[0];
  const refusing = first
    ? overrides.applyOverrides(first, [...earlier, ...(planned.findings ?? [])]).filter(refuses)
    : [];
  if (refusing.length === 0) return planned;
  return {
    ...planned,
    steps: planned.steps.map((step) => (step === first ? blockIfRefused(withFindings(step, ...refusing)) : step)),
    dropped: planned.dropped.map((step) => (step === first ? withFindings(step, ...refusing) : step)),
    plan: undefined,
  };
}

const clearing = remembered((facts: Facts) => {
  const { steps, dropped } = findings(facts);
  const { stores, records } = outcome(facts).asFound;
  const isUnchanged = storesAdopted(facts) && !stores && records;
  const before = planBeforeHelm(facts, isUnchanged ? steps.map(withUnchangedNoted) : steps);
  const plan = [keepingStage(dropped), ...before.plan];
  requireRights(facts, plan);
  return { steps: before.steps, plan };
});

const surrounding = remembered((facts: Facts) =>
  aroundWrites(facts, outcome(facts).asFound, facts.options.leases || clearing(facts).steps.some(replacementOf)),
);

/** All the writes that come before Helm's own. */
const writes = remembered((facts: Facts): Planned => {
  const judged = findings(facts);
  const { verb, hasChart, canGoBack, stores, ...asFound } = outcome(facts).asFound;
  const { route, mode, started } = facts.options;
  // Helm's own rollback knows nothing of a switch.
  const switches = mode.atomic && route === 'deploy' && canGoBack && Boolean(judged.switches?.length);
  const rollsBack = started?.rollsBack ?? (asFound.rollsBack || switches);
  const { steps, plan } = clearing(facts);
  const { closing, finding, ...around } = surrounding(facts);
  const missing = orFailure(() => requireRights(facts, [...around.opening, ...closing]));
  if (missing) throw stores ? orNoGuard(missing) : missing;
  const opening = facts.options.hasWritten ? around.opening : withNamespace(facts, steps, around.opening);
  return withRunRefused(facts, {
    ...judged,
    steps,
    findings: findingsAmong([...(judged.findings ?? []), finding]),
    helmStart: { verb, hasChart, rollsBack, canGoBack, skipsCrds: steps.some((step) => chartCrdOf(step)?.retires) },
    plan: adoptionPlan(facts, steps, ownership(facts).moves, plan, { opening, closing }),
  });
});
