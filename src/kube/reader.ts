import { type Depth, keyOf, type Located, type ReadAs } from '../objects/kubernetes.js';
import { toJson } from '../util/json.js';
import { unlessForbidden } from './api-error.js';
import type { ApiServer } from './api-server.js';
import { listKind } from './neighbours.js';
import { readObject } from './objects.js';

/** Reads each list and each object once. A run makes a new one wherever it must see what has changed since. */
export class Reader {
  private readonly reads = new Map<string, Promise<unknown>>();

  constructor(private readonly server: ApiServer) {}

  /** The objects of one kind in a namespace, or with '' in all. Undefined when these credentials may not list them. */
  list<D extends Depth>(apiVersion: string, kind: string, namespace: string, depth: D, labelSelector?: string) {
    return this.once(['list', apiVersion, kind, namespace, depth, labelSelector], () =>
      listKind(this.server, apiVersion, kind, namespace, depth, labelSelector).catch(unlessForbidden),
    );
  }

  /** Undefined only when it does not exist. */
  object<D extends Depth>(object: Located, depth: D): Promise<ReadAs<D> | undefined> {
    return this.once([object.resource.apiVersion, keyOf(object), depth], () =>
      readObject(this.server.client, object, depth),
    );
  }

  private once<T>(key: unknown[], read: () => Promise<T>): Promise<T> {
    const result = this.reads.get(toJson(key)) ?? read();
    this.reads.set(toJson(key), result);
    return result as Promise<T>;
  }
}
