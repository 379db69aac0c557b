/** Asks the server whether an object could be created again, while the old one still has its name. */

import { ApiError, exceedsQuota, hasCode } from '../../kube/api-error.js';
import { dryRunResult } from '../../kube/dry-run-reply.js';
import { quantity } from '../../objects/compare/equal.js';
import type { HelmFailure } from '../../objects/compare/prediction.js';
import { type Located, qualifiedName } from '../../objects/kubernetes.js';
import { asQuota, serviceSpec } from '../../objects/typed.js';
import { servicePortsOf } from '../../objects/workloads/pods.js';
import { isService } from '../../objects/workloads/workloads.js';
import { asList, asMap, type JsonMap, without } from '../../util/json.js';
import type { Facts } from '../facts.js';

/** What the server would refuse in `body`, once the `old` object is gone. */
export function creationFailures({ dryRun, list }: Facts, target: Located, body: JsonMap, old: JsonMap): HelmFailure[] {
  const trial = isService(target) ? withoutOwnAddresses(body, old) : body;
  const reply = dryRun(target, { type: 'create', body: trial, query: {}, depth: 'metadata' });
  // The server validates and admits an object before it finds that the name is taken. Quotas come last in that.
  const passes =
    hasCode(reply, 409) || (reply instanceof ApiError && exceedsQuota(reply) && fitsWithout(reply.detail, old));
  if (!passes) return dryRunResult(reply).failures;
  // The reply names only the first quota that is in the way.
  const counted = [`count/${qualifiedName(target.resource)}`, qualifiedName(target.resource)];
  const quotas = exceedsQuota(reply) ? list('v1', 'ResourceQuota', target.namespace, 'whole') : [];
  return (quotas ?? []).flatMap(({ name, live }) => {
    const { used, hard } = asQuota(live).status ?? {};
    return counted
      .filter((key) => quantity(used?.[key]) > quantity(hard?.[key]))
      .map((key): HelmFailure => ({ cause: 'denied', detail: `the quota ${name} is exceeded already in ${key}` }));
  });
}

/** The server hands out addresses before it validates, so one that the old Service holds would hide every other fault. */
function withoutOwnAddresses(service: JsonMap, old: JsonMap): JsonMap {
  const [spec, held] = [asMap(service.spec), serviceSpec(old)];
  const heldPorts: unknown[] = [held.healthCheckNodePort, ...servicePortsOf(old).map(({ nodePort }) => nodePort)];
  const own = [
    ...(spec.clusterIP === held.clusterIP && spec.clusterIP !== 'None' ? ['clusterIP', 'clusterIPs'] : []),
    ...(heldPorts.includes(spec.healthCheckNodePort) ? ['healthCheckNodePort'] : []),
  ];
  const ports = asList(spec.ports).map((port) =>
    heldPorts.includes(asMap(port).nodePort) ? without(asMap(port), ['nodePort']) : port,
  );
  return { ...service, spec: { ...without(spec, own), ports } };
}

/** Whether the quota in this refusal has room once the old object has given its share back. */
export function fitsWithout(refusal: string, old: JsonMap): boolean {
  const [requested, used, limited] = ['requested', 'used', 'limited'].map((word) => {
    const pairs = new RegExp(`${word}: (\\S+?),?(?: |$)`).exec(refusal)?.[1]?.split(',') ?? [];
    return new Map(pairs.map((pair) => [pair.split('=')[0] ?? '', quantity(pair.split('=')[1])]));
  });
  const shares: Record<string, number> = {
    'services.loadbalancers': Number(serviceSpec(old).type === 'LoadBalancer'),
    'services.nodeports': servicePortsOf(old).filter(({ nodePort }) => nodePort).length,
  };
  const amounts = [...(requested ?? [])];
  return (
    amounts.length > 0 &&
    amounts.every(
      ([key, amount]) => Number(used?.get(key)) - (shares[key] ?? amount) + amount <= Number(limited?.get(key)),
    )
  );
}
