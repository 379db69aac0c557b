import { table } from '../../../support/facts.js';
import { adopting, running, web } from '../../../support/situations.js';

const debugging = running('app:1', { env: [{ name: 'DEBUG', value: '1' }] });
const exact = (more, options) => adopting(debugging, web(), { options: { exact: true, ...options }, ...more });
const route = 'post-renderer';
table('not-exact', [
  ["a pod's field, through the post-renderer", exact({ route }), 'web refuse'],
  ['the same under --no-guard', exact({}, { guard: false }), 'web refuse'],
  ['a deploy, which gives Helm a revision', exact({})],
  ['a server-side Helm', exact({ route, helm: 4 })],
  ['a field outside the pods', adopting(web({ minReadySeconds: 5 }), web(), { route, options: { exact: true } })],
  ['a run without --exact', adopting(debugging, web(), { route })],
]);
