import { amend } from '../engine/amend.js';
import type { TargetRelease } from '../engine/cluster.js';
import type { Outcome } from '../engine/outcome.js';
import type { Source } from '../engine/source.js';
import type { WriteOptions } from '../model/options.js';
import type { Step } from '../model/plan.js';
import type { UndoState } from '../model/states.js';
import { undo as undoChange } from '../ownership/undo.js';
import { listingIn } from '../releases/history.js';

export function undo(target: TargetRelease, source: Source, options: WriteOptions): Promise<Outcome<Step<UndoState>>> {
  return amend<UndoState>(target, source, options, {
    command: 'undo',
    done: 'restored',
    event: ['AdoptionUndone', 'Released from'],
    change: async (object) =>
      undoChange(object, object.live.metadata, target.release, listingIn(await target.history(), object)),
  });
}
