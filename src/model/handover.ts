import type { ObjectRef, Release } from './report.js';

/** A handover gives a release's objects to another name (`rename`) or to nobody (`disown`). */

export const RENAME_STATES = ['renamed', 'renamable', 'unchanged', 'absent', 'blocked'] as const;
export const DISOWN_STATES = ['disowned', 'disownable', 'unchanged', 'absent', 'blocked'] as const;
export type RenameState = (typeof RENAME_STATES)[number];
export type DisownState = (typeof DISOWN_STATES)[number];

/** Why an object would not come through a rename as it is. */
export type Obstacle =
  /** Without a chart, we can only suspect it. */
  | { code: 'name-in-name' | 'name-in-selector' | 'namespace-may-follow' }
  /** `successor` is what Helm would create in its place. */
  | { code: 'not-rendered'; successor: ObjectRef | undefined }
  | { code: 'selector-changes'; workload: boolean };

export type HandoverReason =
  | { code: 'marked' | 'unmarked' | 'leftovers' | 'has-new-name' | 'missing' | 'locked' }
  | { code: 'other-release'; release: Partial<Release> }
  | Obstacle;

export type HandoverNote =
  | { code: 'keep-stays' | 'name-in-pods' | 'stays-in-namespace' | 'reply-lost' }
  | { code: 'goes-with'; container: ObjectRef }
  | { code: 'protection-stays'; keys: string[] }
  | { code: 'also-managed'; manager: string };
