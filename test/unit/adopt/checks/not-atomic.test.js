import { table } from '../../../support/facts.js';
import { secret, service } from '../../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  atomic,
  changing,
  otherSettings,
  running,
  settings,
  web,
} from '../../../support/situations.js';

const risky = { ...atomic, route: 'post-renderer' };
const [old, next] = [running('app:1'), running('app:2')];
const holding = (password) => secret('s', {}, { password });
table('not-atomic', [
  ['new pods of an adopted workload', adopting(old, next, risky), 'web refuse'],
  ['more replicas', adopting(web({ replicas: 1 }), web({ replicas: 2 }), risky), 'web refuse'],
  [
    "an adopted Service's ports",
    adopting(service('web'), service('web', { ports: [{ port: 81 }] }), risky),
    'web refuse',
  ],
  ['a workload that stays as it is', adoptingAsIs(old, risky)],
  ['an adopted ConfigMap', adopting(settings, otherSettings, risky)],
  ['a run that is not atomic', adopting(old, next, { route: 'post-renderer' })],
  ['a deploy, which rolls back by itself', adopting(old, next, atomic)],
  ['a routine upgrade', changing(old, next, risky)],
  [
    'a value that was rotated outside Helm',
    changing(holding('old'), holding('new'), { ...risky, live: [holding('new')] }),
    's refuse',
  ],
  ['a value that this run rotates', changing(holding('old'), holding('new'), risky)],
  ['an object that the last good revision lists', changing(old, next, { ...risky, live: [], beside: [old] })],
]);
