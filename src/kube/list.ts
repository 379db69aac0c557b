import type { Depth, ReadAs, Resource } from '../objects/kubernetes.js';
import { Failure } from '../util/errors.js';
import { asList, asText, dig } from '../util/json.js';
import type { Client } from './client.js';
import { acceptFor, asLive, collectionPath } from './objects.js';

export interface ListOptions<D extends Depth> {
  /** Undefined for all namespaces. */
  namespace: string | undefined;
  depth: D;
  labelSelector?: string | undefined;
  fieldSelector?: string;
  /** Items in one page; undefined asks for all at once. */
  limit?: number | undefined;
  doing?: string;
}

/** A proxy answered in the server's place. */
export class NotAList extends Failure {}

/** A collection, page by page. `remaining` is 0 after the last page, and NaN where the server does not say. */
export async function* listPages<D extends Depth>(client: Client, resource: Resource, options: ListOptions<D>) {
  const { namespace, depth, labelSelector, fieldSelector, limit, doing = `list ${resource.plural}` } = options;
  const query = new URLSearchParams({
    ...(labelSelector && { labelSelector }),
    ...(fieldSelector && { fieldSelector }),
    ...(limit && { limit: `${limit}` }),
  });
  for (;;) {
    const path = `${collectionPath(resource, namespace)}?${query}`;
    const page = await client.request({ method: 'GET', path, accept: acceptFor(depth, 'List'), doing });
    if (!String(page.kind).endsWith('List'))
      throw new NotAList(`cannot ${doing}: the reply is not a list`, 'Check any proxy before the server.');
    // A server pages only where it is given a limit.
    const next = limit && asText(dig(page, 'metadata', 'continue'));
    if (next && next === query.get('continue'))
      throw new NotAList(`cannot ${doing}: the same page comes again and again`, 'Check any proxy before the server.');
    const items: ReadAs<D>[] = asList(page.items).map((item) => asLive(item, doing));
    yield { items, remaining: next ? Number(dig(page, 'metadata', 'remainingItemCount')) : 0 };
    if (!next) return;
    query.set('continue', next);
  }
}

export async function listObjects<D extends Depth>(
  client: Client,
  resource: Resource,
  options: ListOptions<D>,
): Promise<ReadAs<D>[]> {
  const pages: ReadAs<D>[][] = [];
  for await (const { items } of listPages(client, resource, options)) pages.push(items);
  return pages.flat();
}
