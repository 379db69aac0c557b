import type * as v from 'valibot';
import type { Source } from '../../helm/charts/chart-source.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { refuseIfRestored } from '../../helm/history-trouble.js';
import { observe } from '../../helm/observe.js';
import { keyOf, type Located, locatedOf } from '../../objects/kubernetes.js';
import { isPresent, isSkipped, type Observed, type Present } from '../../objects/manifests/observed.js';
import { FIELD_MANAGER } from '../../objects/marks.js';
import { identify } from '../../ownership/attribution.js';
import type { Attribution } from '../../ownership/record.js';
import { patchMetadata } from '../../plan/action.js';
import { runEdit } from '../../plan/edit.js';
import { blockLocked } from '../../plan/locks.js';
import { eventFor, type Plan, withoutIdle } from '../../plan/plan.js';
import { runSteps, type StepHooks } from '../../plan/runner/steps.js';
import {
  copyingMarks,
  hasActions,
  type MetadataChange,
  type MetadataStep,
  metadataStep,
  stageOf,
} from '../../plan/step.js';
import { type Outcome, outcomeOf } from '../../report/outcome.js';
import { mapLimited } from '../../system/async.js';
import { warning, withFindings } from '../../util/findings.js';
import type { amendOptions } from './options.js';
import { KEEP_STAYS } from './plan.js';

export type AmendStep<S extends string> = Observed &
  MetadataStep<S | 'absent' | 'blocked' | 'skipped'> & { isLocked?: boolean };

/** A change to the metadata of objects that were adopted earlier. */
interface Amendment<S extends string> {
  command: string;
  summary: string;
  /** The state once written. */
  done: S;
  event: [reason: string, what: string];
  change(object: Present, attribution: Attribution): Promise<MetadataChange<S>>;
  /** What precedes the writes. It gets every object that may have been adopted. */
  before?(objects: Observed[]): Promise<Plan>;
  /** What follows the writes to these objects. */
  afterwards?(objects: Located[]): Plan;
}

export async function amend<S extends string>(
  { target, source }: { target: TargetRelease; source: Source },
  { dryRun = false, reason }: v.InferOutput<typeof amendOptions>,
  amendment: Amendment<S>,
): Promise<Outcome<AmendStep<S>>> {
  const { cluster, release } = target;
  const [observed, author] = await Promise.all([observe(target, source, 'metadata'), identify(cluster, reason)]);
  const history = target.release.namespace === cluster.namespace ? undefined : await target.history();
  if (history && observed.some(({ namespace }) => namespace !== cluster.namespace)) refuseIfRestored(cluster, history);
  const decide = async (object: Observed): Promise<AmendStep<S>> => {
    if (isSkipped(object)) return metadataStep(object, { state: 'skipped', reason: 'is never adopted' });
    if (!isPresent(object)) return metadataStep(object, { state: 'absent', reason: 'does not exist' });
    const change = await amendment.change(object, author.attribution);
    const step = metadataStep(object, change);
    const managedFields = change.patch?.managedFields;
    // The server credits each value that we put back to us. A second patch, which changes no value, hands those back.
    if (managedFields) step.actions.claims = [{ ...patchMetadata(object, { managedFields }), precondition: undefined }];
    return step;
  };
  const isRefused = ({ state }: AmendStep<S>) => state === 'blocked';
  const decisions = await mapLimited(observed, cluster.client.concurrency, decide);
  const steps = await blockLocked(cluster, decisions, 'is locked');
  if (steps.some(isRefused)) return outcomeOf(target, dryRun, { steps });

  const plan = withoutIdle([
    ...((await amendment.before?.(observed.filter((object) => !isSkipped(object)))) ?? []),
    stageOf(steps, 'metadata', amendment.summary, { event: eventFor(...amendment.event, release, author.attribution) }),
    stageOf(steps, 'claims', 'give the field claims back, where that is needed', { optional: true }),
    copyingMarks(steps.filter(hasActions)),
    ...(amendment.afterwards?.(steps.filter(hasActions).map(locatedOf)) ?? []),
  ]);
  const hooks: StepHooks<AmendStep<S>> = {
    written: () => ({ state: amendment.done }),
    decide(step) {
      // What changed the object may be an upgrade, which changes the stored manifest too.
      target.forgetHistory();
      return decide(step);
    },
    isRefused,
    abandoned: warning(
      'partial-record',
      `its restored labels and annotations are still credited to the field manager ${FIELD_MANAGER}`,
    ),
  };
  const { denied, result } = await runEdit(cluster, {
    plan,
    dryRun,
    signed: { command: amendment.command, author },
    write: () => runSteps(cluster, plan, steps, hooks),
  });
  if (!result) return outcomeOf(target, dryRun, { steps, plan, failure: denied });
  const kept = new Set(result.affected.map(({ object }) => keyOf(object)));
  return outcomeOf(target, dryRun, {
    ...result,
    plan,
    steps: result.steps.map((step) => (kept.has(keyOf(step)) ? withFindings(step, KEEP_STAYS) : step)),
  });
}
