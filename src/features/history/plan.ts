import type { StoredObject } from '../../cluster/stored-objects.js';
import { claimsOn } from '../../managers/index.js';
import type { LiveMetadata, MetadataPatch } from '../../model/kubernetes.js';
import { RECORD } from '../../model/marks.js';
import { patchMetadata } from '../../plan/actions.js';
import type { Action } from '../../plan/plan.js';
import type { ObjectRef, Release } from '../../report/schema.js';

export interface HandoverStep<S extends string> extends StoredObject {
  state: S;
  reason: HandoverReason;
  notes: HandoverNote[];
  patch?: MetadataPatch | undefined;
}

export function handedOver<S extends string>(
  object: StoredObject,
  state: S,
  reason: HandoverReason,
  { notes = [], patch }: Partial<Pick<HandoverStep<S>, 'notes' | 'patch'>> = {},
): HandoverStep<S> {
  return { ...object, state, reason, notes, patch };
}

export function actionsOf({ live, patch, ...object }: HandoverStep<string>): Action[] {
  return live && patch ? [patchMetadata({ ...object, live }, patch)] : [];
}

/** Others who manage the object, and so perhaps the release. One that an adoption took it from is past. */
export function otherManagers(object: StoredObject, metadata: LiveMetadata): HandoverNote[] {
  const claims = metadata.annotations?.[RECORD] ? [] : claimsOn(object, metadata);
  return claims.map(({ manager }) => ({ code: 'also-managed', manager: manager.title }));
}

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
