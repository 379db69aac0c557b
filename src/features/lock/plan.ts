import type { History } from '../../helm/releases/history.js';
import type { Existing, LiveObject, Located } from '../../objects/kubernetes.js';
import { isOwnedBy } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { isGuarded } from '../../ownership/guard.js';
import { isExempt, lockedUids, lockManifests, lockParts } from '../../ownership/lock-policy.js';
import { type Action, asRead, isApplied } from '../../plan/action.js';
import { type AwaitLock, type Plan, withoutIdle, writeStage } from '../../plan/plan.js';
import { copyingMarks, type MetadataChange, type MetadataStep, metadataStep } from '../../plan/step.js';
import { type Finding, warning } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';

/** A summary lists them in this order: the written state, the state that awaits that write, then the others. */
export const LOCK_STATES = ['locked', 'lockable', 'unchanged'] as const;
export const UNLOCK_STATES = ['unlocked', 'locked'] as const;
export type LockState = (typeof LOCK_STATES)[number] | (typeof UNLOCK_STATES)[number];

export const LOCK_DECISIONS = {
  locked: { state: 'locked', reason: 'the server refuses to delete it, or to take it from this release' },
  lockable: { state: 'lockable', reason: 'was adopted' },
  unlocked: { state: 'unlocked', reason: 'only its guard protects it now' },
} as const;

export type LockStep = Existing & MetadataStep<LockState>;

/** The parts of a lock that the cluster has. */
export interface LiveLock {
  policy: LiveObject | undefined;
  binding: LiveObject | undefined;
}

export interface LockPlan {
  steps: LockStep[];
  plan: Plan;
  /** The policy and its binding; none when nothing is to be locked. */
  manifests: JsonMap[];
}

export function isLockMember({ state }: LockStep): boolean {
  return state === 'locked' || state === 'lockable';
}

export function planLock(
  release: Release,
  history: History | undefined,
  objects: Existing[],
  lock: LiveLock,
): LockPlan {
  const listed = lockedUids(lock.policy);
  const decide = (object: Existing): MetadataChange<LockState> => {
    const { metadata } = object.live;
    const unchanged = (reason: string, ...findings: Finding[]) => ({ state: 'unchanged', reason, findings }) as const;
    if (!isOwnedBy(metadata, release)) return unchanged('does not belong to this release');
    if (metadata.deletionTimestamp) return unchanged('is being deleted');
    // What is locked stays locked, also once Helm has erased every other trace of its adoption.
    if (listed.has(metadata.uid)) return LOCK_DECISIONS[lock.binding ? 'locked' : 'lockable'];
    if (!isGuarded(object, metadata, history)) return unchanged('was not adopted, or has no guard');
    if (object.kind === 'Pod' && object.apiVersion === 'v1')
      return {
        ...LOCK_DECISIONS.lockable,
        findings: [
          warning('not-locked', 'an eviction passes by admission policies, so draining its node still deletes it'),
        ],
      };
    if (!isExempt(object)) return LOCK_DECISIONS.lockable;
    return unchanged(
      'is of a kind that admission policies do not apply to',
      warning('not-locked', 'cannot be locked: only its guard protects it'),
    );
  };
  const steps = objects.map((object) => metadataStep(object, decide(object)));
  const members = steps.filter(isLockMember);
  if (members.length === 0) return { ...planUnlock(release, [], lock), steps };

  const parts = lockParts(release);
  const manifests = lockManifests(release, members);
  const plan = withoutIdle([
    // Under the lock, a rollout undo that would change the marks is refused.
    copyingMarks(members, 2),
    ...(['policy', 'binding'] as const).map((part) =>
      writeStage(`write the lock's ${part}`, converge(parts[part], manifests[part], lock[part])),
    ),
    { type: 'await-lock', summary: 'wait until the server refuses to delete', objects: members, enforced: true },
  ]);
  return { steps, plan, manifests: [manifests.policy, manifests.binding] };
}

/** The policy goes last: it holds the list, which a run that was cut short needs again. */
export function planUnlock(release: Release, objects: Existing[], lock: LiveLock): LockPlan {
  const parts = lockParts(release);
  const listed = lockedUids(lock.policy);
  const steps = objects
    .filter(({ live }) => listed.has(live.metadata.uid))
    .map((object) => metadataStep(object, LOCK_DECISIONS.locked));
  const deletions = (['binding', 'policy'] as const).map((part) => {
    const uid = lock[part]?.metadata.uid;
    return writeStage(
      `delete the lock's ${part}`,
      uid ? [{ type: 'delete', target: parts[part], precondition: { uid } }] : [],
    );
  });
  const wait: AwaitLock = {
    type: 'await-lock',
    summary: 'wait until the server lifts the lock',
    objects: steps,
    enforced: false,
  };
  return { steps, plan: withoutIdle([...deletions, wait]), manifests: [] };
}

/** Only `spec` is patched, so a copy that came from Git keeps its manager's marks. */
function converge(target: Located, body: JsonMap, live: LiveObject | undefined): Action[] {
  if (!live) return [{ type: 'create', target, body }];
  const patch: Action = { type: 'patch', target, precondition: asRead(live.metadata), patch: { spec: body.spec } };
  return isApplied(patch, live) ? [] : [patch];
}
