import { table } from '../../../support/facts.js';
import { deployment, service, withPodLabels } from '../../../support/objects.js';
import { adopting, adoptingAsIs, web } from '../../../support/situations.js';

const labelled = (labels) => [web({ labels }), service('web', { selector: labels })];
const [old, chart] = [labelled({ app: 'web' }), labelled({ name: 'web' })];
const renamed = [deployment('new', { labels: { name: 'web' } }), chart[1]];
const [front, back] = ['front', 'back'].map((tier) => withPodLabels(web(), { tier }));
table('selector-merge', [
  ['two selectors that merge into one that fits no pod', adopting(old, renamed), 'web refuse'],
  ['the same under --exact', adopting(old, renamed, { options: { exact: true } })],
  ['the same selector', adoptingAsIs(old)],
  ['a Service that has no pods now', adopting(old[1], chart[1])],
  ['pods that get both labels', adopting(old, [withPodLabels(web(), { name: 'web' }), chart[1]])],
  [
    'pods that leave a Service outside the chart',
    adopting(front, back, { beside: [service('s', { selector: { tier: 'front' } })] }),
    'web refuse',
  ],
]);
