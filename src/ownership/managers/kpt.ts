import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

/** Config Sync and kpt both prune with cli-utils, which abandons an object that has this annotation. */
export const DETACH = 'client.lifecycle.config.k8s.io/deletion';

const INVENTORY = 'config.k8s.io/owning-inventory';

export const kpt: Manager = {
  name: 'kpt',
  title: 'kpt',
  // A Deployment's ReplicaSets get copies of its annotations, and are in no inventory.
  detect: ({ annotations, ownerReferences }) =>
    annotations?.[INVENTORY] && !ownerReferences?.some(({ controller }) => controller)
      ? `inventory ${annotations[INVENTORY]}`
      : undefined,
  bookkeeping: BOOKKEEPING.kpt,
  protect: () => ({ annotations: { [DETACH]: 'detach' } }),
  letGo: `--from sets ${DETACH}=detach. Run \`kpt live apply\` on the package without the object only after that.`,
  afterwards: 'apply the kpt package without it',
};
