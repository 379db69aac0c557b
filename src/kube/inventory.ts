import {
  groupOf,
  keyOf,
  type LiveMetadata,
  type Located,
  qualifiedName,
  type Resource,
} from '../objects/kubernetes.js';
import { mapLimited } from '../system/async.js';
import { Failure } from '../util/errors.js';
import { hasCode } from './api-error.js';
import type { ApiServer } from './api-server.js';
import { listPages } from './list.js';

export interface ServedKind {
  kind: string;
  resource: Resource;
  /** The server computes these objects, and takes no write to them. */
  isReadOnly: boolean;
}

/** Something that could not be read, and so is not known to be empty. */
export interface Unreadable {
  apiVersion: string;
  /** Undefined when the whole API is broken. */
  kind: string | undefined;
  /** Undefined for all namespaces, and for a cluster-scoped kind. */
  namespace?: string | undefined;
  /** Only Helm's records among them are concerned. */
  onlyRecords?: boolean;
  failure: Failure;
}

export type InventoryObject = Located & { metadata: LiveMetadata; isReadOnly?: boolean };

export interface Inventory<T = InventoryObject> {
  objects: T[];
  unreadable: Unreadable[];
}

export interface InventoryScope {
  /** Only the namespaced kinds, in this namespace. Undefined for the whole cluster. */
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  /** Only the kinds that pass. */
  only?: ((kind: ServedKind) => boolean) | undefined;
}

const PAGE = 1000;

/** The metadata of every object of every listable kind. */
export function takeInventory(cluster: ApiServer, scope: InventoryScope = {}): Promise<Inventory> {
  return mapInventory(cluster, scope, (object) => object);
}

/** The same, but each page is dropped once `keep` has seen it: most of an object's metadata is seldom needed. */
export async function mapInventory<T>(
  cluster: ApiServer,
  { namespace, labelSelector, only = () => true }: InventoryScope,
  keep: (object: InventoryObject) => T,
): Promise<Inventory<T>> {
  const { client } = cluster;
  const served = await listableKinds(cluster);
  const kinds = served.kinds.filter((kind) => (namespace === undefined || kind.resource.namespaced) && only(kind));

  const list = async ({ kind, resource, isReadOnly }: ServedKind) => {
    const doing = `list ${qualifiedName(resource)}`;
    const found = new Map<string, T>();
    const options = { namespace, labelSelector, depth: 'metadata', limit: PAGE, doing } as const;
    for await (const { items } of listPages(client, resource, options)) {
      for (const { metadata } of items) {
        const { apiVersion } = resource;
        const object = {
          apiVersion,
          kind,
          namespace: metadata.namespace ?? '',
          name: metadata.name,
          resource,
          metadata,
          isReadOnly,
        };
        // What an API computes on request, such as metrics, has no uid.
        found.set(metadata.uid || keyOf(object), keep(object));
      }
    }
    return found;
  };
  const results = await mapLimited(kinds, client.concurrency, (kind) =>
    list(kind)
      // The continue token expired: only a new list is known to be complete.
      .catch((error: unknown) => (hasCode(error, 410) ? list(kind) : Promise.reject(error)))
      .catch((error: unknown) => unreadable(cluster, error, kind.resource.apiVersion, kind.kind, namespace)),
  );

  // Two groups may serve one object, as they do Events. The group that the server ranks first has it.
  const objects = new Map<string, T>();
  const failed: Unreadable[] = [];
  for (const result of results) {
    if (!(result instanceof Map)) failed.push(result);
    else for (const [uid, object] of result) if (!objects.has(uid)) objects.set(uid, object);
  }
  return { objects: [...objects.values()], unreadable: [...served.unreadable, ...failed] };
}

/** Each kind once, in its group's preferred version where it has that, and in the server's order of groups. */
export async function listableKinds(cluster: ApiServer): Promise<{ kinds: ServedKind[]; unreadable: Unreadable[] }> {
  const { discovery, client } = cluster;
  const versions = (await discovery.groups()).flatMap(({ preferredVersion, versions: all }) =>
    [preferredVersion ?? [], all].flat().map(({ groupVersion }) => groupVersion),
  );
  const kinds = new Map<string, ServedKind>();
  const broken: Unreadable[] = [];
  const answers = await mapLimited([...new Set(['v1', ...versions])], client.concurrency, async (apiVersion) => ({
    apiVersion,
    entries: await discovery.resources(apiVersion).catch((error: unknown) => unreadable(cluster, error, apiVersion)),
  }));
  for (const { apiVersion, entries } of answers) {
    if (!Array.isArray(entries)) {
      broken.push(entries);
      continue;
    }
    for (const { kind, name, verbs } of entries) {
      const key = `${groupOf(apiVersion)}/${kind}`;
      if (name.includes('/') || !verbs?.includes('list') || kinds.has(key)) continue;
      const resource = await discovery.find(apiVersion, kind);
      if (resource)
        kinds.set(key, { kind, resource, isReadOnly: !verbs.includes('create') || !verbs.includes('patch') });
    }
  }
  return { kinds: [...kinds.values()], unreadable: broken };
}

/** Records an error that concerns one kind or API. One that concerns the whole run is thrown. */
export function unreadable(
  { context }: ApiServer,
  error: unknown,
  apiVersion: string,
  kind?: string,
  namespace?: string,
): Unreadable {
  context.interrupt.stopping.throwIfAborted();
  if (!(error instanceof Failure) || hasCode(error, 401)) throw error;
  return { apiVersion, kind, namespace: namespace || undefined, failure: error };
}
