import { ApiError } from '../../../../src/kube/api-error.ts';
import { table } from '../../../support/facts.js';
import {
  adopting,
  afterAdoption,
  annotated,
  changing,
  recreating,
  reselected,
  running,
  settings,
  web,
} from '../../../support/situations.js';

const denial = new ApiError('create it', 403, { message: 'a policy denies the old label', causes: [] });
const deniesOld = {
  dryRun: (_, { type, body }) =>
    type === 'create' && body.spec.selector.matchLabels.app === 'web' ? denial : undefined,
};
table('no-rollback', [
  ['a replacement at adoption', adopting(web(), reselected, recreating()), 'web info'],
  ['a replacement on a routine deploy', changing(web(), reselected, recreating()), 'web info'],
  [
    'one whose old object the server would not take again',
    changing(web(), reselected, { ...recreating(), facts: deniesOld }),
    'web info',
    'web refuse',
  ],
  ['a change in place', adopting(running('app:1'), running('app:2'))],
  ['an adopted object that becomes immutable', adopting(settings, { ...settings, immutable: true }), 'a info'],
  [
    'one that was immutable before',
    adopting({ ...settings, immutable: true }, annotated({ ...settings, immutable: true }, { a: 'b' })),
  ],
  ['a guarded object that Helm 3 drops', afterAdoption(settings, []), 'a info'],
  ['the same on Helm 4', afterAdoption(settings, [], { helm: 4 })],
  ['an object that Helm 3 deletes', changing(settings, [])],
]);
