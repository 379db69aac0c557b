import type { V1APIGroup, V1APIResource } from '@kubernetes/client-node';
import { groupOf, type Resource } from '../objects/kubernetes.js';
import { memoized, once } from '../system/async.js';
import { Failure } from '../util/errors.js';
import { hasCode } from './api-error.js';
import type { Client } from './client.js';

export function apiPath(apiVersion: string): string {
  return `/${groupOf(apiVersion) ? 'apis' : 'api'}/${apiVersion.split('/').map(encodeURIComponent).join('/')}`;
}

/** Asks only about the group versions that it is asked about, so a broken API that nobody uses is no obstacle. */
export class Discovery {
  constructor(private readonly client: Client) {}

  /** Undefined when the server does not serve the kind in this version. */
  async find(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const found = (await this.resources(apiVersion)).find((entry) => entry.kind === kind && !entry.name.includes('/'));
    return (
      found && {
        apiVersion,
        plural: found.name,
        namespaced: found.namespaced,
        aliases: [found.singularName, ...(found.shortNames ?? [])],
      }
    );
  }

  /** The same kind in any version of its group: an object is one object, whichever version names it. */
  async findInAnyVersion(apiVersion: string, kind: string): Promise<Resource | undefined> {
    for (const version of await this.servedVersions(groupOf(apiVersion))) {
      const resource = await this.find(version, kind);
      if (resource) return resource;
    }
    return undefined;
  }

  /** Where a kind went whose API was removed. The kinds of `extensions` went to other built-in groups. */
  async findSuccessor(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const groups = groupOf(apiVersion) === 'extensions' ? ['apps/v1', 'networking.k8s.io/v1'] : [apiVersion];
    return (await Promise.all(groups.map((group) => this.findInAnyVersion(group, kind)))).find(Boolean);
  }

  private async servedVersions(group: string): Promise<string[]> {
    if (group === '') return ['v1'];
    return (await this.groups()).find(({ name }) => name === group)?.versions.map((v) => v.groupVersion) ?? [];
  }

  /** Every API group but the core one. */
  readonly groups = once(() => this.list<V1APIGroup>('/apis', 'groups'));

  /** All that one group version serves, subresources too. */
  readonly resources = memoized(async (apiVersion) => {
    try {
      return await this.list<V1APIResource>(apiPath(apiVersion), 'resources');
    } catch (error) {
      // A 404 may be a proxy's: believe it only when the server's list of groups agrees.
      if (hasCode(error, 404) && !(await this.servedVersions(groupOf(apiVersion))).includes(apiVersion)) return [];
      throw error;
    }
  });

  private async list<T>(path: string, field: string): Promise<T[]> {
    const doing = `discover ${path}`;
    const items = (await this.client.request({ method: 'GET', path, doing }))[field];
    if (Array.isArray(items)) return items;
    throw new Failure(`cannot ${doing}: the reply is not Kubernetes discovery`, 'Check the server address.');
  }
}
