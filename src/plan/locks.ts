import type { Cluster } from '../helm/cluster.js';
import { hasCode } from '../kube/api-error.js';
import { readObject } from '../kube/objects.js';
import { type Existing, locatedOf } from '../objects/kubernetes.js';
import { markedRelease, RELEASE_NAME } from '../objects/marks.js';
import type { Release } from '../objects/refs.js';
import { isLockDenial, lockedUids, lockParts } from '../ownership/lock-policy.js';
import { mapLimited } from '../system/async.js';
import { groupBy } from '../util/collections.js';
import type { Action } from './action.js';
import { dryRunAction } from './send.js';
import { hasActions, type Step } from './step.js';

/**
 * Those of the objects that the server refuses to delete or to take from their release. Without a lock this costs one
 * read for each release; a user who may not read policies pays one dry-run patch for each object instead.
 */
export async function lockedAmong<T extends Existing>(cluster: Cluster, objects: T[]): Promise<T[]> {
  const { concurrency } = cluster.client;
  // A lock keeps the marks in place, so they name the one lock that can hold an object.
  const marked = objects.flatMap((object) => {
    const { name, namespace } = markedRelease(object.live.metadata);
    return name && namespace ? [{ object, release: { name, namespace } }] : [];
  });
  const locked = new Set<T>();
  const releases = groupBy(marked, ({ release }) => `${release.namespace}/${release.name}`);
  await mapLimited(releases, concurrency, async (members) => {
    const listed = await listedUids(cluster, members[0].release);
    const suspects = members.filter(({ object }) => listed?.has(object.live.metadata.uid) ?? true);
    await mapLimited(suspects, concurrency, async ({ object }) => {
      if ((await deniedByLock(cluster, unmark(object))) ?? listed !== undefined) locked.add(object);
    });
  });
  return objects.filter((object) => locked.has(object));
}

/** Whether the server enforces a lock on the object now. */
export async function isLocked(cluster: Cluster, object: Existing): Promise<boolean> {
  return (await deniedByLock(cluster, unmark(object))) ?? (await deniedByLock(cluster, deletion(object))) ?? false;
}

/** The proof of a lock. The server gives only its first denial, so one for another reason counts too. */
export async function resistsDeletion(cluster: Cluster, object: Existing): Promise<boolean> {
  return (await isLocked(cluster, object)) && (await deniedByLock(cluster, deletion(object))) !== false;
}

/** Undefined when we cannot read the policy. */
async function listedUids({ client }: Cluster, release: Release): Promise<Map<string, unknown> | undefined> {
  try {
    return lockedUids(await readObject(client, lockParts(release).policy, 'whole'));
  } catch (error) {
    if (hasCode(error, 400, 403, 404)) return undefined;
    throw error;
  }
}

function unmark(object: Existing): Action {
  return { type: 'patch', target: locatedOf(object), patch: { metadata: { annotations: { [RELEASE_NAME]: null } } } };
}

function deletion(object: Existing): Action {
  return { type: 'delete', target: locatedOf(object), precondition: { uid: object.live.metadata.uid } };
}

/** Undefined when the server refuses the dry run for another reason. */
async function deniedByLock(cluster: Cluster, action: Action): Promise<boolean | undefined> {
  try {
    await dryRunAction(cluster, action);
    return false;
  } catch (error) {
    if (!hasCode(error, 400, 403, 404, 405, 409, 422)) throw error;
    return isLockDenial(error.status?.message ?? '') || undefined;
  }
}

/** The steps, with each blocked that would write to an object which a lock holds. */
export async function blockLocked<T extends Step & { reason: string }>(
  cluster: Cluster,
  steps: T[],
  reason: string,
): Promise<T[]> {
  const suspects = steps.filter((step): step is T & Existing => step.live !== undefined && hasActions(step));
  const locked = new Set<T>(await lockedAmong(cluster, suspects));
  const block = { state: 'blocked', reason, isLocked: true, findings: [], actions: {} };
  return steps.map((step) => (locked.has(step) ? { ...step, ...block } : step));
}
