import { BlockList, isIP } from 'node:net';

/** The proxy that Go, and so kubectl and Helm, would use for this server. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const tls = server.protocol === 'https:';
  const proxy = tls ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const host = hostOf(server);
  const port = server.port || (tls ? '443' : '80');
  const exempt = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',');
  if (host === 'localhost') return undefined;
  if (['127.0.0.0/8', '::1', ...exempt].some((rule) => exempts(rule.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

export function hostOf(server: URL): string {
  return server.hostname.replace(/^\[|\]$/g, '');
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === '*' || rule === host) return true;
  if (rule.includes('/')) return inSubnet(rule, host);
  const [, name = '', rulePort = port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(rule) ?? [];
  if (name === '' || rulePort !== port) return false;
  const domain = name.replace(/^\*\./, '.');
  return host === domain || (!isIP(host) && host.endsWith(domain.startsWith('.') ? domain : `.${domain}`));
}

function inSubnet(cidr: string, host: string): boolean {
  const [network = '', bits = ''] = cidr.split('/');
  const family = isIP(network);
  if (family === 0 || family !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (family === 4 ? 32 : 128))
    return false;
  const type = family === 4 ? 'ipv4' : 'ipv6';
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), type);
  return subnet.check(host, type);
}
