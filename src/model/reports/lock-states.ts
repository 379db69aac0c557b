/** A summary lists them in this order: the written state, its pending twin, then the others. */
export const LOCK_STATES = ['locked', 'lockable', 'unchanged'] as const;
export const UNLOCK_STATES = ['unlocked', 'locked'] as const;

export type LockState = (typeof LOCK_STATES)[number] | (typeof UNLOCK_STATES)[number];
