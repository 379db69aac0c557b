import { table } from '../../../support/facts.js';
import { configMap, crd } from '../../../support/objects.js';
import { adopting, adoptingAsIs, hook, otherSettings, releaseOf, settings } from '../../../support/situations.js';

const bare = { route: 'bare' };
const withHook = (events, more) =>
  adopting(settings, [otherSettings, hook(configMap('h'), events)], { ...bare, ...more });
const rendersOtherwise = { source: { differenceAsUpgrade: () => ({ by: 'render', differences: ['data.key'] }) } };
const definition = crd('shared.test');
table('install-differs', [
  ['a chart that does not tell them apart', adopting(settings, otherSettings, bare)],
  ['a hook only for an install', withHook('pre-install'), 'h refuse'],
  ['a hook only for an upgrade', withHook('post-upgrade'), 'h refuse'],
  ['a hook for both', withHook('pre-install,pre-upgrade')],
  ['a hook under --no-hooks', withHook('pre-install', { source: { skipsHooks: true } })],
  ['a deploy, in which Helm still installs', withHook('pre-install', { route: 'deploy' })],
  ['--no-guard, which stores no revision', withHook('pre-install', { options: { guard: false } })],
  ['a release that exists', withHook('pre-install', { history: releaseOf('web', []) })],
  ['another render as an upgrade', adopting(settings, otherSettings, { ...bare, ...rendersOtherwise }), 'a refuse'],
  ['a missing CRD of crds/', adoptingAsIs(settings, { ...bare, crds: [definition] }), 'gadgetry.shared.test refuse'],
  ['one that is installed', adoptingAsIs(settings, { ...bare, crds: [definition], beside: [definition] })],
  [
    '--exact with a client-side Helm',
    adopting(configMap('a', {}, { key: 'value', old: 'x' }), settings, {
      options: { exact: true },
      ...rendersOtherwise,
    }),
    'a refuse',
  ],
]);
