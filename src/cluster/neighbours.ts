import type { Contents } from '../checks/facts.js';
import { belongsTo } from '../compare/pods.js';
import { unlessForbidden } from '../kube/api-error.js';
import { listObjects } from '../kube/list.js';
import type { Depth } from '../kube/objects.js';
import { controllerOf, type Existing, groupOf, isCrd, qualifiedName } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Cluster } from './cluster.js';
import { type InventoryScope, takeInventory } from './inventory.js';

const PAGE = 500;

/** The live objects of one kind in a namespace, or with '' in all. */
export async function listKind(
  { discovery, client }: Cluster,
  apiVersion: string,
  kind: string,
  namespace: string,
  depth: Depth,
): Promise<Existing[]> {
  const resource = await discovery.find(apiVersion, kind);
  if (!resource) return [];
  const found = await listObjects(client, resource, { namespace: namespace || undefined, depth, limit: PAGE });
  return found.map((live) => {
    const { name, namespace: own = '' } = live.metadata;
    return { apiVersion, kind, namespace: own, name, resource, live };
  });
}

/** Undefined when these credentials may not list them. */
export function listIfAllowed(...args: Parameters<typeof listKind>): Promise<Existing[] | undefined> {
  return listKind(...args).catch(unlessForbidden);
}

/** The namespace's ReplicaSets or ControllerRevisions, whichever this kind of workload has. */
export function listRevisions(cluster: Cluster, { kind, namespace }: ObjectRef, depth: Depth): Promise<Existing[]> {
  return listKind(cluster, 'apps/v1', kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', namespace, depth);
}

export async function revisionsOf(cluster: Cluster, workload: Existing, depth: Depth): Promise<Existing[]> {
  const all = await listRevisions(cluster, workload, depth);
  return all.filter(({ live }) => controllerOf(live.metadata)?.uid === workload.live.metadata.uid);
}

export async function podsOf(cluster: Cluster, workload: ObjectRef): Promise<Existing[]> {
  return (await listKind(cluster, 'v1', 'Pod', workload.namespace, 'whole')).filter(({ live }) =>
    belongsTo(live, workload),
  );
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
