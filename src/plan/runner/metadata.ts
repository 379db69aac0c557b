import { unlessForbidden } from '../../kube/api-error.js';
import { listRevisions } from '../../kube/neighbours.js';
import { readObject } from '../../kube/objects.js';
import { readMany } from '../../kube/read-many.js';
import { controllerOf, locatedOf } from '../../objects/kubernetes.js';
import { difference, orOwnEntry, union } from '../../objects/managed-fields.js';
import {
  EDIT_FIELD_MANAGER,
  GUARD_MARKER,
  HELM_FIELD_MANAGER,
  RECORD,
  RECREATED,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
} from '../../objects/marks.js';
import { groupBy } from '../../util/collections.js';
import { isEmpty } from '../../util/json.js';
import type { Action } from '../action.js';
import { type CopyMarks, type SetManagedFields, writeStage } from '../plan.js';
import type { Writer } from './writer.js';

/** A field that one of our edits still owns would conflict with Helm's next server-side apply. */
export async function setManagedFields(writer: Writer, { objects, releasesHelm }: SetManagedFields): Promise<void> {
  const released = [EDIT_FIELD_MANAGER, ...(releasesHelm ? [HELM_FIELD_MANAGER] : [])];
  await writer.converge(objects, async ({ claims, forHelm, fromHelm = {}, ...target }) => {
    const live = await readObject(writer.cluster.client, target, 'metadata');
    if (!live) return [];
    const { apiVersion } = target.resource;
    const entries = (claims ?? live.metadata.managedFields ?? [])
      .filter(({ manager = '' }) => !released.includes(manager))
      .map((entry) => {
        const isHelms = entry.manager === HELM_FIELD_MANAGER;
        const lost = union(isHelms ? fromHelm : {}, isHelms && entry.operation === 'Apply' ? {} : (forHelm ?? {}));
        return isEmpty(lost) ? entry : { ...entry, fieldsV1: difference(entry.fieldsV1 ?? {}, lost) };
      });
    const helms = entries.find(({ manager, operation }) => manager === HELM_FIELD_MANAGER && operation === 'Apply');
    const given = forHelm && {
      manager: HELM_FIELD_MANAGER,
      operation: 'Apply',
      apiVersion,
      fieldsType: 'FieldsV1',
      fieldsV1: union(helms?.fieldsV1 ?? {}, forHelm),
    };
    const managedFields = given ? [...entries.filter((entry) => entry !== helms), given] : entries;
    const patch = { metadata: { managedFields: orOwnEntry(managedFields, apiVersion) } };
    // A controller that writes the status all the time must not hold this up.
    return [{ type: 'patch', target, precondition: { uid: live.metadata.uid }, patch }];
  });
}

const OUR_ANNOTATIONS = [RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, RECORD, GUARD_MARKER, RECREATED];

/** It is best effort: where it fails, the next deploy restores the guard from the history. */
export async function copyMarks(writer: Writer, { objects }: CopyMarks): Promise<void> {
  const { cluster } = writer;
  for (const deployments of groupBy(objects, ({ namespace }) => namespace)) {
    const [sets, live] = await Promise.all([
      listRevisions(cluster, deployments[0], 'metadata').catch(unlessForbidden),
      readMany(cluster.client, deployments, 'metadata'),
    ]);
    const owners = new Map([...live.values()].map(({ metadata }) => [metadata.uid, metadata]));
    const actions = (sets ?? []).flatMap((set): Action[] => {
      const { metadata } = set.live;
      const owner = owners.get(controllerOf(metadata)?.uid ?? '');
      const stale = OUR_ANNOTATIONS.filter((key) => owner && owner.annotations?.[key] !== metadata.annotations?.[key]);
      const annotations = Object.fromEntries(stale.map((key) => [key, owner?.annotations?.[key] ?? null]));
      return stale.length > 0
        ? [
            {
              type: 'patch',
              target: locatedOf(set),
              precondition: { uid: metadata.uid },
              patch: { metadata: { annotations } },
            },
          ]
        : [];
    });
    await writer.write(writeStage('marks', actions, { optional: true }));
  }
}
