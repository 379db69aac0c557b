import { groupOf, type LiveMetadata } from '../../objects/kubernetes.js';
import { BOOKKEEPING } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { DETACH } from './kpt.js';
import type { Manager } from './manager.js';

export const configSync: Manager = {
  name: 'config-sync',
  title: 'Config Sync',
  detect: configSyncMark,
  fieldManagers: /^configsync\.gke\.io$/,
  implies: ['kpt'],
  bookkeeping: BOOKKEEPING.configSync,
  protect: () => ({ annotations: { [DETACH]: 'detach' } }),
  marksAllAlike: true,
  letGo:
    'Annotate the object configmanagement.gke.io/managed=disabled in the source, let it sync, then remove it from the source. While drift prevention is on, its webhook may reject our stamp until you have.',
  afterwards: `remove it from Config Sync's source, or it goes on syncing it; ${DETACH}=detach stops the prune`,
};

/** Config Sync itself takes an object whose resource id names another for a copy. */
function configSyncMark({ annotations }: LiveMetadata, { apiVersion, kind, namespace, name }: ObjectRef) {
  const id = [groupOf(apiVersion), kind.toLowerCase(), ...(namespace ? [namespace] : []), name].join('_');
  const managed = annotations?.['configmanagement.gke.io/managed'] === 'enabled';
  return managed && (annotations['configsync.gke.io/resource-id'] ?? id) === id
    ? 'annotation configmanagement.gke.io/managed=enabled'
    : undefined;
}
