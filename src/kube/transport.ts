import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { once } from '../system/async.js';
import { messageOf, UsageError } from '../util/errors.js';
import { VERSION } from '../util/version.js';
import type { Connection } from './connection.js';
import type { Credential } from './credentials.js';
import { hostOf } from './proxy.js';
import { systemRoots } from './system-roots.js';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';
  path: string;
  accept?: string | undefined;
  contentType?: string | undefined;
  body?: string | undefined;
}

export interface HttpResponse {
  status: number;
  retryAfter: string | undefined;
  text: string;
}

interface Options extends https.RequestOptions {
  secureContext: SecureContext;
  path: string;
  headers: http.OutgoingHttpHeaders;
}

/** One attempt at one request, over kept-alive connections. */
export class Transport {
  private readonly shared = new WeakMap<Credential, Options>();
  private readonly underWay = new Set<(error: unknown) => void>();
  private readonly protocol: typeof http | typeof https;
  private pool: http.Agent | undefined;
  private readonly agent = once(async () => {
    const { proxy } = this.connection;
    if (!proxy) return new this.protocol.Agent({ keepAlive: true });
    if (!URL.canParse(proxy))
      throw new UsageError('the proxy address is not a valid URL', 'Check proxy-url and HTTPS_PROXY.');
    return (await import('./client-library.js')).proxyAgent(this.connection);
  });

  constructor(
    private readonly connection: Connection,
    private readonly timeoutMs: number,
    cutOff: AbortSignal,
  ) {
    this.protocol = connection.server.protocol === 'https:' ? https : http;
    cutOff.addEventListener('abort', () => {
      for (const fail of this.underWay) fail(cutOff.reason);
    });
  }

  async send(request: HttpRequest, credential: Credential): Promise<HttpResponse> {
    const options = this.optionsFor(request, credential);
    this.pool = await this.agent();
    options.agent = this.pool;
    return new Promise((resolve, reject) => {
      const outgoing = this.protocol.request(options, (incoming) => {
        const chunks: Buffer[] = [];
        incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
        incoming.on('error', fail);
        incoming.on('end', () => {
          try {
            const body = Buffer.concat(chunks);
            const text = (incoming.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString();
            settle();
            resolve({ status: incoming.statusCode ?? 0, retryAfter: incoming.headers['retry-after'], text });
          } catch (error) {
            fail(error);
          }
        });
      });
      const settle = () => {
        clearTimeout(timer);
        this.underWay.delete(fail);
      };
      const fail = (error: unknown) => {
        settle();
        reject(error);
        outgoing.destroy();
      };
      // One deadline for connecting, waiting and reading: a reply that trickles ends too.
      const timedOut = () =>
        fail(Object.assign(new Error(`timed out after ${this.timeoutMs / 1000}s`), { code: 'ETIMEDOUT' }));
      const timer = this.timeoutMs > 0 ? setTimeout(timedOut, this.timeoutMs) : undefined;
      this.underWay.add(fail);
      outgoing.on('error', fail);
      // Given a string, Node would encode the headers along with it, and garble a name that is not ASCII.
      outgoing.end(request.body === undefined ? undefined : Buffer.from(request.body));
    });
  }

  close(): void {
    this.pool?.destroy();
  }

  private optionsFor({ method, path, accept, contentType, body }: HttpRequest, credential: Credential): Options {
    const shared = this.shared.get(credential) ?? this.sharedOptions(credential);
    this.shared.set(credential, shared);
    const headers: http.OutgoingHttpHeaders = { ...shared.headers, accept: accept ?? 'application/json' };
    if (body !== undefined) {
      headers['content-type'] = contentType ?? 'application/json';
      // Node works the length out by itself, except for a DELETE.
      headers['content-length'] = Buffer.byteLength(body);
    }
    return { ...shared, method, path: shared.path + path, headers };
  }

  /** What is the same for every request with this credential. */
  private sharedOptions(credential: Credential): Options {
    const { server, insecure, serverName, impersonation, cluster } = this.connection;
    const headers: http.OutgoingHttpHeaders = { ...impersonation, 'user-agent': `kubectl-adopt/${VERSION}` };
    if (cluster['disable-compression'] !== true) headers['accept-encoding'] = 'gzip';
    if (credential.authorization) headers.authorization = credential.authorization;
    return {
      host: hostOf(server),
      port: server.port || (this.protocol === https ? 443 : 80),
      path: server.pathname.replace(/\/$/, ''),
      headers,
      secureContext: this.contextFor(credential),
      // The agent pools connections by certificate, so a renewed one gets new connections.
      cert: credential.cert,
      rejectUnauthorized: !insecure,
      servername: serverName,
    };
  }

  private contextFor({ cert, key }: Credential): SecureContext {
    const { server, insecure, env } = this.connection;
    const ca = this.connection.ca ?? (insecure || server.protocol !== 'https:' ? undefined : systemRoots(env));
    try {
      // Go trusts whatever certificate it is given as a CA, where OpenSSL would go on to look for a root.
      return createSecureContext({ ca, cert, key, allowPartialTrustChain: true });
    } catch (error) {
      throw new UsageError(
        `the client certificate or key is not usable: ${messageOf(error)}`,
        'Check them in the kubeconfig.',
      );
    }
  }
}
