import { table } from '../../../support/facts.js';
import { adopting, running, web } from '../../../support/situations.js';

const initContainers = [{ name: 'migrate', image: 'migrate:1' }];
const account = { serviceAccountName: 'chart' };
const old = web({ pod: { initContainers } });
const started = running('app:1', { command: ['serve'] });
table('mixed-pod', [
  ['an old init container under a new account', adopting(old, web({ pod: account })), 'web warn'],
  ['the same under --exact', adopting(old, web({ pod: account }), { options: { exact: true } })],
  ['the same where the chart has that container', adopting(old, web({ pod: { ...account, initContainers } }))],
  ['an old init container under the same account', adopting(old, running('app:2'))],
  [
    'an old init container under a new securityContext',
    adopting(old, web({ pod: { securityContext: { runAsUser: 1 } } })),
    'web warn',
  ],
  ["the live command with the chart's arguments", adopting(started, running('app:1', { args: ['-v'] })), 'web warn'],
  ['the live command in another program', adopting(started, running('other:1')), 'web warn'],
  ['the live command in a newer version', adopting(started, running('app:2'))],
  [
    "a command and arguments that are both the chart's",
    adopting(started, running('app:1', { command: ['serve'], args: ['-v'] })),
  ],
]);
