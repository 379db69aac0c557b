import { hasCode } from '../kube/api-error.js';
import { qualifiedName } from '../kube/discovery.js';
import { patchMetadata } from '../kube/objects.js';
import { deniedPatches } from '../kube/reviews.js';
import { groupBy } from '../model/collections.js';
import { Failure } from '../model/errors.js';
import { groupOf, nameOf, RBAC_GROUP } from '../model/kubernetes.js';
import { count, indent } from '../model/text.js';
import { mapLimited } from '../system/async.js';
import { isPresent, type Observed } from './observe.js';
import type { Session } from './session.js';

/** Everything that would stop us from patching these objects, or undefined when nothing would. */
export async function missingPermissions(session: Session, objects: Observed[]): Promise<Failure | undefined> {
  session.progress('Checking permissions');
  const denied = await deniedPatches(session.client, objects);
  const lines = groupBy(
    denied,
    ({ resource, namespace }) => `${resource.apiVersion} ${resource.plural} ${namespace}`,
  ).map((members) => {
    const [{ resource, namespace }] = members;
    const name = qualifiedName(resource);
    const scope = namespace ? `in namespace "${namespace}"` : 'at cluster scope';
    return `patch ${name} ${scope}: ${members.map((member) => member.name).join(', ')}`;
  });
  const rbac = objects.filter((object) => groupOf(object.apiVersion) === RBAC_GROUP && !denied.includes(object));
  lines.push(...(await mapLimited(rbac, session.client.concurrency, (object) => escalation(session, object))).flat());
  if (lines.length === 0) return undefined;
  const who = (await session.identity().catch(() => undefined)) ?? 'this identity';
  return new Failure(
    `forbidden: ${who} lacks ${count(lines.length, 'permission')}. Nothing was changed.\n\n${indent(lines)}`,
    'Grant them, and bind the role: `kubectl adopt rbac` prints both. A Role without a binding grants nothing.',
  );
}

/** Even a label on a role or a binding passes the server's escalation check, which no access review covers. */
async function escalation(session: Session, object: Observed): Promise<string[]> {
  if (!isPresent(object)) return [];
  const { uid, resourceVersion } = object.live.metadata;
  try {
    await patchMetadata(
      session.client,
      object,
      { uid, resourceVersion, annotations: { 'kubectl-adopt/probe': '' } },
      { dryRun: true },
    );
    return [];
  } catch (error) {
    if (hasCode(error, 403) && /attempting to grant RBAC permissions/.test(error.status?.message ?? '')) {
      const verb = object.kind.endsWith('Binding') ? 'bind the role of' : 'escalate';
      return [`${verb} ${nameOf(object)}, or hold every permission that it grants`];
    }
    // Anything else about this object shows again in the preflight or in the patch itself.
    if (hasCode(error, 400, 403, 404, 409, 422)) return [];
    throw error;
  }
}
