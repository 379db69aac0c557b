import { unlessForbidden } from '../kube/api-error.js';
import { listObjects } from '../kube/list.js';
import type { Depth } from '../kube/objects.js';
import type { Dependent } from '../plan/recreate.js';
import type { Cluster } from './cluster.js';

const PAGE = 500;

/** The live objects of one kind in a namespace. */
export async function listKind(
  { discovery, client }: Cluster,
  apiVersion: string,
  kind: string,
  namespace: string,
  depth: Depth,
): Promise<Dependent[]> {
  const resource = await discovery.find(apiVersion, kind);
  if (!resource) return [];
  const found = await listObjects(client, resource, { namespace, depth, limit: PAGE });
  return found.map((live) => ({ apiVersion, kind, namespace, name: live.metadata.name, resource, live }));
}

/** Undefined when these credentials may not list them. */
export function listIfAllowed(...args: Parameters<typeof listKind>): Promise<Dependent[] | undefined> {
  return listKind(...args).catch(unlessForbidden);
}
