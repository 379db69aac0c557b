import { targetRelease } from '../../cluster/cluster.js';
import type { RbacScope } from '../../model/options.js';
import { call, sourceOf } from '../../task/call.js';
import type { SourceOptions } from '../../task/options.js';
import { parseServiceAccount } from './plan.js';
import { rbac as leastPrivilege } from './run.js';

export interface RbacOptions extends SourceOptions, RbacScope {
  /** `NAMESPACE:NAME`. */
  serviceAccount: string;
}

/** The least-privilege roles and bindings that adopting this render needs, as a List. */
export async function rbac(
  options: RbacOptions,
): Promise<{ apiVersion: string; kind: string; items: Record<string, unknown>[] }> {
  return call(options, async (cluster) => {
    const account = parseServiceAccount(options.serviceAccount);
    const target = targetRelease(cluster, options.release);
    const { objects } = await leastPrivilege(target, await sourceOf(target, options), account, options);
    return { report: { apiVersion: 'v1', kind: 'List', items: objects } };
  });
}
