import type { RunContext } from '../system/context.js';
import { causeOf } from '../system/files.js';
import { Failure, messageOf } from '../util/errors.js';
import { asList, asMap, asText, dig, isMap, type JsonMap, tryParseJson } from '../util/json.js';
import { addressOf, type Connection, dataOrFile, readCredentialFile } from './connection.js';
import { scalarText } from './kubeconfig.js';
import { requirePluginAllowed } from './kuberc.js';

export interface Credential {
  authorization?: string | undefined;
  pluginToken?: string | undefined;
  cert?: Buffer | string | undefined;
  key?: Buffer | string | undefined;
  /** When to fetch a new one, in epoch milliseconds. */
  expires?: number | undefined;
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';
const UNATTENDED_EXEC_MS = 120_000;

/** One credential for all requests: a plugin runs once, and again only when what it gave has expired. */
export class Credentials {
  private current: Promise<Credential> | undefined;
  private replaced = new WeakSet<Credential>();

  constructor(
    private readonly connection: Connection,
    private readonly context: RunContext,
  ) {}

  async get(): Promise<Credential> {
    this.current ??= this.load();
    const credential = await this.current;
    return credential.expires !== undefined && credential.expires <= Date.now() ? this.renew(credential) : credential;
  }

  /** However many requests report the same stale credential, it is renewed once. */
  renew(stale: Credential): Promise<Credential> {
    if (!this.current || !this.replaced.has(stale)) this.current = this.load();
    this.replaced.add(stale);
    return this.current;
  }

  private async load(): Promise<Credential> {
    const { user, server } = this.connection;
    // Like kubectl, send no credentials over plain HTTP.
    if (server.protocol === 'http:') return {};
    const certificate = { cert: dataOrFile(user, 'client-certificate'), key: dataOrFile(user, 'client-key') };
    const tokenFile = asText(user.tokenFile);
    const token = tokenFile ? readCredentialFile(tokenFile, 'tokenFile').toString() : scalarText(user.token);
    if (token) return { ...certificate, authorization: `Bearer ${token.trim()}` };
    if (user.username) {
      return {
        ...certificate,
        authorization: `Basic ${Buffer.from(`${user.username}:${user.password}`).toString('base64')}`,
      };
    }
    if (isMap(user['auth-provider']))
      return { ...certificate, authorization: await fromAuthProvider(user['auth-provider']) };
    if (isMap(user.exec) && !certificate.cert) return this.fromPlugin(user.exec);
    return certificate;
  }

  private async fromPlugin(exec: JsonMap): Promise<Credential> {
    const command = String(exec.command);
    requirePluginAllowed(command, this.context.env);
    const signal = this.context.interrupt.stopping;
    const remedy = asText(exec.installHint) ?? 'Check that `kubectl auth whoami` works with this kubeconfig.';
    const interactive = exec.interactiveMode !== 'Never' && this.context.stdin.interactive;
    const spec = { interactive, cluster: exec.provideClusterInfo ? this.clusterInfo() : undefined };
    const env = {
      ...this.context.env,
      ...Object.fromEntries(asList(exec.env).map((entry) => [dig(entry, 'name'), String(dig(entry, 'value') ?? '')])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
    };
    const { runProgram } = await import('../system/process.js');
    const { code, stdout } = await runProgram(command, asList(exec.args).map(String), {
      env,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', this.context.childOutput],
      signal,
      timeout: interactive ? undefined : UNATTENDED_EXEC_MS,
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      throw new Failure(`cannot run the credential plugin ${command}: ${causeOf(error)}`, remedy);
    });
    if (code !== 0)
      throw new Failure(
        `the credential plugin ${command} failed (${code === null ? 'killed' : `exit ${code}`})`,
        remedy,
      );

    const status = asMap(dig(tryParseJson(stdout.toString()), 'status'));
    const token = asText(status.token);
    const cert = asText(status.clientCertificateData);
    if (!token && !cert) throw new Failure(`the credential plugin ${command} printed no token or certificate`, remedy);
    const expires = Date.parse(String(status.expirationTimestamp));
    return {
      authorization: token && `Bearer ${token}`,
      pluginToken: token,
      cert,
      key: asText(status.clientKeyData),
      // One that is born expired (a skewed clock) is used until the server rejects it.
      expires: expires > Date.now() ? expires : undefined,
    };
  }

  private clusterInfo(): JsonMap {
    const { ca, insecure, serverName, cluster } = this.connection;
    const extension = asList(cluster.extensions).find((entry) => dig(entry, 'name') === EXEC_EXTENSION);
    return {
      server: addressOf(this.connection),
      'certificate-authority-data': ca?.toString('base64'),
      'insecure-skip-tls-verify': insecure || undefined,
      'tls-server-name': serverName,
      'proxy-url': cluster['proxy-url'],
      config: dig(extension, 'extension'),
    };
  }
}

async function fromAuthProvider(provider: JsonMap): Promise<string> {
  const remedy = 'Log in again, or move this user to an exec credential plugin.';
  const { authProviderHeader } = await import('./client-library.js');
  const header = await authProviderHeader(provider).catch((error: unknown) => {
    throw new Failure(`the auth-provider "${provider.name}" failed: ${messageOf(error)}`, remedy);
  });
  if (!header) throw new Failure(`the auth-provider "${provider.name}" gave no token`, remedy);
  return header;
}
