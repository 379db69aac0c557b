import { table } from '../../../support/facts.js';
import { budget, networkPolicy, withPodLabels } from '../../../support/objects.js';
import { adopting, changing, web, withMetadata } from '../../../support/situations.js';

const [front, back] = ['front', 'back'].map((tier) => withPodLabels(web(), { tier }));
const narrowed = [
  networkPolicy('p', { app: 'web' }),
  networkPolicy('p', { app: 'web', tier: 'front' }),
  { beside: [front, withMetadata(back, { name: 'back' })] },
];
table('unselected', [
  ['a network policy', changing(front, back, { beside: [networkPolicy('p', { tier: 'front' })] }), 'web refuse'],
  ['a budget', changing(front, back, { beside: [budget('b', { tier: 'front' })] }), 'web warn'],
  [
    'a policy that follows',
    changing([front, networkPolicy('p', { tier: 'front' })], [back, networkPolicy('p', { tier: 'back' })]),
  ],
  [
    'a policy that selects nothing any more',
    adopting(networkPolicy('p', { tier: 'front' }), networkPolicy('p', { tier: 'x' }), { beside: [front] }),
    'p refuse',
  ],
  ['a policy that is narrowed on a routine deploy', changing(...narrowed)],
  ['the same at adoption', adopting(...narrowed), 'p refuse'],
]);
