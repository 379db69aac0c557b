import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ApiError, hasCode } from '../../../kube/api-error.js';
import type { Client } from '../../../kube/client.js';
import { type JsonMap, toJson } from '../../../util/json.js';

/** Answers a read in the cluster's place: with an object, with null for "not found", or undefined to pass it on. */
export type Overlay = (url: URL) => JsonMap | null | undefined;

export interface Read {
  url: URL;
  reply: JsonMap;
}

/**
 * Serves the cluster on loopback while `work` runs, for reading only. A Helm that is given `kubeconfig` cannot write,
 * and its reads are the only way to learn what a chart looks up, since templates compute the names. `failure` is the
 * first read that the cluster did not answer.
 */
export async function withLookupProxy<T>(
  client: Client,
  overlay: Overlay | undefined,
  work: (kubeconfig: string) => Promise<T>,
): Promise<{ result: T; reads: Read[]; failure: unknown }> {
  // It reads with the user's credentials, so this machine's other users must not find the path.
  const prefix = `/${randomBytes(16).toString('hex')}`;
  const reads: Read[] = [];
  const failures: unknown[] = [];

  const answer = async ({ method, url: target = '', headers }: IncomingMessage): Promise<[number, JsonMap]> => {
    if (!target.startsWith(`${prefix}/`)) return status(404, 'NotFound', 'not found');
    // In the server's own words, so that a check which needs a dry run does without, as for a read-only account.
    if (method !== 'GET') return status(403, 'Forbidden', 'User "rehearsal" cannot write resource "any"');
    const path = target.slice(prefix.length);
    const url = new URL(`http://cluster${path}`);
    const given = overlay?.(url);
    if (given !== undefined) return given ? [200, given] : status(404, 'NotFound', 'not found');
    try {
      // client-go accepts JSON even where it prefers protobuf.
      const accept = headers.accept?.startsWith('application/json') ? headers.accept : undefined;
      const reply = await client.request({ method, path, accept, doing: `read ${url.pathname} for Helm` });
      reads.push({ url, reply });
      return [200, reply];
    } catch (error) {
      if (error instanceof ApiError && error.status)
        return status(error.code, error.status.reason, error.status.message);
      // The server answers for an API that it lacks with a bare 404, which the reader checks against the list of groups.
      if (hasCode(error, 404) && /^\/apis\/[^/]+\/[^/]+$/.test(url.pathname))
        return status(404, 'NotFound', 'not found');
      failures.push(error);
      return status(502, 'InternalError', 'the cluster did not answer');
    }
  };

  const listener = createServer(async (request, response) => {
    const [code, body] = await answer(request);
    response.writeHead(code, { 'content-type': contentTypeOf(body) }).end(toJson(body));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  try {
    const name = 'source';
    const server = `http://127.0.0.1:${(listener.address() as AddressInfo).port}${prefix}`;
    const entries = { clusters: [{ name, cluster: { server } }], contexts: [{ name, context: { cluster: name } }] };
    const result = await work(toJson({ apiVersion: 'v1', kind: 'Config', 'current-context': name, ...entries }));
    return { result, reads, failure: failures[0] };
  } finally {
    listener.close().closeAllConnections();
  }
}

function status(code: number, reason: string, message: string): [number, JsonMap] {
  return [code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message }];
}

/** client-go tells the two forms of discovery apart by this alone. */
function contentTypeOf({ apiVersion, kind }: JsonMap): string {
  if (kind !== 'APIGroupDiscoveryList') return 'application/json';
  const [group, version] = String(apiVersion).split('/');
  return `application/json;g=${group};v=${version};as=${kind}`;
}
