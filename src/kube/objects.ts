import {
  type Depth,
  isSecret,
  type LiveObject,
  type Located,
  nameOf,
  type ReadAs,
  type Resource,
} from '../objects/kubernetes.js';
import { Failure } from '../util/errors.js';
import { asText, dig, type JsonMap, toJson } from '../util/json.js';
import { isNotFound } from './api-error.js';
import type { Client } from './client.js';
import { apiPath } from './discovery.js';

const CONTENT_TYPES = {
  apply: 'application/apply-patch+yaml',
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  replace: 'application/json',
  create: 'application/json',
  delete: 'application/json',
} as const;
const METHODS: Record<string, 'POST' | 'PUT' | 'DELETE'> = { create: 'POST', replace: 'PUT', delete: 'DELETE' };

export function acceptFor(depth: Depth, suffix: '' | 'List' = ''): string | undefined {
  if (depth === 'whole') return undefined;
  return `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;
}

/** With no namespace, the path of all of them. */
export function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace: string | undefined): string {
  const scope = namespaced && namespace !== undefined ? `/namespaces/${encodeURIComponent(namespace)}` : '';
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
export async function readObject<D extends Depth>(
  client: Client,
  object: Located,
  depth: D,
): Promise<ReadAs<D> | undefined> {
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

export interface Write<D extends Depth = Depth> {
  type: keyof typeof CONTENT_TYPES;
  body: unknown;
  query: Record<string, string>;
  depth: D;
  subresource?: string | undefined;
  onUncertain?: (() => void) | undefined;
}

/** The object as written; undefined after a delete. */
export async function writeObject<D extends Depth>(
  client: Client,
  object: Located,
  write: Write<D>,
): Promise<ReadAs<D> | undefined> {
  const method = METHODS[write.type] ?? 'PATCH';
  const doing = `${write.query.dryRun ? 'dry-run' : method === 'PATCH' ? 'patch' : write.type} ${nameOf(object)}`;
  const path = write.type === 'create' ? collectionPath(object.resource, object.namespace) : objectPath(object);
  const reply: JsonMap = await client.request({
    method,
    path: `${path}${write.subresource ? `/${write.subresource}` : ''}?${new URLSearchParams(write.query)}`,
    accept: acceptFor(write.depth),
    contentType: CONTENT_TYPES[write.type],
    body: toJson(write.body),
    doing,
    sensitive: isSecret(object),
    onUncertain: write.onUncertain,
  });
  return method === 'DELETE' ? undefined : asLive(reply, doing);
}
