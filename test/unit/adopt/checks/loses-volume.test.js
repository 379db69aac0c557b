import { table } from '../../../support/facts.js';
import { object } from '../../../support/objects.js';
import { adopting, changing, policy, set } from '../../../support/situations.js';

const volume = (persistentVolumeReclaimPolicy) =>
  object('v1', 'PersistentVolume', 'v', { spec: { persistentVolumeReclaimPolicy } });
const scaled = (replicas, more) => set({ replicas, ...policy('whenScaled'), ...more });
table('loses-volume', [
  ['a scale-down under whenScaled: Delete', changing(scaled(3), scaled(1)), 'web refuse'],
  ['other ordinals under that policy', changing(scaled(2), scaled(2, { ordinals: { start: 1 } })), 'web refuse'],
  ['a scale-down that keeps the claims', changing(set({ replicas: 3 }), set({ replicas: 1 }))],
  ['an adopted volume that is no longer retained', adopting(volume('Retain'), volume('Delete')), 'v refuse'],
  ['a chart that changes its own policy', changing(volume('Retain'), volume('Delete'))],
  [
    'a policy that was set by hand',
    changing(volume('Delete'), volume('Delete'), { live: [volume('Retain')] }),
    'v refuse',
  ],
]);
