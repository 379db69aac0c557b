import { type Edit, editStream } from '../manifests/edit.js';
import type { Rendered } from '../manifests/objects.js';
import { Failure } from '../model/errors.js';
import { isEmpty, without } from '../model/json.js';
import type { StringMap } from '../model/kubernetes.js';
import { RESOURCE_POLICY } from '../model/marks.js';
import { renderedGuard } from '../ownership/guard.js';
import { readRecord } from '../ownership/record.js';
import type { AdoptOptions, AdoptStep } from './adopt.js';
import type { Session } from './session.js';

/** The manifests with the guard in the copy of each object that has it, or would have it but for a dry run. */
export async function guardRender(
  session: Session,
  text: string,
  objects: Rendered[],
  steps: AdoptStep[],
  options: AdoptOptions,
): Promise<string> {
  const additions = new Map<Rendered, Edit>();
  for (const step of steps) {
    let guard: StringMap = {};
    if (step.state === 'adoptable' && !options['no-guard']) guard = { [RESOURCE_POLICY]: 'keep' };
    else if (step.live && (step.state === 'adopted' || step.state === 'owned')) {
      const record = readRecord(step, step.live.metadata);
      if (record instanceof Failure) session.warn(`${record.message}, so the object stays guarded. ${record.remedy}`);
      // Applying client-side, Helm patches a second copy against the live object, and so drops what the copy lacks.
      const twice = step.copies.length > 1 && (await options.applier.actual()) === 'client';
      guard = renderedGuard(record, step.live.metadata, options.applier.replaces || twice);
    }
    for (const copy of step.copies) {
      const added = copy.keep ? without(guard, [RESOURCE_POLICY]) : guard;
      if (!isEmpty(added)) additions.set(copy, { annotations: added });
    }
  }
  return editStream(text, objects, additions);
}
