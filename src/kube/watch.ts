import { setTimeout as sleep } from 'node:timers/promises';
import type { Depth, LiveObject, Resource } from '../objects/kubernetes.js';
import { Failure } from '../util/errors.js';
import { asList, asText, dig } from '../util/json.js';
import { hasCode } from './api-error.js';
import type { Client } from './client.js';
import { acceptFor, asLive, collectionPath } from './objects.js';

const UNSERVED_POLL_MS = 250;

/** The resourceVersion that the cluster has reached. All the kinds in one etcd share the count. */
export async function currentVersion(client: Client, resource: Resource): Promise<string> {
  const path = `${collectionPath(resource, undefined)}?limit=1`;
  const list = await client.request({
    method: 'GET',
    path,
    accept: acceptFor('metadata', 'List'),
    doing: `list ${resource.plural}`,
  });
  return asText(dig(list, 'metadata', 'resourceVersion')) ?? '0';
}

/**
 * Reports each change in a collection after the version `since`, until `stop`. It is a chain of short watches, each of
 * which goes on where the last one ended, so that it has the client's retries and misses nothing.
 */
export async function watchChanges(
  client: Client,
  collection: string,
  { since, depth }: { since: string; depth: Depth },
  onChange: (live: LiveObject, deleted: boolean) => void,
  stop: AbortSignal,
): Promise<void> {
  const doing = `watch ${collection}`;
  let version = since;
  while (!stop.aborted) {
    const path = `${collection}?${new URLSearchParams({ watch: '1', timeoutSeconds: '1', resourceVersion: version })}`;
    const reply = await client
      .request({ method: 'GET', path, accept: acceptFor(depth), lines: true, doing })
      .catch((error: unknown) => {
        // Its CRD is yet to come, or has gone.
        if (hasCode(error, 404)) return sleep(UNSERVED_POLL_MS);
        throw error;
      });
    for (const event of asList(dig(reply, 'items'))) {
      const [type, object] = [dig(event, 'type'), dig(event, 'object')];
      if (type !== 'ERROR') {
        const live = asLive(object, doing);
        version = live.metadata.resourceVersion;
        onChange(live, type === 'DELETED');
      } else if (dig(object, 'code') === 410) {
        // The server's memory of a kind starts when it first serves that. "0" is wherever it starts.
        version = '0';
      } else
        throw new Failure(`cannot ${doing}: ${dig(object, 'message')}`, 'Check the API server, then run this again.');
    }
  }
}
