import { table } from '../../../support/facts.js';
import {
  afterAdoption,
  annotated,
  changing,
  hook,
  ofRelease,
  settings,
  space,
  stamped,
} from '../../../support/situations.js';

const withoutKeep = annotated(stamped(settings), { 'helm.sh/resource-policy': 'none' });
table('loses-adopted', [
  ['a drop with the guard', afterAdoption(settings, [])],
  ['a drop after someone has removed the keep', afterAdoption(settings, [], { beside: [withoutKeep] }), 'a refuse'],
  ['a drop of what Helm made', changing(settings, [])],
  [
    'a drop of what another release has now',
    changing(settings, [], { live: [], beside: [ofRelease('other', settings)] }),
    'a refuse',
  ],
  ['a Namespace with an adopted object', changing(space, [], { beside: [stamped(settings)] }), 'space refuse'],
  ["a Namespace with nobody's object", changing(space, [], { beside: [settings] })],
  ['a hook with the name of an adopted object', afterAdoption(settings, hook(settings)), 'a refuse'],
  ['such a hook that does not run now', afterAdoption(settings, hook(settings, 'test')), 'a warn'],
  ['such a hook under --no-hooks', afterAdoption(settings, hook(settings), { source: { skipsHooks: true } })],
  [
    "a hook with the name of another release's object",
    changing([], hook(settings), { beside: [ofRelease('other', settings)] }),
    'a refuse',
  ],
]);
