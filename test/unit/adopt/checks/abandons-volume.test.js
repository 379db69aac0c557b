import { table } from '../../../support/facts.js';
import { claim, configMap, deployment, mounting } from '../../../support/objects.js';
import { bound, changing, set, web } from '../../../support/situations.js';

const withData = { beside: ['data', 'other', 'data-web-0', 'data-web-1'].map(bound) };
const at = (mountPath, container, subPath) => web(mounting('data', { mountPath, subPath }, container));
const pgdata = (value) => ({ env: [{ name: 'PGDATA', value }] });
const POSTGRES = '/var/lib/postgresql/data';
table('abandons-volume', [
  [
    'a new PGDATA below the old data',
    changing(at(POSTGRES), at(POSTGRES, pgdata(`${POSTGRES}/pgdata`)), withData),
    'web refuse',
  ],
  ['a new PGDATA that spells the default out', changing(at(POSTGRES), at(POSTGRES, pgdata(POSTGRES)), withData)],
  [
    'a new data folder outside the volume',
    changing(at('/data'), at('/data', { args: ['--data-dir=/db'] }), withData),
    'web refuse',
  ],
  ['another claim', changing(at('/data'), web(mounting('other')), withData), 'web refuse'],
  [
    'the same on a rollback',
    changing(at('/data'), web(mounting('other')), { ...withData, route: 'rollback' }),
    'web warn',
  ],
  ['a claim that holds nothing', changing(at('/data'), web(mounting('other')), { beside: [claim('data')] })],
  ['another path', changing(at('/data'), at('/srv'), withData), 'web refuse'],
  ['the same path, spelt otherwise', changing(at('/data'), at('/data/'), withData)],
  ['another subPath', changing(at('/data'), at('/data', {}, 'db'), withData), 'web refuse'],
  [
    'a path that its variable follows',
    changing(at('/data', pgdata('/data/pg')), at('/srv', pgdata('/srv/pg')), withData),
  ],
  ['a path that a new argument names', changing(at('/data'), at('/srv', { args: ['--dir', '/srv'] }), withData)],
  [
    'a variable that leads to another folder',
    changing(at('/data', pgdata('/data/pg')), at('/data', pgdata('/data/18')), withData),
    'web refuse',
  ],
  [
    'such a variable in a ConfigMap',
    changing(
      ...['/data/pg', '/data/18'].map((PGDATA) => [
        configMap('a', {}, { PGDATA }),
        at('/data', { envFrom: [{ configMapRef: { name: 'a' } }] }),
      ]),
      withData,
    ),
    'web refuse',
  ],
  [
    'another folder that is only read',
    changing(...['1', '2'].map((subPath) => web(mounting('data', { subPath, readOnly: true }))), withData),
  ],
  ['a renamed claim template', changing(set(), set({}, 'store'), withData), 'web refuse'],
  [
    'a template whose one claim is now named',
    changing(set(), { ...web(mounting('data-web-0')), kind: 'StatefulSet' }, withData),
  ],
  ['a scale-down', changing(set({ replicas: 2 }), set({ replicas: 1 }), withData)],
  ['a StatefulSet in the place of a Deployment', changing(at('/data'), set(), withData), 'web refuse'],
  ['a renamed workload with the same claim', changing(at('/data'), deployment('new', mounting('data')), withData)],
  [
    'another claim, where --allow gives up the old one',
    changing([at('/data'), bound('data')], web(mounting('other')), { options: { allow: ['cascade'] } }),
    'web warn',
  ],
]);
