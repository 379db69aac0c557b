import type { Contents } from '../checks/facts.js';
import { unlessForbidden } from '../kube/api-error.js';
import { listObjects } from '../kube/list.js';
import type { Depth } from '../kube/objects.js';
import { type Existing, groupOf, isCrd, type Located, qualifiedName } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Dependents } from '../plan/recreate.js';
import type { Cluster } from './cluster.js';
import { type InventoryScope, takeInventory } from './inventory.js';

const PAGE = 500;

/** The live objects of one kind in a namespace. */
export async function listKind(
  { discovery, client }: Cluster,
  apiVersion: string,
  kind: string,
  namespace: string,
  depth: Depth,
): Promise<Existing[]> {
  const resource = await discovery.find(apiVersion, kind);
  if (!resource) return [];
  const found = await listObjects(client, resource, { namespace, depth, limit: PAGE });
  return found.map((live) => ({ apiVersion, kind, namespace, name: live.metadata.name, resource, live }));
}

/** Undefined when these credentials may not list them. */
export function listIfAllowed(...args: Parameters<typeof listKind>): Promise<Existing[] | undefined> {
  return listKind(...args).catch(unlessForbidden);
}

export async function readDependents(cluster: Cluster, { kind, namespace }: Located): Promise<Dependents> {
  const [revisions, pods] = await Promise.all([
    listKind(cluster, 'apps/v1', kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', namespace, 'metadata'),
    listKind(cluster, 'v1', 'Pod', namespace, 'metadata'),
  ]);
  return { revisions, pods };
}

/** The objects that Kubernetes deletes with this Namespace or CRD. */
export async function readContents(cluster: Cluster, holder: ObjectRef): Promise<Contents> {
  const { name } = holder;
  const scope: InventoryScope = isCrd(holder)
    ? { only: ({ resource }) => qualifiedName(resource) === name }
    : { namespace: name };
  const { objects, unreadable } = await takeInventory(cluster, scope);
  return {
    objects,
    complete: !unreadable.some(({ apiVersion }) => !isCrd(holder) || name.endsWith(`.${groupOf(apiVersion)}`)),
  };
}
