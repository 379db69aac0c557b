import { asText } from '../util/json.js';
import type { Client } from './client.js';

/**
 * From Kubernetes 1.31 the server answers a list from memory, once etcd has confirmed that this is up to date. The
 * answer only chooses between two ways to get the same fresh result, so any trouble with the question counts as no.
 */
export async function listsFromMemory(client: Client): Promise<boolean> {
  const reply = await client
    .request({ method: 'GET', path: '/version', doing: 'ask the server its version', noRetry: true })
    .catch(() => undefined);
  return Number(/^v1\.(\d+)\./.exec(asText(reply?.gitVersion) ?? '')?.[1]) >= 31;
}
