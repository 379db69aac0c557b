import { clientPatch } from '../compare/client-patch.js';
import { differences } from '../compare/compare.js';
import { contentOf } from '../compare/normalise.js';
import { overlay } from '../compare/overlay.js';
import { formatPath } from '../compare/path.js';
import { hasCode } from '../kube/api-error.js';
import { readObject, writeObject } from '../kube/objects.js';
import { Failure } from '../model/errors.js';
import { asMap } from '../model/json.js';
import { isCustomResource, keyOf, nameOf } from '../model/kubernetes.js';
import { HELM_FIELD_MANAGER, isOwnedBy, RECORD } from '../model/marks.js';
import { indent } from '../model/text.js';
import { mapLimited } from '../system/async.js';
import type { AdoptStep } from './adopt.js';
import type { Applier } from './apply-method.js';
import { isSkipped, readFormer } from './observe.js';
import type { Session } from './session.js';

const ATTEMPTS = 5;

/** After Helm has succeeded: nothing that was live is lost, and adopted custom resources have the chart's values. */
export async function readBack(session: Session, steps: AdoptStep[], applier: Applier): Promise<AdoptStep[]> {
  session.progress('Reading the result back');
  const checked = steps.filter((step) => step.served && !isSkipped(step));
  const now = new Map((await readFormer(session, checked, 'metadata')).map((object) => [keyOf(object), object.live]));
  const problems = checked.flatMap((step) => {
    const live = now.get(keyOf(step));
    if (live && !isOwnedBy(live.metadata, session.release)) return [`${nameOf(step)} does not belong to the release`];
    // Others may go by themselves, as a finished Job does.
    if (step.state !== 'adopted' || live?.metadata.uid === step.live?.metadata.uid) return [];
    return [`${nameOf(step)} was ${live ? 'recreated' : 'deleted'}`];
  });
  if (problems.length > 0) {
    throw new Failure(
      `Helm succeeded, but the cluster does not show it:\n\n${indent(problems)}`,
      'Look for a hook or a controller that acts on these objects.',
    );
  }

  return mapLimited(steps, session.client.concurrency, async (step) => {
    const adopted = !isSkipped(step) && step.live?.metadata.annotations?.[RECORD] !== undefined;
    if (!adopted || !isCustomResource(step) || (await applier.actual()) !== 'client') return step;
    const fields = await sync(session, step);
    return fields.length > 0 ? { ...step, reason: `${step.reason}; applied after Helm: ${fields.join(', ')}` } : step;
  });
}

/** Applies what client-side Helm leaves out, under Helm's name, and returns the fields that changed. */
async function sync(session: Session, step: AdoptStep): Promise<string[]> {
  for (let attempt = 1; ; attempt++) {
    const live = await readObject(session.client, step, 'whole');
    if (!live || !isOwnedBy(live.metadata, session.release)) return [];
    const current = contentOf(step, live);
    const wanted = overlay(current, contentOf(step, step.rendered.content()), undefined, false);
    if (differences(current, wanted).length === 0) return [];
    const patch = clientPatch(current, wanted, current, false);
    const { uid, resourceVersion } = live.metadata;
    try {
      const body = { ...patch, metadata: { ...asMap(patch.metadata), uid, resourceVersion } };
      const after = await writeObject(session.client, step, {
        type: 'merge',
        body,
        query: { fieldManager: HELM_FIELD_MANAGER },
        depth: 'whole',
      });
      return differences(current, contentOf(step, after)).map(({ path }) => formatPath(path));
    } catch (error) {
      if (!hasCode(error, 409) || attempt === ATTEMPTS) throw error;
    }
  }
}
