import { UsageError } from '../util/errors.js';
import { ApiError } from './api-error.js';
import type { ApiServer } from './api-server.js';
import { readObject } from './objects.js';

/** The server lists a mistyped namespace as empty. One that we may not read passes. */
export async function requireNamespace({ client, ref }: ApiServer, name: string): Promise<void> {
  const resource = { apiVersion: 'v1', plural: 'namespaces', namespaced: false };
  const namespace = { apiVersion: 'v1', kind: 'Namespace', namespace: '', name, resource };
  const exists = await readObject(client, namespace, 'metadata').catch((error: unknown) => {
    if (error instanceof ApiError && error.code !== 401) return true;
    throw error;
  });
  if (!exists) throw new UsageError(`there is no namespace "${name}" on ${ref.server}`, 'Check -n and the context.');
}
