import { existsSync, readFileSync } from 'node:fs';
import tls from 'node:tls';
import { systemCertsSync } from 'system-ca';

/** The CAs that Go trusts when a kubeconfig names none, with those that Node trusts. Node alone ignores the system's. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const extra = env.NODE_EXTRA_CA_CERTS;
  return [
    ...fromSystem(env),
    ...tls.rootCertificates,
    ...(extra && existsSync(extra) ? [readFileSync(extra, 'utf8')] : []),
  ];
}

function fromSystem(env: NodeJS.ProcessEnv): string[] {
  // Their stores are not files. Node reads them from 22.15 on, and system-ca only with a native add-on.
  if (process.platform === 'darwin' || process.platform === 'win32')
    return (tls as { getCACertificates?(store: 'system'): string[] }).getCACertificates?.('system') ?? [];
  try {
    return systemCertsSync({ env });
  } catch {
    // An image with no certificates at all.
    return [];
  }
}
