import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, TargetRelease } from '../../cluster/cluster.js';
import { isLocked, resistsDeletion } from '../../cluster/locks.js';
import { readFormer } from '../../cluster/observe.js';
import { missingPermissions, type Need, needsOf } from '../../cluster/permissions.js';
import { hasCode } from '../../kube/api-error.js';
import { readObject } from '../../kube/objects.js';
import { groupBy } from '../../model/collections.js';
import { asFailure, Failure, UsageError } from '../../model/errors.js';
import type { JsonMap } from '../../model/json.js';
import { keyOf, refOf } from '../../model/kubernetes.js';
import { describeRelease } from '../../model/marks.js';
import type { LockOptions } from '../../model/options.js';
import { type Lockable, lockedUids, lockParts } from '../../ownership/lock-policy.js';
import type { History } from '../../releases/history.js';
import { type Outcome, outcomeOf } from '../../report/outcome.js';
import type { ObjectRef } from '../../report/schema.js';
import { executePlan } from '../../runner/writer.js';
import { mapLimited } from '../../system/async.js';
import { isLockMember, type LiveLock, type LockStep, planLock, planUnlock } from './plan.js';

export interface LockOutcome extends Outcome<LockStep> {
  remove: boolean;
  manifests: JsonMap[];
  /** What the user may not do. Nothing was written. */
  forbidden?: Failure | undefined;
  /** The objects for which the server's answer did not change in time. */
  lagging?: LockStep[];
}

/** The server loads changed policies about once a second. */
const ENFORCEMENT = { pollMs: 100, limitMs: 30_000 };

export async function lock(
  target: TargetRelease,
  { remove = false, dryRun = false }: LockOptions,
): Promise<LockOutcome> {
  const { cluster, release } = target;
  const parts = lockParts(release);
  if (!(await cluster.discovery.find(parts.policy.apiVersion, parts.policy.kind))) {
    throw new Failure(
      `the cluster ${cluster.ref.server} does not serve ${parts.policy.kind} in ${parts.policy.apiVersion}, so it can hold no lock`,
      'A lock needs Kubernetes 1.30 or later. The guard works without it.',
    );
  }
  const [{ unreadable, ...live }, history] = await Promise.all([
    readLock(target),
    remove ? undefined : cluster.storage.read(release, { uninstalled: true }),
  ]);
  if (!remove && !history && !live.policy) {
    throw new UsageError(
      `${describeRelease(release)} does not exist on ${cluster.ref.server}`,
      'Check its name and namespace. A release can be locked once Helm has stored a revision of it.',
    );
  }
  const objects = await readLive(cluster, [...everListed(history), ...lockedUids(live.policy).values()]);
  const plan = remove ? planUnlock(release, objects, live) : planLock(release, history, objects, live);
  const members = plan.steps.filter(isLockMember);
  const end = (more: Partial<LockOutcome>) =>
    outcomeOf(target, dryRun, { remove, steps: plan.steps, manifests: plan.manifests, ...more });

  const needs: Need[] = [
    ...(unreadable ? Object.values(parts).map((part) => ({ verb: 'get', target: part })) : []),
    ...needsOf(plan.stages),
    // For the proof, which is a dry run.
    ...(remove ? [] : members.map((member) => ({ verb: 'delete', target: member }))),
  ];
  const forbidden = (await missingPermissions(cluster, needs)) ?? unreadable;
  if (forbidden || dryRun) return end({ forbidden });

  const { failure } = await executePlan(cluster, plan);
  if (failure) return end({ wrote: 'part', failure });
  try {
    cluster.context.progress(`Waiting for the server to ${remove ? 'lift' : 'enforce'} the lock`);
    const lagging = await stillFailing(cluster, members, async (member) =>
      remove ? !(await isLocked(cluster, member)) : resistsDeletion(cluster, member),
    );
    const late = new Set(lagging);
    const done = remove
      ? ({ state: 'unlocked', reason: 'released' } as const)
      : ({ state: 'locked', reason: 'listed' } as const);
    const steps = plan.steps.map((step): LockStep => {
      if (late.has(step)) return remove ? step : { ...step, state: 'lockable', reason: 'adopted' };
      return isLockMember(step) ? { ...step, ...done } : step;
    });
    return end({ wrote: 'all', steps, lagging });
  } catch (error) {
    return end({ wrote: 'all', failure: asFailure(error) });
  }
}

/** A user who may not read policies can still print one for an administrator. */
async function readLock({ cluster, release }: TargetRelease): Promise<LiveLock & { unreadable?: Failure }> {
  const parts = lockParts(release);
  try {
    const [policy, binding] = await Promise.all(
      [parts.policy, parts.binding].map((part) => readObject(cluster.client, part, 'whole')),
    );
    return { policy, binding };
  } catch (error) {
    if (hasCode(error, 403)) return { policy: undefined, binding: undefined, unreadable: error };
    throw error;
  }
}

/** An object that the chart has dropped is still the release's, and a rollback brings it back into the manifest. */
function everListed(history: History | undefined): ObjectRef[] {
  return (history?.revisions ?? []).flatMap((revision) =>
    revision.objects
      .filter(({ generated }) => !generated)
      .map((object) => refOf({ ...object, namespace: revision.namespaceOf(object) })),
  );
}

/** Each object once, and only those that exist. */
async function readLive(cluster: Cluster, refs: ObjectRef[]): Promise<Lockable[]> {
  const distinct = <T extends ObjectRef>(all: T[]) => groupBy(all, keyOf).map(([first]) => first);
  const found = await readFormer(cluster, distinct(refs), 'metadata');
  // Only now is it known which kinds have no namespace.
  return distinct(found).flatMap(({ resource, live, ...ref }) =>
    resource && live ? [{ ...ref, apiVersion: resource.apiVersion, resource, live }] : [],
  );
}

/** Polls until every object passes, and gives those that have not by the time limit. */
async function stillFailing<T>(cluster: Cluster, objects: T[], passes: (object: T) => Promise<boolean>): Promise<T[]> {
  const deadline = Date.now() + ENFORCEMENT.limitMs;
  const mayWait = () => Date.now() < deadline;
  let pending = objects;
  for (;;) {
    const [first, ...others] = pending;
    if (first === undefined) return [];
    // One policy holds them all, so the others are worth asking only once the first has passed.
    let passed = await passes(first);
    for (; !passed && mayWait(); passed = await passes(first)) await sleep(ENFORCEMENT.pollMs);
    const results = await mapLimited(others, cluster.client.concurrency, passes);
    pending = others.filter((_, index) => !results[index]);
    if (!passed) return [first, ...pending];
  }
}
