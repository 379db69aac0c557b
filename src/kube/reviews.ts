import type { V1ResourceAttributes } from '@kubernetes/client-node';
import { groupOf, type Located } from '../objects/kubernetes.js';
import { mapLimited } from '../system/async.js';
import { groupBy } from '../util/collections.js';
import { asText, dig } from '../util/json.js';
import { hasCode } from './api-error.js';
import type { Client } from './client.js';
import { collectionPath } from './objects.js';

/** Who the API server says we are, or undefined when it names nobody. */
export async function whoAmI(client: Client): Promise<string | undefined> {
  for (const apiVersion of ['authentication.k8s.io/v1', 'authentication.k8s.io/v1beta1']) {
    try {
      const review = await client.request({
        method: 'POST',
        path: `/apis/${apiVersion}/selfsubjectreviews`,
        body: JSON.stringify({ apiVersion, kind: 'SelfSubjectReview' }),
        doing: 'ask the server who we are',
      });
      const name = asText(dig(review, 'status', 'userInfo', 'username'));
      return name === 'system:anonymous' ? undefined : name;
    } catch (error) {
      if (!hasCode(error, 403, 404, 405, 501)) throw error;
    }
  }
  return undefined;
}

/** Asks once for each resource and namespace, and by name only where that is denied: a role may be limited to names. */
export async function deniedAmong<T extends Located>(client: Client, verb: string, objects: T[]): Promise<T[]> {
  const collections = groupBy(objects, (object) => collectionPath(object.resource, object.namespace));
  const denied = await mapLimited(collections, client.concurrency, async (members) => {
    const [{ resource, namespace }] = members;
    const attributes = { verb, group: groupOf(resource.apiVersion), resource: resource.plural, namespace };
    // A role cannot limit `create` to names.
    if (verb === 'create') return (await isAllowed(client, attributes)) ? [] : members;
    if (members.length > 1 && (await isAllowed(client, attributes))) return [];
    // The server authorises a request for a Namespace as if it were inside that namespace.
    const inside = (name: string) =>
      resource.apiVersion === 'v1' && resource.plural === 'namespaces' ? name : namespace;
    const allowed = await mapLimited(members, client.concurrency, ({ name }) =>
      isAllowed(client, { ...attributes, name, namespace: inside(name) }),
    );
    return members.filter((_, index) => !allowed[index]);
  });
  return denied.flat();
}

async function isAllowed(client: Client, resourceAttributes: V1ResourceAttributes): Promise<boolean> {
  const apiVersion = 'authorization.k8s.io/v1';
  const review = await client.request({
    method: 'POST',
    path: `/apis/${apiVersion}/selfsubjectaccessreviews`,
    body: JSON.stringify({ apiVersion, kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } }),
    doing: `ask the server whether we may ${resourceAttributes.verb} ${resourceAttributes.resource}`,
  });
  return dig(review, 'status', 'allowed') === true;
}
