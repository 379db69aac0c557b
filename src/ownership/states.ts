/** A summary lists them in this order: the written state, its pending twin, then the others. */
export const STATES = ['adopted', 'adoptable', 'owned', 'absent', 'conflict', 'blocked', 'skipped'] as const;

export type State = (typeof STATES)[number];
