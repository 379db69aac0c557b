import { randomBytes } from 'node:crypto';
import { StorageUnsupported } from '../../../../src/helm/releases/history.ts';
import { table } from '../../../support/facts.js';
import { configMap, object } from '../../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  changing,
  immutable,
  keeping,
  otherSettings,
  recreating,
  rejecting,
  reselected,
  settings,
  web,
} from '../../../support/situations.js';

const invalid = rejecting('Invalid value', 'data');
const pasted = configMap('a', { resourceVersion: '7' });
const withFile = (bytes) => ({
  source: {
    storedRelease: () => ({ chart: { files: [{ name: 'big', data: randomBytes(bytes).toString('base64') }] } }),
  },
});
const roomFor = (configmaps) => ({
  beside: [object('v1', 'ResourceQuota', 'q', { status: { hard: { configmaps }, used: { configmaps: '0' } } })],
});
const two = [configMap('a'), configMap('b')];
table('helm-fails', [
  ['a write that the server takes', adopting(settings, otherSettings)],
  ['a write that it rejects, at adoption', adopting(settings, otherSettings, invalid), 'a refuse'],
  ['the same on a routine deploy', changing(settings, otherSettings, invalid), 'a refuse'],
  ['an invalid new object', changing([], settings, invalid), 'a refuse'],
  ['the same through the post-renderer', changing([], settings, { ...invalid, route: 'post-renderer' })],
  ['the same before plain Helm', changing([], settings, { ...invalid, route: 'bare' })],
  ['an immutable field', adopting(web(), reselected, immutable), 'web refuse'],
  ['the same under --recreate', adopting(web(), reselected, recreating())],
  ['a template with a resourceVersion', adopting(settings, pasted), 'a refuse'],
  [
    'the same in manifests that are piped in',
    adopting(settings, pasted, { route: 'bare', source: { origin: 'manifests' } }),
  ],
  ['a release over 1 MiB', adoptingAsIs(settings, withFile(1_100_000)), 'a refuse'],
  [
    'the same in a database',
    adoptingAsIs(settings, {
      ...withFile(1_100_000),
      facts: { records: undefined, recordsFailure: () => new StorageUnsupported('sql') },
    }),
  ],
  ['a release under 1 MiB', adoptingAsIs(settings, withFile(700_000))],
  ['objects that fit a quota only one by one', changing([], two, roomFor('1')), 'b refuse'],
  ['objects that just fit a quota', changing([], two, roomFor('2'))],
  [
    'flags that contradict each other',
    keeping(settings, { helm: 4, mode: { isContradictory: () => true } }),
    'a refuse',
  ],
  ['a template with the uid of another object', adopting(settings, configMap('a', { uid: 'old' })), 'a refuse'],
]);
