import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { type Cluster, KubeConfig, type User } from '@kubernetes/client-node';
import type { Connection } from './connection.js';

/** What we ask of @kubernetes/client-node. Loading it costs more than a whole quiet run, so import this on demand. */
async function requestOptions(cluster: Partial<Cluster>, user: Partial<User>): Promise<RequestOptions> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server: 'https://', skipTLSVerify: false, ...cluster },
    { name: 'user', ...user },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

/** An agent that tunnels through an HTTP, HTTPS or SOCKS proxy, and reuses its connections. */
export async function proxyAgent({ server, proxy, serverName }: Connection): Promise<Agent> {
  // Go leaves the name to a SOCKS proxy, which may be alone in knowing it. The agent does so only for socks5h.
  const proxyUrl = proxy?.replace(/^socks5:/i, 'socks5h:');
  const { agent } = await requestOptions({ server: server.href, proxyUrl, tlsServerName: serverName }, {});
  return Object.assign(agent as Agent, { keepAlive: true });
}

/** The Authorization header from a kubeconfig's `auth-provider`, such as `oidc`. */
export async function authProviderHeader(authProvider: unknown): Promise<string | undefined> {
  const { headers } = await requestOptions({}, { authProvider });
  return (headers as Record<string, string> | undefined)?.Authorization;
}
