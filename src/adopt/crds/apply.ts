/** The operations around the write of a chart's CRD. */

import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../kube/api-error.js';
import { listObjects } from '../../kube/list.js';
import { readObject } from '../../kube/objects.js';
import { type FieldsEntry, nameOf } from '../../objects/kubernetes.js';
import { HELM_FIELD_MANAGER } from '../../objects/marks.js';
import { crdSpec } from '../../objects/typed.js';
import { hasCondition } from '../../objects/workloads/pods.js';
import { asRead } from '../../plan/action.js';
import { type AwaitCrds, type MigrateCrds, writeStage } from '../../plan/plan.js';
import type { Writer } from '../../plan/runner/writer.js';
import { pollUntil } from '../../system/async.js';
import { Failure } from '../../util/errors.js';
import { asList, dig } from '../../util/json.js';
import { CACHE_LAG_MS } from '../replace/swap.js';

const LIMIT_MS = 60_000;
/** Each API server takes up a changed CRD a moment after its write, and tells nobody. */
const STORAGE_LAG_MS = 2000;

export async function awaitCrds({ cluster }: Writer, { objects }: AwaitCrds): Promise<void> {
  for (const crd of objects) {
    const isServed = async () => {
      const live = await readObject(cluster.client, crd, 'whole');
      if (!hasCondition(live, 'Established')) return false;
      const { group, names, versions = [] } = crdSpec(live);
      const lists = await Promise.all(
        versions
          .filter(({ served }) => served)
          .map(({ name }) =>
            cluster.client
              .request({ method: 'GET', path: `/apis/${group}/${name}`, doing: `discover ${group}/${name}` })
              .catch((error: unknown) => (hasCode(error, 404) ? undefined : Promise.reject(error))),
          ),
      );
      return lists.every((list) =>
        asList(dig(list, 'resources')).some((resource) => dig(resource, 'name') === names?.plural),
      );
    };
    if (!(await pollUntil(LIMIT_MS, isServed)))
      throw new Failure(
        `the server does not serve ${nameOf(crd)}`,
        `See its conditions with \`kubectl describe crd ${crd.name}\`.`,
      );
  }
  await sleep(CACHE_LAG_MS);
}

export async function migrateCrds(writer: Writer, { objects }: MigrateCrds): Promise<void> {
  const { client, context } = writer.cluster;
  await sleep(STORAGE_LAG_MS);
  for (const { versions, ...crd } of objects) {
    const live = await readObject(client, crd, 'whole');
    if (!live) continue;
    const { group, names, scope } = crdSpec(live);
    const kept = crdSpec({ spec: { versions } }).versions ?? [];
    const storage = kept.find((version) => version.storage);
    const apiVersion = `${group}/${(storage?.served ? storage : kept.find(({ served }) => served))?.name}`;
    const resource = { apiVersion, plural: String(names?.plural), namespaced: scope === 'Namespaced' };
    context.progress(`Migrating the resources of ${nameOf(crd)}`);
    const targets = (await listObjects(client, resource, { namespace: undefined, depth: 'metadata' })).map(
      ({ metadata: { name, namespace = '' } }) => ({
        apiVersion,
        kind: String(names?.kind),
        namespace,
        name,
        resource,
      }),
    );
    await writer.converge(targets, async (target) => {
      const metadata = (await readObject(client, target, 'metadata'))?.metadata;
      if (!metadata) return [];
      // Any write stores the object anew. An entry under a version that is gone would fail every later apply.
      const isKept = (entry: FieldsEntry) => kept.some(({ name }) => entry.apiVersion === `${group}/${name}`);
      const managedFields = metadata.managedFields?.map((entry) => (isKept(entry) ? entry : { ...entry, apiVersion }));
      return [{ type: 'patch', target, precondition: asRead(metadata), patch: { metadata: { managedFields } } }];
    });
    const write = {
      type: 'patch',
      target: crd,
      precondition: { uid: live.metadata.uid },
      fieldManager: HELM_FIELD_MANAGER,
    } as const;
    await writer.write(
      writeStage('crds', [{ ...write, subresource: 'status', patch: { status: { storedVersions: [storage?.name] } } }]),
    );
    await writer.write(writeStage('crds', [{ ...write, patch: { spec: { versions } } }]));
  }
}
