import { table } from '../../../support/facts.js';
import { adopting, changing, web } from '../../../support/situations.js';

const named = (...names) =>
  web({ pod: { containers: names.map((name) => ({ name, image: name === 'proxy' ? 'envoy' : 'app:1' })) } });
table('container-merge', [
  ['another name for the live container', adopting(named('server'), named('app')), 'web refuse'],
  ['the same with a server-side Helm', adopting(named('server'), named('app'), { helm: 4 }), 'web refuse'],
  ['the same under --exact', adopting(named('server'), named('app'), { options: { exact: true } })],
  ['the same on a routine deploy', changing(named('server'), named('app'))],
  ['a sidecar that the chart lacks', adopting(named('app', 'proxy'), named('app'))],
]);
