import { hashSync } from 'bcryptjs';
import { revisionOf, table } from '../../../support/facts.js';
import { reading, secret } from '../../../support/objects.js';
import { adopting, changing, web } from '../../../support/situations.js';

const holding = (password) => secret('s', {}, { password });
const variable = (value) => web({ container: { env: [{ name: 'DB_PASSWORD', value }] } });
/** The chart renders these again, a third time, and with the release's values. */
const renders = (values, ...objects) => ({
  source: {
    rerender: (_, how) => ({
      objects: revisionOf([objects[['again', 'once more', 'with its values too'].indexOf(how)] ?? objects[0]].flat())
        .objects,
      values,
      chart: {},
    }),
  },
});
const given = (key, old, fallback) =>
  changing(holding(old), holding(fallback), {
    config: key,
    ...renders({}, holding(fallback), undefined, holding(old)),
  });
const renamed = (value) => secret('s', {}, { other: value });
const moved = (value) => [web(reading('t')), secret('t', {}, { password: value })];
const hashed = (password) => holding(`me:${hashSync(password, 4)}`);
const chartWith = (password) => renders({ password }, []);
table('secret-overwrite', [
  ['an adopted value', adopting(holding('live'), holding('other')), 's refuse'],
  [
    'a new key, and a value in the place of an empty one',
    adopting(holding(''), secret('s', {}, { password: 'a', more: 'b' })),
  ],
  ['adopted settings that only gain a line', adopting(holding('# at 1\na: 1'), holding('# at 2\na: 1\nb: 2'))],
  ['a new hash of the same password', adopting(hashed('mine'), hashed('mine'), chartWith('mine'))],
  ['a hash of another password', adopting(hashed('mine'), hashed('default'), chartWith('default')), 's refuse'],
  ['an adopted variable', adopting(variable('hunter2-live'), variable('changeme')), 'web refuse'],
  [
    'a variable that moves into a Secret',
    adopting(web({ container: { env: [{ name: 'PASSWORD', value: 'hunter2-live' }] } }), moved('hunter2-live')),
  ],
  [
    'a reference that moves to another value',
    adopting(web(reading('s')), moved('other'), { beside: [holding('live')] }),
    'web refuse',
  ],
  [
    'a rotation by a value',
    changing(holding('old'), holding('new'), { config: { p: 'old' }, ...renders({ p: 'new' }, holding('new')) }),
  ],
  ['a random value', changing(holding('a1'), holding('b2'), renders({}, holding('c3'), holding('d4'))), 's refuse'],
  [
    'a random variable',
    changing(variable('a1a1a1'), variable('b2b2b2'), renders({}, variable('c3c3c3'), variable('d4d4d4'))),
    'web refuse',
  ],
  [
    'the time of the render',
    changing(
      holding('2026-01-01T00:00:00Z'),
      holding('2026-01-02T00:00:00Z'),
      renders({}, holding('2026-01-02T00:00:01Z'), holding('2026-01-02T00:00:02Z')),
    ),
  ],
  ['a forgotten value', given({ key: 'mine' }, 'mine', 'default'), 's refuse'],
  ['a forgotten value that the chart hashes', given({ key: 'mine' }, '3f8a', '77c1'), 's refuse'],
  ['a setting that goes back to its default', given({ level: 'debug' }, 'level: debug', 'level: info')],
  [
    'a forgotten password among settings',
    given({ db: { password: 'mine' } }, 'a: 1\ndb: mine', 'a: 1\ndb: x'),
    's refuse',
  ],
  [
    'an empty value',
    changing(holding('mine'), holding('default'), { config: { p: 'mine' }, ...renders({ p: '' }, holding('default')) }),
    's refuse',
  ],
  [
    'a value that the new chart ignores',
    changing(holding('hunter2-live'), holding('default'), {
      config: { p: 'hunter2-live' },
      ...renders({ p: 'hunter2-live' }, holding('default')),
    }),
    's refuse',
  ],
  [
    'a value that moves to another name',
    changing(holding('mine'), holding('next'), {
      config: { p: 'mine' },
      ...renders({ auth: { p: 'next' } }, holding('next')),
    }),
  ],
  [
    'a forgotten value in a list',
    changing(holding('mine'), holding('default'), {
      config: { users: [{ name: 'a', p: 'mine' }] },
      ...renders({ users: [{ name: 'a' }] }, holding('default')),
    }),
    's refuse',
  ],
  [
    'a forgotten token among settings',
    given({ pepper: 'Xk3j9aQ1' }, 'A=1\nPEPPER=Xk3j9aQ1', 'A=1\nPEPPER=x'),
    's refuse',
  ],
  ["a URL's port that goes back to its default", given({ port: 5433 }, 'pg://a:b@db:5433', 'pg://a:b@db:5432')],
  [
    'a forgotten value whose key goes',
    changing(holding('mine'), secret('s', {}, {}), {
      config: { password: 'mine' },
      ...renders({}, secret('s', {}, {}), undefined, holding('mine')),
    }),
    's refuse',
  ],
  [
    'a block of values that is left out',
    changing(holding('mine'), [], {
      config: { smtp: { host: 'a', p: 'mine' } },
      ...renders({}, [], undefined, holding('mine')),
    }),
  ],
  [
    'a forgotten password beside a new database',
    changing(holding('pg://a:mine@db/shop_one1'), holding('pg://a:default@db/shop_two2'), {
      config: { p: 'mine', db: 'shop_one1' },
      ...renders({ db: 'shop_two2' }, holding('pg://a:default@db/shop_two2')),
    }),
    's refuse',
  ],
  ['a rotation outside Helm', changing(holding('old'), holding('old'), { live: [holding('rotated')] }), 's refuse'],
  [
    'a rotation by a value after that',
    changing(holding('old'), holding('new'), { live: [holding('rotated')], ...renders({}, holding('new')) }),
  ],
  [
    'a renamed key with a random value',
    changing(holding('long-enough'), renamed('b2'), renders({}, renamed('c3'), renamed('d4'))),
    's refuse',
  ],
  ['a key that the chart drops', changing(holding('long-enough'), renamed('fixed'), renders({}, renamed('fixed')))],
  [
    'a reference that moves to a random Secret',
    changing([web(reading('s')), holding('a1')], moved('b2'), renders({}, moved('c3'), moved('d4'))),
    'web refuse',
  ],
  ['a dropped Secret that was rotated', changing(holding('old'), [], { live: [holding('rotated')] }), 's refuse'],
  ['a dropped Secret that a revision has', changing(holding('old'), [])],
  [
    'a dry run without lookup',
    changing(holding('live'), holding('b2'), { source: { lacksLookup: true, ...renders({}, holding('live')).source } }),
  ],
  [
    'a rollback over a rotation outside Helm',
    changing(holding('new'), holding('old'), { route: 'rollback', live: [holding('rotated')] }),
    's refuse',
  ],
  ['a rollback over a rotation by a value', changing(holding('new'), holding('old'), { route: 'rollback' })],
  ['a dropped Secret that an operator has filled', changing(secret('s', {}, {}), [], { live: [holding('filled')] })],
]);
