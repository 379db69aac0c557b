import { asLive, table } from '../../../support/facts.js';
import { adopting, adoptingAsIs, changing, running, web } from '../../../support/situations.js';

const answers = (reply) => ({ facts: { dryRun: () => asLive(reply) } });
table('restart', [
  ['a new image at adoption', adopting(running('app:1'), running('app:2')), 'web info'],
  ['a new image on a routine deploy', changing(running('app:1'), running('app:2')), 'web info'],
  ['the same pod template', adoptingAsIs(web())],
  ['more replicas', changing(web({ replicas: 1 }), web({ replicas: 2 }))],
  ['a new workload', changing([], web())],
  [
    'a webhook that edits the pods at our stamp',
    adoptingAsIs(web(), answers(running('mirror.test/app:1'))),
    'web refuse',
  ],
  ['a stamp that changes nothing else', adoptingAsIs(web(), answers(web()))],
]);
