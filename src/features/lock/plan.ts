import type { JsonMap } from '../../model/json.js';
import type { LiveObject, Located } from '../../model/kubernetes.js';
import { isOwnedBy } from '../../model/marks.js';
import { isGuarded } from '../../ownership/guard.js';
import { isExempt, type Lockable, lockedUids, lockManifests, lockParts } from '../../ownership/lock-policy.js';
import { asRead, isApplied } from '../../plan/actions.js';
import type { Action, Plan, WriteStage } from '../../plan/plan.js';
import type { History } from '../../releases/history.js';
import type { Release } from '../../report/schema.js';

export type LockReason = 'listed' | 'adopted' | 'released' | 'not-owned' | 'no-guard' | 'terminating' | 'exempt';

export interface LockStep extends Lockable {
  state: LockState;
  reason: LockReason;
}

/** The parts of a lock that the cluster has. */
export interface LiveLock {
  policy: LiveObject | undefined;
  binding: LiveObject | undefined;
}

export interface LockPlan extends Plan<LockStep> {
  /** The policy and its binding; none when nothing is to be locked. */
  manifests: JsonMap[];
}

export function isLockMember({ state }: LockStep): boolean {
  return state === 'locked' || state === 'lockable';
}

export function planLock(
  release: Release,
  history: History | undefined,
  objects: Lockable[],
  lock: LiveLock,
): LockPlan {
  const listed = lockedUids(lock.policy);
  const decide = (object: Lockable): [LockState, LockReason] => {
    const { metadata } = object.live;
    if (!isOwnedBy(metadata, release)) return ['unchanged', 'not-owned'];
    if (metadata.deletionTimestamp) return ['unchanged', 'terminating'];
    // What is locked stays locked, also once Helm has erased every other trace of its adoption.
    if (listed.has(metadata.uid)) return lock.binding ? ['locked', 'listed'] : ['lockable', 'adopted'];
    if (!isGuarded(object, metadata, history)) return ['unchanged', 'no-guard'];
    return isExempt(object) ? ['unchanged', 'exempt'] : ['lockable', 'adopted'];
  };
  const steps = objects.map((object) => {
    const [state, reason] = decide(object);
    return { ...object, state, reason };
  });
  const members = steps.filter(isLockMember);
  if (members.length === 0) return { ...planUnlock(release, [], lock), steps };

  const parts = lockParts(release);
  const manifests = lockManifests(release, members);
  const stages = (['policy', 'binding'] as const).map((name) => ({
    name,
    actions: converge(parts[name], manifests[name], lock[name]),
  }));
  return { steps, stages, manifests: [manifests.policy, manifests.binding] };
}

/** The policy goes last: it holds the list, which a run that was cut short needs again. */
export function planUnlock(release: Release, objects: Lockable[], lock: LiveLock): LockPlan {
  const parts = lockParts(release);
  const listed = lockedUids(lock.policy);
  const steps = objects
    .filter(({ live }) => listed.has(live.metadata.uid))
    .map((object): LockStep => ({ ...object, state: 'locked', reason: 'listed' }));
  const stages = (['binding', 'policy'] as const).map((name): WriteStage => {
    const uid = lock[name]?.metadata.uid;
    return { name, actions: uid ? [{ type: 'delete', target: parts[name], precondition: { uid } }] : [] };
  });
  return { steps, stages, manifests: [] };
}

/** Only `spec` is patched, so a copy that came from Git keeps its manager's marks. */
function converge(target: Located, body: JsonMap, live: LiveObject | undefined): Action[] {
  if (!live) return [{ type: 'create', target, body }];
  const patch: Action = { type: 'patch', target, precondition: asRead(live.metadata), patch: { spec: body.spec } };
  return isApplied(patch, live) ? [] : [patch];
}

/** A summary lists them in this order: the written state, its pending twin, then the others. */
export const LOCK_STATES = ['locked', 'lockable', 'unchanged'] as const;

export const UNLOCK_STATES = ['unlocked', 'locked'] as const;

export type LockState = (typeof LOCK_STATES)[number] | (typeof UNLOCK_STATES)[number];
