/** A summary lists them in this order: the written state, its pending twin, then the others. */
export const STATES = ['adopted', 'adoptable', 'owned', 'absent', 'conflict', 'blocked', 'skipped'] as const;
export const UNDO_STATES = ['restored', 'restorable', 'unchanged', 'absent', 'blocked', 'skipped'] as const;
export const UNGUARD_STATES = ['unguarded', 'guarded', 'unchanged', 'absent', 'blocked', 'skipped'] as const;

export type State = (typeof STATES)[number];
export type UndoState = (typeof UNDO_STATES)[number];
export type UnguardState = (typeof UNGUARD_STATES)[number];
