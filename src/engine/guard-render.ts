import { type Edit, editStream } from '../manifests/edit.js';
import type { Rendered } from '../manifests/objects.js';
import { Failure } from '../model/errors.js';
import { isEmpty, without } from '../model/json.js';
import type { StringMap } from '../model/kubernetes.js';
import { RESOURCE_POLICY } from '../model/marks.js';
import { renderedGuard } from '../ownership/guard.js';
import { readRecord } from '../ownership/record.js';
import type { AdoptionStep } from '../plan/adoption.js';
import type { Cluster } from './cluster.js';
import type { PlannerOptions } from './planner.js';

/** The manifests with the guard in the copy of each object that has it, or would have it but for a dry run. */
export async function guardRender(
  { context }: Cluster,
  { text, objects }: { text: string; objects: Rendered[] },
  steps: AdoptionStep[],
  { mode, guard: guards = true }: PlannerOptions,
): Promise<string> {
  const edits = new Map<Rendered, Edit>();
  for (const step of steps) {
    let guard: StringMap = {};
    if (step.state === 'adoptable' && guards) guard = { [RESOURCE_POLICY]: 'keep' };
    else if (step.live && (step.state === 'adopted' || step.state === 'owned')) {
      const record = readRecord(step, step.live.metadata);
      if (record instanceof Failure) context.notify({ code: 'damaged-record', failure: record });
      // Applying client-side, Helm patches a second copy against the live object, and so drops what the copy lacks.
      const twice = step.copies.length > 1 && (await mode.actual()) === 'client';
      guard = renderedGuard(record, step.live.metadata, mode.replaces || twice);
    }
    for (const copy of step.copies) {
      const annotations = copy.keep ? without(guard, [RESOURCE_POLICY]) : guard;
      if (!isEmpty(annotations)) edits.set(copy, { annotations });
    }
  }
  return editStream(text, objects, edits);
}
