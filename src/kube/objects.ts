import { Failure } from '../model/errors.js';
import { asText, dig, type JsonMap, toJson } from '../model/json.js';
import { isSecret, type LiveObject, type MetadataPatch, nameOf } from '../model/kubernetes.js';
import { FIELD_MANAGER } from '../model/marks.js';
import type { ObjectRef } from '../model/report.js';
import { isNotFound } from './api-error.js';
import type { Client } from './client.js';
import { apiPath, type Resource } from './discovery.js';

export interface Located extends ObjectRef {
  resource: Resource;
}

/** How much of each object to read. */
export type Depth = 'metadata' | 'whole';

export const CONTENT_TYPES = {
  apply: 'application/apply-patch+yaml',
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  replace: 'application/json',
  create: 'application/json',
} as const;

export function acceptFor(depth: Depth, suffix: '' | 'List' = ''): string | undefined {
  if (depth === 'whole') return undefined;
  return `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;
}

export function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace: string): string {
  const scope = namespaced ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${apiPath(apiVersion)}${scope}/${encodeURIComponent(plural)}`;
}

function objectPath({ resource, namespace, name }: Located): string {
  return `${collectionPath(resource, namespace)}/${encodeURIComponent(name)}`;
}

export function asLive(body: unknown, doing: string): LiveObject {
  if (asText(dig(body, 'metadata', 'name'))) return body as LiveObject;
  throw new Failure(`cannot ${doing}: the reply is not a Kubernetes object`, 'Check the server address and any proxy.');
}

/** Undefined only when the server says that the object does not exist. */
export async function readObject(client: Client, object: Located, depth: Depth): Promise<LiveObject | undefined> {
  const doing = `read ${nameOf(object)}`;
  try {
    return asLive(
      await client.request({ method: 'GET', path: objectPath(object), accept: acceptFor(depth), doing }),
      doing,
    );
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

export interface Write {
  type: keyof typeof CONTENT_TYPES;
  body: unknown;
  query: Record<string, string>;
  depth: Depth;
  onUncertain?: (() => void) | undefined;
}

export async function writeObject(client: Client, object: Located, write: Write): Promise<LiveObject> {
  const doing = `${write.query.dryRun ? 'dry-run' : 'patch'} ${nameOf(object)}`;
  const path = write.type === 'create' ? collectionPath(object.resource, object.namespace) : objectPath(object);
  const reply: JsonMap = await client.request({
    method: write.type === 'create' ? 'POST' : write.type === 'replace' ? 'PUT' : 'PATCH',
    path: `${path}?${new URLSearchParams(write.query)}`,
    accept: acceptFor(write.depth),
    contentType: CONTENT_TYPES[write.type],
    body: toJson(write.body),
    doing,
    sensitive: isSecret(object),
    onUncertain: write.onUncertain,
  });
  return asLive(reply, doing);
}

export function patchMetadata(
  client: Client,
  object: Located,
  metadata: MetadataPatch,
  { dryRun, onUncertain }: { dryRun?: boolean; onUncertain?: () => void } = {},
): Promise<LiveObject> {
  // Otherwise the server parses each patch a second time, for warnings about fields that a stamp never holds.
  const query = { fieldManager: FIELD_MANAGER, fieldValidation: 'Ignore', ...(dryRun ? { dryRun: 'All' } : {}) };
  return writeObject(client, object, { type: 'merge', body: { metadata }, query, depth: 'metadata', onUncertain });
}
