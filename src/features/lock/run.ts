import type * as v from 'valibot';
import { type Cluster, noSuchRelease, type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { listedObjects } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { hasCode, unlessForbidden } from '../../kube/api-error.js';
import { readObject } from '../../kube/objects.js';
import { readFormer } from '../../kube/read-many.js';
import {
  type Existing,
  type PartialObject,
  qualifiedName,
  refOf,
  someNames,
  uniqueByKey,
} from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { lockedUids, lockParts } from '../../ownership/lock-policy.js';
import { runEdit } from '../../plan/edit.js';
import { type Need, needsOf } from '../../plan/needs.js';
import { runPlan } from '../../plan/runner/run-plan.js';
import { buildReport, countStates } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { mapLimited } from '../../system/async.js';
import type { Task } from '../../task/task.js';
import { Failure, Refusal } from '../../util/errors.js';
import { indent } from '../../util/text.js';
import { lockOptions } from './options.js';
import {
  isLockMember,
  type LiveLock,
  LOCK_DECISIONS,
  LOCK_STATES,
  type LockState,
  planLock,
  planUnlock,
  UNLOCK_STATES,
} from './plan.js';
import { LOCK_VIEWS, type LockOutcome, lockResult } from './report.js';
import type { LockReport } from './schema.js';

export const lockTask: Task<typeof lockOptions, LockReport> = {
  options: lockOptions,
  run: async (cluster, options) =>
    lockResult(await lockRelease(targetRelease(cluster, options.release), options), wordingFor(cluster)),
  emptyReport: (call) =>
    buildReport(call, countStates<LockState>(call.options.remove ? UNLOCK_STATES : LOCK_STATES, []), []),
  views: LOCK_VIEWS,
};

async function lockRelease(
  target: TargetRelease,
  { remove = false, dryRun = false }: v.InferOutput<typeof lockOptions>,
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
    throw noSuchRelease(
      target,
      'Check its name and namespace. A release can be locked once Helm has stored a revision of it.',
    );
  }
  // An object that the chart has dropped is still the release's, and a rollback brings it back into the manifest.
  const listed = listedObjects(history?.revisions ?? [], { hooks: false }).map(refOf);
  const objects = await readLive(cluster, [...listed, ...lockedUids(live.policy).values()]);
  const planned = remove ? planUnlock(release, objects, live) : planLock(release, history, objects, live);
  const members = planned.steps.filter(isLockMember);
  const end = (more: Partial<LockOutcome>) => outcomeOf(target, dryRun, { remove, ...planned, ...more });

  const needs: Need[] = [
    ...(unreadable ? Object.values(parts).map((part) => ({ verb: 'get', target: part })) : []),
    ...needsOf(planned.plan),
    // The lock is proved by a dry run of each deletion.
    ...(remove ? [] : members.map((member) => ({ verb: 'delete', target: member }))),
  ];
  const { denied, result } = await runEdit(cluster, {
    plan: planned.plan,
    dryRun,
    needs,
    confirm: async () => unreadable ?? (remove ? refuseIfCollectable(cluster, planned.steps) : undefined),
    write: () => runPlan(cluster, planned.plan),
  });
  if (!result) return end({ forbidden: denied });
  if (result.failure) return end({ failure: result.failure });
  const lagging = result.affected.map(({ object }) => object);
  const [done, notYet] = remove ? (['unlocked', 'locked'] as const) : (['locked', 'lockable'] as const);
  const steps = planned.steps.map((step) =>
    isLockMember(step) ? { ...step, ...LOCK_DECISIONS[lagging.includes(step) ? notYet : done] } : step,
  );
  return end({ steps, lagging });
}

/** The garbage collector goes on trying to delete an object whose owners are gone, and only the lock stops it. */
async function refuseIfCollectable(cluster: Cluster, locked: Existing[]): Promise<undefined> {
  const isCollectable = async ({ live, namespace }: Existing) => {
    const owners = live.metadata.ownerReferences ?? [];
    const found = await readFormer(
      cluster,
      owners.map((owner) => refOf({ ...owner, namespace })),
      'metadata',
    ).catch(unlessForbidden);
    const stays = (owner: PartialObject | undefined, index: number) =>
      owner?.metadata.uid === owners[index]?.uid && !owner?.metadata.deletionTimestamp;
    return owners.length > 0 && found !== undefined && !found.some((owner, index) => stays(owner.live, index));
  };
  const answers = await mapLimited(locked, cluster.client.concurrency, isCollectable);
  const doomed = locked.filter((_, index) => answers[index]);
  if (doomed.length === 0) return;
  const detach = ({ resource, name, namespace }: Existing) =>
    wordingFor(cluster).command(
      'kubectl',
      'patch',
      `${qualifiedName(resource)}/${name}`,
      ...(namespace ? ['-n', namespace] : []),
      '--type=merge',
      '-p',
      '{"metadata":{"ownerReferences":null}}',
    );
  throw new Refusal(
    `without the lock, the garbage collector would delete ${someNames(doomed)}, whose owners are gone. Nothing was changed.`,
    `Remove the ownerReferences first. After the unlock you can delete what you no longer need:\n${indent(doomed.map(detach))}`,
  );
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

/** Each object once, and only those that exist. */
async function readLive(cluster: Cluster, refs: ObjectRef[]): Promise<Existing[]> {
  const found = await readFormer(cluster, uniqueByKey(refs), 'metadata');
  // Only now is it known which kinds have no namespace.
  return uniqueByKey(found).flatMap(({ resource, live, ...ref }) =>
    resource && live ? [{ ...ref, apiVersion: resource.apiVersion, resource, live }] : [],
  );
}
