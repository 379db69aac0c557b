/** Release 0.1 paused a workload between its own write and Helm's. No run sets such a hold now, but each still ends one. */

import { type LiveMetadata, type Located, locatedOf, type PartialObject } from '../objects/kubernetes.js';
import { EDIT_FIELD_MANAGER, HELD } from '../objects/marks.js';
import { asMap, type JsonMap, overlay, tryParseJson } from '../util/json.js';
import type { Action } from './action.js';
import { type WriteStage, writeStage } from './plan.js';

export function isHeld({ annotations }: LiveMetadata): boolean {
  return Boolean(annotations?.[HELD]);
}

/** The `spec` fields that end the object's hold. */
export function endOfHold({ annotations }: LiveMetadata): JsonMap {
  return asMap(tryParseJson(annotations?.[HELD] ?? ''));
}

/** The rendered object with the fields that end the live object's hold. The chart's own values win. */
export function releasingHold(rendered: JsonMap, live: LiveMetadata | undefined): JsonMap {
  if (!live || !isHeld(live)) return rendered;
  const spec = overlay(endOfHold(live), asMap(rendered.spec));
  return overlay(rendered, { metadata: { annotations: { [HELD]: '' } }, spec });
}

/** For a command that shows Helm no render in which to end the holds. */
export function endingHolds(objects: (Located & { live: PartialObject | undefined })[]): WriteStage {
  const actions = objects.flatMap(({ live, ...object }): Action[] => {
    if (!live || !isHeld(live.metadata)) return [];
    const patch = { metadata: { annotations: { [HELD]: null } }, spec: endOfHold(live.metadata) };
    return [
      {
        type: 'patch',
        target: locatedOf(object),
        precondition: { uid: live.metadata.uid },
        patch,
        fieldManager: EDIT_FIELD_MANAGER,
      },
    ];
  });
  return writeStage('hold', actions, { summary: 'let the pods roll again in' });
}
