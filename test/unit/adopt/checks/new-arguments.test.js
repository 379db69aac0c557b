import { table } from '../../../support/facts.js';
import { adopting, changing, running } from '../../../support/situations.js';

const withArgs = (...args) => running('app:1', { args });

table('new-arguments', [
  ['a flag that the chart adds', adopting(withArgs('--a'), withArgs('--a', '--leader-elect')), 'web warn'],
  ['the same on a routine deploy', changing(withArgs('--a'), withArgs('--a', '--leader-elect'))],
  ['another spelling', adopting(withArgs('-v=5'), withArgs('--v', '5'))],
  ['a flag that moves from command to args', adopting(running('app:1', { command: ['app', '--a'] }), withArgs('--a'))],
]);
