import { identify, unattributed } from '../../cluster/attribution.js';
import type { TargetRelease } from '../../cluster/cluster.js';
import { lockedAmong } from '../../cluster/locks.js';
import { observe } from '../../cluster/observe.js';
import { missingPermissions, needsOf } from '../../cluster/permissions.js';
import type { Source } from '../../cluster/source.js';
import { isPresent, isSkipped, type Observed, type Present } from '../../manifests/observed.js';
import type { WriteOptions } from '../../model/options.js';
import type { Change } from '../../ownership/guard.js';
import type { Attribution } from '../../ownership/record.js';
import { patchMetadata } from '../../plan/actions.js';
import { eventFor } from '../../plan/events.js';
import { decided, hasActions, isRefused, type Step, stageOf } from '../../plan/plan.js';
import { type Outcome, outcomeOf } from '../../report/outcome.js';
import { executeSteps } from '../../runner/steps.js';
import { mapLimited } from '../../system/async.js';

type Common = 'absent' | 'blocked' | 'skipped';

/** A change to the metadata of objects that were adopted earlier. */
interface Amendment<S extends string> {
  command: string;
  /** The state once written. */
  done: S;
  change(object: Present, attribution: Attribution): Promise<Change<S>>;
  event: [reason: string, what: string];
}

export async function amend<S extends string>(
  target: TargetRelease,
  source: Source,
  { dryRun = false, reason }: WriteOptions,
  amendment: Amendment<S>,
): Promise<Outcome<Observed & Step<S | Common>>> {
  const { cluster, release } = target;
  const [observed, author] = await Promise.all([observe(target, source, 'metadata'), identify(cluster, reason)]);
  const decide = async (object: Observed): Promise<Observed & Step<S | Common>> => {
    const idle = { ...object, findings: [], actions: {} };
    if (isSkipped(object)) return { ...idle, ...decided('skipped', { code: 'never-adopted' }) };
    if (!isPresent(object)) return { ...idle, ...decided('absent', { code: 'missing' }) };
    const { patch, ...decision } = await amendment.change(object, author.attribution);
    if (!patch) return { ...idle, ...decision };
    // The server credits each value that we put back to us. A second patch, which changes no value, hands those back.
    const { managedFields } = patch;
    const claims = managedFields ? [{ ...patchMetadata(object, { managedFields }), precondition: undefined }] : [];
    return { ...idle, ...decision, actions: { amend: [patchMetadata(object, patch)], claims } };
  };
  const decisions = await mapLimited(observed, cluster.client.concurrency, decide);
  const locked = new Set<unknown>(await lockedAmong(cluster, decisions.filter(hasActions).filter(isPresent)));
  const steps = decisions.map((step) =>
    locked.has(step) ? { ...step, ...decided('blocked', { code: 'locked' }), actions: {} } : step,
  );
  if (steps.some(isRefused) || !steps.some(hasActions)) return outcomeOf(target, dryRun, { steps });

  const event = eventFor(...amendment.event, release, author.attribution);
  const stages = [stageOf(steps, { name: 'amend', event }), stageOf(steps, { name: 'claims', optional: true })];
  const failure = unattributed(author, amendment.command) ?? (await missingPermissions(cluster, needsOf(stages)));
  if (failure || dryRun) return outcomeOf(target, dryRun, { steps, failure });

  const result = await executeSteps(
    cluster,
    { steps, stages },
    {
      written: () => amendment.done,
      decide: (step) => {
        // What changed the object may be an upgrade, which changes the stored manifest too.
        target.forgetHistory();
        return decide(step);
      },
      abandoned: { code: 'claims-not-returned' },
    },
  );
  return outcomeOf(target, dryRun, result);
}
