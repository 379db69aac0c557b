import { referencesOf } from '../../../src/objects/apps/references.ts';
import { located, tableOf } from '../../support/facts.js';
import { object } from '../../support/objects.js';

const gateway = (kind, spec) => object('gateway.networking.k8s.io/v1', kind, 'a', { spec });
const named = (one) =>
  referencesOf(located(one), one).map(({ kind, namespace, name }) => `${kind}/${namespace}/${name}`);

tableOf('what the Gateway API refers to', named, [
  [
    'a certificate',
    gateway('Gateway', { listeners: [{ tls: { certificateRefs: [{ name: 't' }] } }] }),
    'Secret/shop/t',
  ],
  ['a class', gateway('Gateway', { gatewayClassName: 'c' }), 'GatewayClass//c'],
  ['a parent elsewhere', gateway('HTTPRoute', { parentRefs: [{ name: 'g', namespace: 'edge' }] }), 'Gateway/edge/g'],
  [
    'a parent in a mesh',
    gateway('HTTPRoute', { parentRefs: [{ group: '', kind: 'Service', name: 's' }] }),
    'Service/shop/s',
  ],
]);
