import { asLive, located, table } from '../../../support/facts.js';
import { object } from '../../../support/objects.js';
import { adopting, ofKapp, settings, space, withMetadata } from '../../../support/situations.js';

const flux = (controller, one) =>
  withMetadata(one, {
    labels: { [`${controller}.toolkit.fluxcd.io/name`]: 'apps', [`${controller}.toolkit.fluxcd.io/namespace`]: 'shop' },
  });
const helmRelease = (spec) => ({
  live: asLive(
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'apps', {
      spec,
      status: { inventory: { entries: [{ id: 'shop_a__ConfigMap' }] } },
    }),
  ),
  parents: [],
});
const taking = (controller, resourceState, { enclosures = () => [], options } = {}) =>
  adopting(flux(controller, settings), settings, {
    options: { from: ['flux'], ...options },
    facts: {
      holding: (handover, _, { isFormer }) => ({
        ...handover,
        isFormer,
        resourceState,
        enclosures: enclosures({ ...handover, resourceState }),
      }),
    },
  });
const forbidden = { unreadable: 'these credentials may not read it' };
const hiddenNamespace = { enclosures: (held) => [{ ...held, enclosure: located(space), isSparedByMarks: false }] };
table('manager-active', [
  ['an active HelmRelease', taking('helm', helmRelease({})), 'a refuse'],
  ['a suspended one', taking('helm', helmRelease({ suspend: true }))],
  ['one that is gone', taking('helm', 'gone')],
  ['one that we may not read', taking('helm', forbidden), 'a refuse'],
  ['an object that --skip leaves to it', taking('helm', helmRelease({}), { options: { skip: ['ConfigMap/a'] } })],
  ['a Kustomization, which our marks stop', taking('kustomize', forbidden)],
  ['its Namespace, which we may not read', taking('kustomize', forbidden, hiddenNamespace), 'a warn'],
  ['a manager with no resource of its own', adopting(ofKapp(settings), settings, { options: { from: ['kapp'] } })],
]);
