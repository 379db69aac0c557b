import { type Depth, isCrd, type Located, type ReadAs, type Resource } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import { mapLimited } from '../system/async.js';
import { groupBy } from '../util/collections.js';
import { hasCode } from './api-error.js';
import type { ApiServer } from './api-server.js';
import type { Client } from './client.js';
import { listPages, NotAList } from './list.js';
import { collectionPath, readObject } from './objects.js';
import { listsFromMemory } from './server-version.js';

/** Fewer objects than this in one collection are read singly. */
const LIST_FROM = 8;
/** About how many listed items cost as much as one single read. */
export const ITEMS_PER_READ = 10;
const MAX_PAGE: Record<Depth, number> = { metadata: 2000, whole: 250 };
/**
 * For a single read the server decodes the whole CRD, even to send only its metadata. This many bytes of manifest cost
 * it about as much as one item that it lists from memory.
 */
const CRD_BYTES_PER_ITEM = 10_000;
const CRD_PAGE = { least: 25, most: 500 };

interface Paging {
  limit: number;
  /** How many items to ask for in all, from a server that does not say how many remain. */
  budget: number;
}

/**
 * The live objects, by the object that was asked for. One that is missing from the map does not exist. `sizeOf` gives
 * the bytes of an object's manifest, where they are known.
 */
export async function readMany<T extends Located, D extends Depth>(
  client: Client,
  objects: T[],
  depth: D,
  sizeOf: (object: T) => number = () => 0,
): Promise<Map<T, ReadAs<D>>> {
  const found = new Map<T, ReadAs<D>>();
  const collections = groupBy(objects, (object) => collectionPath(object.resource, object.namespace));
  await mapLimited(collections, client.concurrency, async (members) => {
    const listed = new Map<string, ReadAs<D>>();
    const paging = isCrd(members[0])
      ? await crdPaging(client, members.map(sizeOf), depth)
      : usualPaging(members, depth);
    const complete = paging && (await tryList(client, members, depth, paging, listed));
    await mapLimited(members, client.concurrency, async (member) => {
      const live = listed.get(member.name) ?? (complete ? undefined : await readObject(client, member, depth));
      if (live) found.set(member, live);
    });
  });
  return found;
}

/** Undefined when a list would not pay. */
function usualPaging(members: [Located, ...Located[]], depth: Depth): Paging | undefined {
  const wanted = members.length;
  // Other people's Secrets and ConfigMaps may have a megabyte each, and a whole list would bring them along.
  const bulky = depth === 'whole' && ['Secret', 'ConfigMap'].includes(members[0].kind);
  if (wanted < LIST_FROM || bulky) return undefined;
  return { limit: Math.min(wanted * 4, MAX_PAGE[depth]), budget: wanted * ITEMS_PER_READ };
}

/**
 * A list from etcd decodes one CRD after another, other people's too, while single reads run in parallel. So CRDs are
 * listed only from memory, and only one page: some servers take the second from etcd.
 */
async function crdPaging(client: Client, sizes: number[], depth: Depth): Promise<Paging | undefined> {
  const bytes = sizes.reduce((sum, size) => sum + size);
  const limit = Math.min(Math.floor(bytes / CRD_BYTES_PER_ITEM), CRD_PAGE.most);
  if (depth === 'whole' || limit < CRD_PAGE.least || !(await listsFromMemory(client))) return undefined;
  return { limit, budget: limit };
}

/** Fills `listed`, and says whether what it did not find is known to be absent. */
async function tryList<D extends Depth>(
  client: Client,
  members: [Located, ...Located[]],
  depth: D,
  { limit, budget }: Paging,
  listed: Map<string, ReadAs<D>>,
): Promise<boolean> {
  const [{ resource, namespace }] = members;
  const missing = new Set(members.map(({ name }) => name));
  let asked = 0;
  try {
    for await (const { items, remaining } of listPages(client, resource, { namespace, depth, limit })) {
      for (const live of items) if (missing.delete(live.metadata.name)) listed.set(live.metadata.name, live);
      if (remaining === 0 || missing.size === 0) return true;
      asked += limit;
      if (asked >= budget || remaining > missing.size * ITEMS_PER_READ) break;
    }
  } catch (error) {
    // Listing is forbidden or unsupported, or the continue token expired: single reads do the rest.
    if (!(error instanceof NotAList) && !hasCode(error, 403, 404, 405, 410)) throw error;
  }
  return false;
}

/** For objects named by an older manifest or a capture: one whose kind is gone from the cluster is gone too. */
export async function readFormer<D extends Depth>(
  cluster: ApiServer,
  refs: ObjectRef[],
  depth: D,
): Promise<(ObjectRef & { resource: Resource | undefined; live: ReadAs<D> | undefined })[]> {
  const { discovery, client } = cluster;
  const located = await mapLimited(refs, client.concurrency, async (ref) => {
    const resource =
      (await discovery.find(ref.apiVersion, ref.kind)) ?? (await discovery.findInAnyVersion(ref.apiVersion, ref.kind));
    return { ...ref, namespace: resource?.namespaced === false ? '' : ref.namespace, resource };
  });
  const served = located.filter((object): object is Located => object.resource !== undefined);
  const live: Map<ObjectRef, ReadAs<D>> = await readMany(client, served, depth);
  return located.map((object) => ({ ...object, live: live.get(object) }));
}
