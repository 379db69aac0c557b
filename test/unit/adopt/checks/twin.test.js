import { table } from '../../../support/facts.js';
import { budget, configMap, deployment, helmMarks, mounting } from '../../../support/objects.js';
import { adopting, changing, web, withMetadata } from '../../../support/situations.js';

const second = (name, image, more) =>
  adopting(configMap('a'), [configMap('a'), deployment(name, { container: { image, ...more } })], {
    beside: [deployment('front', { container: { image } })],
  });
const besideFront = (metadata) => ({
  ...second('new', 'shop/app'),
  beside: [withMetadata(deployment('front', { container: { image: 'shop/app' } }), metadata)],
});
table('twin', [
  ['a second copy', second('new', 'shop/app'), 'new refuse'],
  ['a second copy where nothing is adopted', { ...second('new', 'shop/app'), adopts: false }, 'new warn'],
  [
    'a second copy on the same claim, where nothing is adopted',
    changing([], deployment('new', mounting('data')), { beside: [deployment('old', mounting('data'))] }),
    'new refuse',
  ],
  ['a worker from the same image', second('new', 'shop/app', { args: ['work'] }), 'new warn'],
  ['an unrelated nginx', second('docs', 'nginx'), 'docs warn'],
  ['an nginx with the name in its own', second('web-front', 'nginx'), 'web-front refuse'],
  ['a second budget', changing(web(), [web(), budget('chart')], { beside: [budget('hand')] }), 'chart refuse'],
  ['a budget over other pods', changing(web(), [web(), budget('chart')], { beside: [budget('hand', { app: 'x' })] })],
  ['a renamed budget', changing([web(), budget('old')], [web(), budget('new')])],
  ["an operator's child", besideFront({ ownerReferences: [{ kind: 'Widget', name: 'w', controller: true }] })],
  ["another release's workload", besideFront(helmMarks('other', 'shop'))],
]);
