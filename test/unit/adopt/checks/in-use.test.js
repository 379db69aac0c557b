import { table } from '../../../support/facts.js';
import {
  configMap,
  ingress,
  object,
  rbacObject,
  reading,
  roleBinding,
  secret,
  service,
} from '../../../support/objects.js';
import { changing, web } from '../../../support/situations.js';

const secured = (annotations) => ({
  ...ingress('i', 'a.test', { tls: [{ secretName: 'tls' }] }),
  metadata: { name: 'i', annotations },
});
const podIn = (phase) => object('v1', 'Pod', 'p', { spec: web(reading('db')).spec.template.spec, status: { phase } });
table('in-use', [
  ['a Secret that the new pods read', changing([secret('db'), web()], web(reading('db'))), 'db refuse'],
  ['an optional reference', changing([secret('db'), web()], web(reading('db', 'password', { optional: true })))],
  ['a reference that goes too', changing([secret('db'), web(reading('db'))], web())],
  ['a user that goes too', changing([secret('db'), web(reading('db'))], [])],
  ["another team's workload", changing(secret('db'), [], { beside: [web(reading('db'))] }), 'db refuse'],
  [
    'a Secret that a controller makes again',
    changing(
      [secret('db'), web(reading('db'))],
      [web(reading('db')), object('external-secrets.io/v1', 'ExternalSecret', 'db')],
    ),
  ],
  [
    'a Secret that goes with the resource that made it',
    changing(object('external-secrets.io/v1', 'ExternalSecret', 'db'), [], {
      beside: [web(reading('db')), secret('db', { ownerReferences: [{ uid: 'uid-db' }] })],
    }),
    'db refuse',
  ],
  [
    'a certificate that cert-manager takes over',
    changing([secret('tls'), secured({})], secured({ 'cert-manager.io/issuer': 'a' })),
  ],
  [
    'a port that a route names',
    changing(service('web'), service('web', { ports: [{ port: 81 }] }), {
      beside: [ingress('i', 'a.test', { defaultBackend: { service: { name: 'web', port: { number: 80 } } } })],
    }),
    'web refuse',
  ],
  [
    'a key that is mounted by itself',
    changing(
      [configMap('a'), web()],
      [
        configMap('a', {}, {}),
        web({
          container: { volumeMounts: [{ name: 'v', mountPath: '/a', subPath: 'key' }] },
          pod: { volumes: [{ name: 'v', configMap: { name: 'a' } }] },
        }),
      ],
    ),
    'a refuse',
  ],
  ['a bound role', changing(rbacObject('Role', 'r'), [], { beside: [roleBinding('b', 'r')] }), 'r refuse'],
  [
    'an account that is only a subject',
    changing(object('v1', 'ServiceAccount', 'a'), roleBinding('b', 'r', [{ kind: 'ServiceAccount', name: 'a' }])),
  ],
  [
    'a key that a pod needs',
    changing(
      [configMap('a'), web()],
      [
        configMap('a', {}, {}),
        web({ container: { env: [{ name: 'K', valueFrom: { configMapKeyRef: { name: 'a', key: 'key' } } }] } }),
      ],
    ),
    'a refuse',
  ],
  ['a bare pod that runs', changing(secret('db'), [], { beside: [podIn('Running')] }), 'db refuse'],
  ['a bare pod that has ended', changing(secret('db'), [], { beside: [podIn('Succeeded')] })],
]);
