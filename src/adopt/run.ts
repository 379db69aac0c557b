/** Every command that adopts goes this way: `readFacts`, then the pure `planAdoption`, then `applyPlan`. */

import type { TargetRelease } from '../helm/cluster.js';
import { keyOf } from '../objects/kubernetes.js';
import { identify } from '../ownership/attribution.js';
import { actionsOf, SETTLE } from '../plan/plan.js';
import { runPlan } from '../plan/runner/run-plan.js';
import { runSteps, type StepHooks } from '../plan/runner/steps.js';
import { type Execution, includesLease, type OwnWrites } from '../plan/runner/writer.js';
import { once } from '../system/async.js';
import { withFacts } from '../system/lookup.js';
import { groupBy } from '../util/collections.js';
import { notice, warning, withFindings } from '../util/findings.js';
import { some } from '../util/text.js';
import type { Adoption } from './adoption.js';
import { adoptionHooks } from './apply/operations.js';
import type { Facts, PlannerOptions, PlannerSource } from './facts.js';
import { planAdoption } from './plan/planner.js';
import { decideAgain } from './plan/race.js';
import { type AdoptionStep, type DroppedStep, goesAhead, isRefused, type Planned, writesOf } from './plan/step.js';
import { factsAbout, readFacts } from './read/facts.js';

export function adoptionOf(
  target: TargetRelease,
  source: PlannerSource,
  options: PlannerOptions,
  written: OwnWrites = new Map(),
): Adoption {
  const author = once(() => identify(target.cluster, options.reason));
  return { target, source, options: { ...options, hasWritten: written.size > 0 }, author, written };
}

export async function readAndPlan(
  adoption: Adoption,
  plan: (facts: Facts) => Planned = planAdoption,
): Promise<Planned & { facts: Facts }> {
  const facts = await readFacts(adoption);
  return { ...(await answer(adoption, () => plan(facts))), facts };
}

/** The result of a rule, once the facts that it asks for have been read. */
export function answer<T>({ target }: Adoption, rule: () => T): Promise<T> {
  return withFacts(target.cluster.client.concurrency, rule);
}

/** Runs the plan, or the given part of it, unless this is a dry run or something stands in the way. */
export async function applyPlan(
  adoption: Adoption,
  planned: Planned,
  part = planned.plan,
  helm: Pick<StepHooks<AdoptionStep>, 'runHelm' | 'perform'> = {},
): Promise<Planned> {
  const { target, options, author, written } = adoption;
  if (options.dryRun || !part?.length || !goesAhead(planned)) return planned;
  const { unknown, failure } = actionsOf(part).length > 0 ? await author() : { unknown: false };
  const cause = failure?.message ?? 'the API server names no identity for these credentials';
  if (unknown) target.cluster.context.warn(notice('assumed', `${cause}, so the record says "unknown"`));
  const { affected, ...result } = await runSteps(target.cluster, part, planned.steps, {
    written: ({ state }, stage) => (stage === 'stamp' && state === 'adoptable' ? { state: 'adopted' } : {}),
    async decide(step) {
      // What changed the object may be an upgrade, of this release or of the one that it is taken from. While the release
      // is pending under this run's lease, none of its own can have run.
      if (!includesLease(written)) target.forgetHistory();
      const facts = await factsAbout(adoption, planned.steps);
      return answer(adoption, () => decideAgain(facts, step));
    },
    isRefused,
    writesOf,
    earlier: written,
    ...adoptionHooks(target),
    ...helm,
  });
  return withEffectsOfHelm({ ...planned, ...result }, affected);
}

/** Takes back a revision that was stored before Helm started, where the run goes no further. */
export async function abandon({ target, written }: Adoption): Promise<void> {
  if (written.size > 0) await runPlan(target.cluster, [SETTLE], { ...adoptionHooks(target), onFailure: [], written });
}

/** Notes in the steps what the operations after Helm's run did to their objects. */
function withEffectsOfHelm(planned: Planned, affected: Execution['affected']): Planned {
  if (affected.length === 0) return planned;
  const effects = new Map(
    groupBy(affected, ({ object }) => keyOf(object)).map((same) => [keyOf(same[0].object), same]),
  );
  const note = <T extends AdoptionStep | DroppedStep>(
    step: T,
    { by, fields, note: text }: Execution['affected'][number],
  ): T => {
    if (step.state === 'skipped') return step;
    if (by === 'apply-custom-resources')
      return 'deleted' in step
        ? step
        : { ...step, prediction: { failures: [], findings: [], ...step.prediction, applied: fields } };
    const message = text ?? `Helm's rollback removed these fields, and they were put back: ${some(fields, 10)}`;
    // What was said of its replacement no longer holds.
    const findings = step.findings.filter(({ code }) => by !== 'roll-back' || code !== 'as-asked');
    return withFindings({ ...step, findings }, warning('after-failure', message, { by, fields }));
  };
  const noted = <T extends AdoptionStep | DroppedStep>(step: T): T =>
    (effects.get(keyOf(step)) ?? []).reduce(note, step);
  return { ...planned, steps: planned.steps.map(noted), dropped: planned.dropped.map(noted) };
}
