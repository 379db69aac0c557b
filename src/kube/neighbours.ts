import {
  controllerOf,
  type Depth,
  type Existing,
  groupOf,
  isCrd,
  type LiveMetadata,
  qualifiedName,
  type ReadAs,
  type Whole,
} from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import { belongsTo } from '../objects/workloads/pods.js';
import type { ApiServer } from './api-server.js';
import { type InventoryScope, takeInventory } from './inventory.js';
import { listObjects } from './list.js';

/** The objects in a Namespace, or those of the kind that a CRD defines. */
export interface Contents {
  objects: (ObjectRef & { metadata: LiveMetadata })[];
  /** False when part of them cannot be read. */
  complete: boolean;
}

const PAGE = 500;

/** The live objects of one kind in a namespace, or with '' in all. */
export async function listKind<D extends Depth>(
  { discovery, client }: ApiServer,
  apiVersion: string,
  kind: string,
  namespace: string,
  depth: D,
  labelSelector?: string,
): Promise<Existing<ReadAs<D>>[]> {
  const resource = await discovery.find(apiVersion, kind);
  if (!resource) return [];
  const found = await listObjects(client, resource, {
    namespace: namespace || undefined,
    depth,
    labelSelector,
    limit: PAGE,
  });
  return found.map((live) => {
    const { name, namespace: own = '' } = live.metadata;
    return { apiVersion, kind, namespace: own, name, resource, live };
  });
}

/** The namespace's ReplicaSets or ControllerRevisions, whichever this kind of workload has. */
export function listRevisions<D extends Depth>(
  cluster: ApiServer,
  { kind, namespace }: ObjectRef,
  depth: D,
): Promise<Existing<ReadAs<D>>[]> {
  return listKind(cluster, 'apps/v1', kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', namespace, depth);
}

export async function revisionsOf<D extends Depth>(
  cluster: ApiServer,
  workload: Existing,
  depth: D,
): Promise<Existing<ReadAs<D>>[]> {
  const all = await listRevisions(cluster, workload, depth);
  return all.filter(({ live }) => controllerOf(live.metadata)?.uid === workload.live.metadata.uid);
}

export async function podsOf(cluster: ApiServer, workload: ObjectRef): Promise<Whole[]> {
  return (await listKind(cluster, 'v1', 'Pod', workload.namespace, 'whole')).filter(({ live }) =>
    belongsTo(live, workload),
  );
}

/** The objects that Kubernetes deletes with this Namespace or CRD. */
export async function readContents(cluster: ApiServer, holder: ObjectRef): Promise<Contents> {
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
