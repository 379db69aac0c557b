import { type LiveMetadata, type Located, nameOf } from '../objects/kubernetes.js';
import { isOfType, type TypeName } from '../objects/type-name.js';
import { mapLimited } from '../system/async.js';
import { UsageError } from '../util/errors.js';
import type { ApiServer } from './api-server.js';
import { listableKinds } from './inventory.js';
import { readObject } from './objects.js';

/** The live objects that the user named, among all the kinds that the cluster serves. */
export async function readNamed(
  cluster: ApiServer,
  names: TypeName[],
): Promise<(Located & { metadata: LiveMetadata })[]> {
  if (names.length === 0) return [];
  const { kinds, unreadable } = await listableKinds(cluster);
  return mapLimited(names, cluster.client.concurrency, async ({ text, type, namespace = cluster.namespace, name }) => {
    const served = kinds.find((kind) => isOfType(type, kind));
    if (!served) {
      const broken = unreadable.map(({ apiVersion }) => apiVersion).join(', ');
      throw new UsageError(
        `the cluster serves no type "${type}", which ${text} names${broken && `, unless in ${broken}, which cannot be read`}`,
        '`kubectl api-resources` lists the types.',
      );
    }
    const { apiVersion, namespaced } = served.resource;
    const object = { ...served, apiVersion, namespace: namespaced ? namespace : '', name };
    const live = await readObject(cluster.client, object, 'metadata');
    if (!live) throw new UsageError(`${nameOf(object)} does not exist`, 'Check the name, -n and the context.');
    return { ...object, metadata: live.metadata };
  });
}
