import type { TargetRelease } from '../engine/cluster.js';
import { locate } from '../engine/observe.js';
import type { Source } from '../engine/source.js';
import { leastPrivilege, type ServiceAccount } from '../plan/rbac.js';

export async function rbac(target: TargetRelease, source: Source, account: ServiceAccount) {
  return leastPrivilege(target.release, await locate(target, source), account);
}
