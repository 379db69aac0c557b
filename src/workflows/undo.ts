import { listingIn } from '../helm/storage.js';
import { patchMetadata } from '../kube/objects.js';
import type { FieldsEntry } from '../model/kubernetes.js';
import { FIELD_MANAGER } from '../model/marks.js';
import type { UndoReport } from '../model/report.js';
import { undo as undoChange } from '../ownership/undo.js';
import { mapLimited } from '../system/async.js';
import { type AmendFlags, amend } from './amend.js';
import { isPresent } from './observe.js';
import type { Outcome, Session } from './session.js';
import type { Source } from './source.js';

export async function undo(session: Session, source: Source, flags: AmendFlags): Promise<Outcome<UndoReport>> {
  const claims = new Map<string, FieldsEntry[] | undefined>();
  const { steps, ...outcome } = await amend<'restored' | 'restorable'>(session, source, flags, {
    command: 'undo',
    states: ['restored', 'restorable'],
    event: ['AdoptionUndone', 'Released from'],
    change: async (object) => {
      const change = undoChange(
        object,
        object.live.metadata,
        session.release,
        listingIn(await session.stored(), object),
      );
      claims.set(object.live.metadata.uid, change.patch?.managedFields);
      return change;
    },
    remedy:
      'Deploy once with the guard (`kubectl adopt upgrade`), which puts keep in the stored manifest; or annotate the\n' +
      'objects helm.sh/resource-policy=keep, take them out of the chart and upgrade. Then run undo again.',
  });

  // The server credits each value that we put back to us. A second patch, which changes no value, hands those back.
  const restored = steps.filter(isPresent).filter(({ state }) => state === 'restored');
  await mapLimited(restored, session.client.concurrency, async (step) => {
    const { uid, resourceVersion, managedFields } = step.live.metadata;
    if (!managedFields?.some(({ manager }) => manager === FIELD_MANAGER)) return;
    await patchMetadata(session.client, step, { uid, resourceVersion, managedFields: claims.get(uid) }).catch(() => {
      step.warnings.push(
        `its restored labels and annotations are still credited to the field manager ${FIELD_MANAGER}`,
      );
    });
  });
  return outcome;
}
