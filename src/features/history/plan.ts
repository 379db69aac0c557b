/** A handover gives a release's objects to another name (`rename`) or to nobody (`disown`). */

import type { StoredObject } from '../../helm/stored-objects.js';
import type { LiveMetadata } from '../../objects/kubernetes.js';
import { describeRelease, markedRelease, RECORD } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { type MetadataChange, type MetadataStep, metadataStep } from '../../plan/step.js';
import { type Finding, warning } from '../../util/findings.js';

export const RENAME_STATES = ['renamed', 'renamable', 'unchanged', 'absent', 'blocked'] as const;
export const DISOWN_STATES = ['disowned', 'disownable', 'unchanged', 'absent', 'blocked'] as const;
export type RenameState = (typeof RENAME_STATES)[number];
export type DisownState = (typeof DISOWN_STATES)[number];

/** The reason to show once the object's marks are written, where that is another. */
type After = { reasonAfter?: string | undefined };
export type EditChange<S extends string> = MetadataChange<S> & After;
export type EditStep<S extends string = string> = StoredObject & MetadataStep<S> & After & { isLocked?: boolean };

export function editStep<S extends string>(object: StoredObject, change: EditChange<S>): EditStep<S> {
  return { ...metadataStep(object, change), reasonAfter: change.reasonAfter };
}

export const BELONGS = { reason: 'belongs to this release', reasonAfter: 'belonged to this release' };
export const MISSING = { state: 'absent', reason: 'does not exist' } as const;

/** For an object whose marks do not name the release. */
export function leftAsItIs(metadata: LiveMetadata, marked: 'this' | 'other' | 'none'): MetadataChange<'unchanged'> {
  const owner = describeRelease(markedRelease(metadata));
  return {
    state: 'unchanged',
    reason: marked === 'other' ? `belongs to ${owner}, and is left as it is` : "has none of Helm's marks",
  };
}

/** Warns of others who manage the object, and so perhaps the release. One that an adoption took it from no longer does. */
export function otherManagers(object: ObjectRef, metadata: LiveMetadata): Finding[] {
  return (metadata.annotations?.[RECORD] ? [] : managerMarksOn(object, metadata)).map(({ manager }) =>
    warning(
      'open-step',
      `is also managed by ${manager.title}; if that deploys this release, change it there too, or it will install it again`,
      { manager: manager.name },
    ),
  );
}
