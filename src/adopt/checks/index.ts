import { abandonsVolume } from './abandons-volume.js';
import { cascade } from './cascade.js';
import { changedConfig } from './changed-config.js';
import { containerMerge } from './container-merge.js';
import { contested } from './contested.js';
import { crdOverwrite } from './crd-overwrite.js';
import { deletion } from './delete.js';
import { downgrade } from './downgrade.js';
import { helmFails } from './helm-fails.js';
import { hookReplaces } from './hook-replaces.js';
import { inUse } from './in-use.js';
import { installDiffers } from './install-differs.js';
import { leftBehind } from './left-behind.js';
import { losesAddress } from './loses-address.js';
import { losesAdopted } from './loses-adopted.js';
import { losesVolume } from './loses-volume.js';
import { managerActive } from './manager-active.js';
import { mixedPod } from './mixed-pod.js';
import { newArguments } from './new-arguments.js';
import { noEndpoints } from './no-endpoints.js';
import { noRollback } from './no-rollback.js';
import { notAtomic } from './not-atomic.js';
import { notExact } from './not-exact.js';
import { restart } from './restart.js';
import { secretOverwrite } from './secret-overwrite.js';
import { selectorMerge } from './selector-merge.js';
import { staleCrd } from './stale-crd.js';
import { stalledRollout } from './stalled-rollout.js';
import { twin } from './twin.js';
import { unguarded } from './unguarded.js';
import { unselected } from './unselected.js';

/** An object's findings are reported in this order. */
export const CHECKS = [
  helmFails,
  installDiffers,
  notAtomic,
  notExact,
  secretOverwrite,
  selectorMerge,
  containerMerge,
  crdOverwrite,
  losesAdopted,
  hookReplaces,
  losesVolume,
  abandonsVolume,
  stalledRollout,
  cascade,
  inUse,
  deletion,
  noEndpoints,
  losesAddress,
  unselected,
  downgrade,
  newArguments,
  mixedPod,
  staleCrd,
  restart,
  changedConfig,
  twin,
  leftBehind,
  managerActive,
  contested,
  unguarded,
  noRollback,
] as const;
