import { table } from '../../../support/facts.js';
import { configMap, reading } from '../../../support/objects.js';
import { changing, otherSettings, settings, web } from '../../../support/situations.js';

const using = (more) => web({ container: { envFrom: [{ configMapRef: { name: 'a' } }] }, ...more });
const readingKey = (key) =>
  web({ container: { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'a', key } } }] } });
const twoKeys = (key) => configMap('a', {}, { key, other: 'same' });

table('changed-config', [
  ['a workload of the release', changing([settings, using()], [otherSettings, using()]), 'a info'],
  ["another team's workload", changing(settings, otherSettings, { beside: [using()] }), 'a info'],
  ['the key that it reads', changing(twoKeys('1'), twoKeys('2'), { beside: [readingKey('key')] }), 'a info'],
  ['a key that it does not read', changing(twoKeys('1'), twoKeys('2'), { beside: [readingKey('other')] })],
  ['a change of labels alone', changing(settings, configMap('a', { labels: { b: 'c' } }), { beside: [using()] })],
  ['a Secret of the same name', changing(settings, otherSettings, { beside: [web(reading('a'))] })],
  ['a workload without pods', changing(settings, otherSettings, { beside: [using({ replicas: 0 })] })],
  ['a new workload', changing(settings, [otherSettings, using()])],
]);
