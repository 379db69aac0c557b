import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf } from '../system/files.js';
import { UsageError } from '../util/errors.js';
import { asList, asMap, asText, type JsonMap } from '../util/json.js';
import { type Kubeconfig, loadKubeconfig, parseKubeconfig, scalarText } from './kubeconfig.js';
import { proxyFromEnvironment } from './proxy.js';

/** kubectl's connection flags. Helm has each of them under another name. */
export interface ConnectionFlags {
  kubeconfig?: string | undefined;
  /** The text of a kubeconfig, in place of any file. */
  inlineKubeconfig?: string | undefined;
  context?: string | undefined;
  namespace?: string | undefined;
  server?: string | undefined;
  token?: string | undefined;
  as?: string | undefined;
  'as-group'?: string[] | undefined;
  'certificate-authority'?: string | undefined;
  'insecure-skip-tls-verify'?: boolean | undefined;
  'tls-server-name'?: string | undefined;
}

export interface Connection {
  server: URL;
  context: string | null;
  namespace: string;
  ca: Buffer | undefined;
  insecure: boolean;
  serverName: string | undefined;
  proxy: string | undefined;
  /** The kubeconfig's entries, with flags applied to the user. */
  cluster: JsonMap;
  user: JsonMap;
  impersonation: Record<string, string | string[]>;
  env: NodeJS.ProcessEnv;
}

export function resolveConnection(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Connection {
  const { inlineKubeconfig } = flags;
  const config = inlineKubeconfig ? parseKubeconfig(inlineKubeconfig) : loadKubeconfig(flags.kubeconfig, env);
  const contextName = flags.context || config.currentContext;
  const context = contextName ? lookUp(config, 'context', contextName) : {};
  const pod = inlineKubeconfig ? undefined : podEnvironment(env);
  const clusterName = scalarText(context.cluster);
  let cluster =
    clusterName && !flags.server
      ? lookUp(config, 'cluster', clusterName)
      : (config.cluster.get(clusterName ?? '') ?? {});
  let user = config.user.get(scalarText(context.user) ?? '') ?? {};
  if (pod && !contextName && !flags.server) {
    // client-go drops these in a pod, so Helm would act with the service account's full rights while we did not.
    if (flags.as)
      throw new UsageError('Helm ignores impersonation with in-cluster credentials', 'Use a kubeconfig, or drop --as.');
    ({ cluster, user } = pod);
  }

  const address = flags.server || asText(cluster.server);
  if (!address) {
    throw new UsageError(
      `no cluster is configured: no current context in ${config.files.join(', ')}`,
      'Pass --kubeconfig or --context, set KUBECONFIG, or run in a pod with a service account.',
    );
  }
  const caFile = flags['certificate-authority'];
  const insecure = flags['insecure-skip-tls-verify'] || (!caFile && cluster['insecure-skip-tls-verify'] === true);
  const ca = insecure
    ? undefined
    : dataOrFile(caFile ? { 'certificate-authority': caFile } : cluster, 'certificate-authority');
  const server = parseServer(address, insecure || ca !== undefined);
  return {
    server,
    context: contextName ?? null,
    namespace: flags.namespace || scalarText(context.namespace) || pod?.namespace || 'default',
    ca,
    insecure,
    serverName: flags['tls-server-name'] || (flags.server ? undefined : asText(cluster['tls-server-name'])),
    proxy: asText(cluster['proxy-url']) ?? proxyFromEnvironment(server, env),
    cluster,
    user: flags.token ? { ...user, token: flags.token, tokenFile: undefined } : user,
    impersonation: impersonationHeaders(flags, user),
    env,
  };
}

/** The server's address without any password that the URL carries. */
export function addressOf({ server }: Connection): string {
  return server.origin + server.pathname.replace(/\/$/, '');
}

/** A kubeconfig gives certificates inline, as `FIELD-data`, or as a file. */
export function dataOrFile(entry: JsonMap, field: string): Buffer | undefined {
  const data = asText(entry[`${field}-data`]);
  const file = asText(entry[field]);
  return data ? Buffer.from(data, 'base64') : file ? readCredentialFile(file, field) : undefined;
}

export function readCredentialFile(file: string, field: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UsageError(
      `cannot read the ${field} ${file}: ${causeOf(error)}`,
      'Correct the path in the kubeconfig or flag.',
    );
  }
}

function lookUp(config: Kubeconfig, section: 'context' | 'cluster', name: string): JsonMap {
  const entry = config[section].get(name);
  if (entry) return entry;
  throw new UsageError(
    `${section} "${name}" does not exist in ${config.files.join(', ')}`,
    `Choose one from \`kubectl config get-${section}s\`.`,
  );
}

function parseServer(address: string, tls: boolean): URL {
  const url = URL.parse(address.includes('://') ? address : `${tls ? 'https' : 'http'}://${address}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new UsageError('the server address is not a valid URL', 'Give it as https://HOST:PORT.');
}

function podEnvironment(env: NodeJS.ProcessEnv) {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const folder = env.KUBECTL_ADOPT_SERVICE_ACCOUNT_DIR || '/var/run/secrets/kubernetes.io/serviceaccount';
  if (!host || !port || !existsSync(join(folder, 'token'))) return undefined;
  const namespaceFile = join(folder, 'namespace');
  return {
    cluster: {
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(folder, 'ca.crt'),
    },
    user: { tokenFile: join(folder, 'token') },
    namespace:
      env.POD_NAMESPACE || (existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined),
  };
}

function impersonationHeaders(flags: ConnectionFlags, user: JsonMap): Record<string, string | string[]> {
  const name = flags.as || scalarText(user.as);
  const groups = flags['as-group']?.length ? flags['as-group'] : asList(user['as-groups']).map(String);
  if (!name) {
    if (groups.length > 0) throw new UsageError('a group cannot be impersonated without a user', 'Add --as USER.');
    return {};
  }
  // Node writes header values as Latin-1; the server reads them as UTF-8.
  const bytes = (text: unknown) => Buffer.from(String(text)).toString('latin1');
  const headers: Record<string, string | string[]> = { 'impersonate-user': bytes(name) };
  if (groups.length > 0) headers['impersonate-group'] = groups.map(bytes);
  if (user['as-uid']) headers['impersonate-uid'] = bytes(user['as-uid']);
  for (const [key, values] of Object.entries(asMap(user['as-user-extra']))) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = asList(values).map(bytes);
  }
  return headers;
}
