import { groupBy } from '../collections.js';
import { asList, asText, dig } from '../json.js';
import { isCrd, type LiveObject } from '../kubernetes.js';
import { mapLimited } from '../system/async.js';
import { hasCode } from './api-error.js';
import type { Client } from './client.js';
import { acceptFor, asLive, collectionPath, type Depth, type Located, readObject } from './objects.js';

/** Fewer objects than this in one collection are read singly. */
const LIST_FROM = 8;
/** About how many listed items cost as much as one single read. */
const ITEMS_PER_READ = 10;
const MAX_PAGE: Record<Depth, number> = { metadata: 2000, whole: 250 };

/** The live objects, by the object that was asked for. One that is missing from the map does not exist. */
export async function readMany<T extends Located>(
  client: Client,
  objects: T[],
  depth: Depth,
): Promise<Map<T, LiveObject>> {
  const found = new Map<T, LiveObject>();
  const collections = groupBy(objects, (object) => collectionPath(object.resource, object.namespace));
  await mapLimited(collections, client.concurrency, async (members) => {
    const listed = new Map<string, LiveObject>();
    // The server decodes every CRD that it lists, one after another, and they are large. Single reads run in parallel.
    const complete =
      members.length >= LIST_FROM && !isCrd(members[0]) && (await listWhileItPays(client, members, depth, listed));
    await mapLimited(members, client.concurrency, async (member) => {
      const live = listed.get(member.name) ?? (complete ? undefined : await readObject(client, member, depth));
      if (live) found.set(member, live);
    });
  });
  return found;
}

/** Fills `listed`, and says whether what it did not find is known to be absent. */
async function listWhileItPays(
  client: Client,
  members: [Located, ...Located[]],
  depth: Depth,
  listed: Map<string, LiveObject>,
): Promise<boolean> {
  const [{ resource, namespace }] = members;
  const doing = `list ${resource.plural}`;
  const missing = new Set(members.map(({ name }) => name));
  const query = new URLSearchParams({ limit: String(Math.min(members.length * 4, MAX_PAGE[depth])) });
  // The budget is for a server that does not say how many items remain.
  for (let budget = members.length * ITEMS_PER_READ; budget > 0; budget -= Number(query.get('limit'))) {
    const path = `${collectionPath(resource, namespace)}?${query}`;
    const page = await client
      .request({ method: 'GET', path, accept: acceptFor(depth, 'List'), doing })
      .catch((error) => {
        // Listing is forbidden or unsupported, or the continue token expired: single reads do the rest.
        if (hasCode(error, 403, 404, 405, 410)) return undefined;
        throw error;
      });
    if (!page || !String(page.kind).endsWith('List')) return false;
    for (const item of asList(page.items)) {
      const live = asLive(item, doing);
      if (missing.delete(live.metadata.name)) listed.set(live.metadata.name, live);
    }
    const next = asText(dig(page, 'metadata', 'continue'));
    if (!next || missing.size === 0) return true;
    if (Number(dig(page, 'metadata', 'remainingItemCount')) > missing.size * ITEMS_PER_READ) return false;
    query.set('continue', next);
  }
  return false;
}
