import { setTimeout as sleep } from 'node:timers/promises';
import { identityOf } from '../objects/secrets/secrecy.js';
import { limiter } from '../system/async.js';
import type { RunContext } from '../system/context.js';
import { codeOf, Failure, messageOf } from '../util/errors.js';
import { asList, asMap, isMap, type JsonMap, tryParseJson } from '../util/json.js';
import { ApiError, parseStatus } from './api-error.js';
import { addressOf, type Connection } from './connection.js';
import { Credentials } from './credentials.js';
import { type HttpRequest, type HttpResponse, Transport } from './transport.js';

export interface ApiRequest extends HttpRequest {
  /** Completes "cannot ...". */
  doing: string;
  /** The error may quote Secret values. */
  sensitive?: boolean;
  /** Best effort: one attempt. */
  noRetry?: boolean;
  /** The reply has one JSON value a line, as a watch has. They come back as `items`. */
  lines?: boolean;
  /** Called when an attempt ends without telling whether the server carried it out. */
  onUncertain?: () => void;
}

export interface ClientOptions {
  concurrency: number;
  timeoutMs: number;
}

const ATTEMPTS = { fault: 4, timeout: 2, throttled: 8 };
const FIRST_BACKOFF_MS = 100;
const MAX_WAIT_MS = 10_000;
const TRANSIENT = /^(?:ECONNRESET|ECONNREFUSED|ECONNABORTED|EPIPE|EAI_AGAIN|ERR_STREAM_PREMATURE_CLOSE|HPE_|Z_)/;
/** The server answers 500 when an applied object does not fit its schema, or has a node port twice. Asking again cannot help. */
export const INVALID_OBJECT =
  /^failed to create typed (?:patch|live) object|^cannot (?:restore|convert)|^unrecognized type|duplicate nodePort/;

/** JSON requests with bounded retries. Every write that we send is conditional, so repeating one is safe. */
export class Client {
  readonly concurrency: number;
  private readonly transport: Transport;
  private readonly credentials: Credentials;
  private readonly stopping: AbortSignal;
  private readonly inTurn: ReturnType<typeof limiter>;

  constructor(
    readonly connection: Connection,
    { concurrency, timeoutMs }: ClientOptions,
    private readonly context: RunContext,
  ) {
    const { interrupt } = context;
    this.concurrency = concurrency;
    this.inTurn = limiter(concurrency);
    this.stopping = interrupt.stopping;
    this.transport = new Transport(connection, timeoutMs, interrupt.cutOff);
    this.credentials = new Credentials(connection, context);
    context.defer(() => this.transport.close());
  }

  /** At most `concurrency` requests are under way, however callers nest their loops. */
  request(request: ApiRequest): Promise<JsonMap> {
    return this.inTurn(() => this.withRetries(request));
  }

  /** The token that a credential plugin gave us, if one did. */
  async pluginToken(): Promise<string | undefined> {
    return (await this.credentials.get()).pluginToken;
  }

  private async withRetries(request: ApiRequest): Promise<JsonMap> {
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      this.stopping.throwIfAborted();
      const credential = await this.credentials.get();
      const mayRetry = (limit: number) => !request.noRetry && attempt < limit;
      const started = Date.now();
      const log = (result: unknown) =>
        this.context.debug?.(`${request.method} ${request.path}: ${result} (${Date.now() - started} ms)`);
      let response: HttpResponse;
      try {
        response = await this.transport.send(request, credential);
      } catch (error) {
        log(codeOf(error) ?? 'no reply');
        request.onUncertain?.();
        if (error instanceof Failure) throw error;
        const code = codeOf(error) ?? '';
        const limit = code === 'ETIMEDOUT' ? ATTEMPTS.timeout : TRANSIENT.test(code) ? ATTEMPTS.fault : 0;
        if (!mayRetry(limit)) throw this.unreachable(request, error);
        await this.pause(attempt);
        continue;
      }

      log(response.status);
      const body =
        request.lines && response.status < 300
          ? { items: response.text.split('\n').filter(Boolean).map(tryParseJson) }
          : tryParseJson(response.text);
      if (response.status < 300 && isMap(body)) return this.noted(body);
      const status = parseStatus(body, (message) => this.withoutSecrets(message, request));
      if (response.status === 401 && !renewed) {
        renewed = true;
        const fresh = await this.credentials.renew(credential);
        if (fresh.authorization !== credential.authorization || String(fresh.cert) !== String(credential.cert))
          continue;
      }
      const faulty = response.status < 300 || (response.status >= 500 && !INVALID_OBJECT.test(status?.message ?? ''));
      if (faulty) request.onUncertain?.();
      if (!mayRetry(response.status === 429 ? ATTEMPTS.throttled : faulty ? ATTEMPTS.fault : 0)) {
        throw new ApiError(request.doing, response.status, status, request.sensitive ?? false);
      }
      await this.pause(attempt, response.retryAfter);
    }
  }

  /** Each Secret that a run reads comes by here. */
  private noted(reply: JsonMap): JsonMap {
    const secrets =
      reply.kind === 'SecretList' ? asList(reply.items).map(asMap) : reply.kind === 'Secret' ? [reply] : [];
    for (const secret of secrets) this.context.secrecy.learn(identityOf(secret, 'Secret', reply.apiVersion), secret);
    return reply;
  }

  /** Servers and webhooks quote what was sent. It is hidden here, before a message cuts it short. */
  private withoutSecrets(message: string, { body = '' }: ApiRequest): string {
    const sent = asMap(tryParseJson(body));
    this.context.secrecy.learn(identityOf(sent), sent);
    return this.context.secrecy.hideInMessage(message);
  }

  private async pause(attempt: number, retryAfter = ''): Promise<void> {
    const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
    const wait = Number.isNaN(asked) ? FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random() / 2) : asked;
    // An interrupt ends the wait, and the next attempt reports it.
    await sleep(Math.max(0, Math.min(wait, MAX_WAIT_MS)), undefined, { signal: this.stopping }).catch(() => {});
  }

  private unreachable(request: ApiRequest, error: unknown): Failure {
    const cause = messageOf(error) || codeOf(error);
    const remedy = /certificate/i.test(cause ?? '')
      ? "Check the kubeconfig's certificate-authority and tls-server-name."
      : 'Check that the cluster is up and reachable, or raise --request-timeout; then run this again.';
    const via = this.connection.proxy ? ' through the proxy' : '';
    return new Failure(`cannot ${request.doing} at ${addressOf(this.connection)}${via}: ${cause}`, remedy);
  }
}
