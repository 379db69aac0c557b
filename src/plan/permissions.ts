import type { Cluster } from '../helm/cluster.js';
import { hasCode } from '../kube/api-error.js';
import { deniedAmong } from '../kube/reviews.js';
import { groupOf, type Located, nameOf, qualifiedName, RBAC_GROUP, uniqueByKey } from '../objects/kubernetes.js';
import { mapLimited } from '../system/async.js';
import { groupBy } from '../util/collections.js';
import { Failure } from '../util/errors.js';
import { count, indent } from '../util/text.js';
import type { Need } from './needs.js';
import { dryRunAction } from './send.js';

/** Everything that would stop these writes, or undefined when nothing would. */
export async function missingPermissions(cluster: Cluster, needs: Need[]): Promise<Failure | undefined> {
  const byVerb = await mapLimited(
    groupBy(needs, ({ verb }) => verb),
    cluster.client.concurrency,
    (same) => missingFor(cluster, same[0].verb, uniqueByKey(same.map(({ target }) => target))),
  );
  const lines = byVerb.flat();
  if (lines.length === 0) return undefined;
  const who = (await cluster.identity().catch(() => undefined)) ?? 'this identity';
  return new Failure(
    `forbidden: ${who} lacks ${count(lines.length, 'permission')}. Nothing was changed.\n\n${indent(lines)}`,
    'Grant them, and bind the role: `kubectl adopt rbac` prints both. A Role without a binding grants nothing.',
  );
}

async function missingFor(cluster: Cluster, verb: string, objects: Located[]): Promise<string[]> {
  const { client, context } = cluster;
  context.progress('Checking permissions');
  const denied = await deniedAmong(client, verb, objects);
  const lines = groupBy(denied, ({ resource, namespace }) => `${qualifiedName(resource)} ${namespace}`).map(
    (members) => {
      const [{ resource, namespace }] = members;
      const scope = namespace ? `in namespace "${namespace}"` : 'at cluster scope';
      return `${verb} ${qualifiedName(resource)} ${scope}: ${members.map(({ name }) => name).join(', ')}`;
    },
  );
  if (verb !== 'patch') return lines;
  const rbac = objects.filter((object) => groupOf(object.apiVersion) === RBAC_GROUP && !denied.includes(object));
  return [...lines, ...(await mapLimited(rbac, client.concurrency, (object) => escalation(cluster, object))).flat()];
}

/** Even a label on a role or a binding passes the server's escalation check, which no access review covers. */
async function escalation(cluster: Cluster, target: Located): Promise<string[]> {
  try {
    const patch = { metadata: { annotations: { 'kubectl-adopt/probe': '' } } };
    await dryRunAction(cluster, { type: 'patch', target, patch });
    return [];
  } catch (error) {
    if (hasCode(error, 403) && /attempting to grant RBAC permissions/.test(error.status?.message ?? '')) {
      const verb = target.kind.endsWith('Binding') ? 'bind the role of' : 'escalate';
      return [`${verb} ${nameOf(target)}, or hold every permission that it grants`];
    }
    // Anything else about this object shows again in the preflight or in the patch itself.
    if (hasCode(error, 400, 403, 404, 409, 422)) return [];
    throw error;
  }
}
