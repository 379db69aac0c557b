import { table } from '../../../support/facts.js';
import { adopting, changing, running, web } from '../../../support/situations.js';

const requesting = (memory) => running('app:1', { resources: { requests: { memory } } });
table('downgrade', [
  ['an older image', adopting(running('app:2.4'), running('app:1.0')), 'web refuse'],
  ['fewer replicas', adopting(web({ replicas: 5 }), web({ replicas: 1 })), 'web refuse'],
  ['the same on a routine deploy', changing(running('app:2.4'), running('app:1.0'))],
  ['an older date', adopting(running('app:RELEASE.2024-01-05T22'), running('app:RELEASE.2022-11-17T23')), 'web refuse'],
  ['an older part after the version', adopting(running('app:2.14-pg16'), running('app:2.14-pg14')), 'web refuse'],
  ['another commit', adopting(running('app:1.2-9f8a7b6'), running('app:1.2-1a2b3c4'))],
  ['a commit that is all digits', adopting(running('app:9876543'), running('app:1234567'))],
  [
    'a dropped argument',
    adopting(running('app:1', { args: ['-v=5', '-x'] }), running('app:1', { args: ['-x'] })),
    'web warn',
  ],
  [
    'an argument in another spelling',
    adopting(running('app:1', { args: ['-v=5'] }), running('app:1', { args: ['--v', '5'] })),
  ],
  ['a smaller request', adopting(requesting('1Gi'), requesting('512Mi')), 'web warn'],
  ['the same request in another unit', adopting(requesting('1Gi'), requesting('1024Mi'))],
]);
