import { table } from '../../../support/facts.js';
import { crd, secret } from '../../../support/objects.js';
import { bound, changing, hook, releaseOf, settings, space } from '../../../support/situations.js';

const over = (live, rendered = hook(live), more) => changing([], rendered, { beside: [live], ...more });
const data = bound('data');
const skip = { options: { skip: ['PersistentVolumeClaim/data'] } };
table('hook-replaces', [
  ['a claim', over(data), 'data refuse'],
  ['a Namespace', over(space), 'space refuse'],
  ['a CRD', over(crd('shared.test')), 'gadgetry.shared.test refuse'],
  ['a Secret with another value', over(secret('s'), hook(secret('s', {}, { password: 'other' }))), 's refuse'],
  ['a Secret with the same value', over(secret('s')), 's warn'],
  ['a ConfigMap', over(settings), 'a warn'],
  ['a claim, by a hook that does not run now', over(data, hook(data, 'pre-delete')), 'data warn'],
  ["this release's own hook", over(hook(data))],
  [
    "another release's hook",
    over(hook(data), hook(data), { others: [releaseOf('other', [], { hooks: [hook(data)] })] }),
    'data refuse',
  ],
  ['a name that is free', changing([], hook(data))],
  ['--no-hooks', over(data, hook(data), { source: { skipsHooks: true } })],
  ['--skip on Helm 4', over(data, hook(data), { ...skip, helm: 4 })],
  ['--skip on Helm 3, which runs the hook all the same', over(data, hook(data), skip), 'data refuse'],
]);
