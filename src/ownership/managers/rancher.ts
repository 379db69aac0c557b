import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

export const rancher: Manager = {
  name: 'rancher',
  title: 'Rancher or Fleet',
  labels: ['objectset.rio.cattle.io/hash'],
  fieldManagers: /^fleet-?agent$/,
  bookkeeping: BOOKKEEPING.rancher,
  protect: () => ({ labels: { 'objectset.rio.cattle.io/prune': 'false' } }),
  letGo:
    '--from sets objectset.rio.cattle.io/prune=false. Remove the object from its source only after that. For Fleet, deploy keepResources: true before you delete the GitRepo or Bundle.',
  afterwards: 'remove it from its Rancher source; Fleet needs keepResources: true first',
};
