import { hashSync } from 'bcryptjs';
import { revisionOf, table } from '../../support/facts.js';
import {
  budget,
  claim,
  configMap,
  crd,
  deployment,
  ingress,
  mounting,
  networkPolicy,
  object,
  rbacObject,
  reading,
  roleBinding,
  secret,
  service,
  widget,
  withPodLabels,
} from '../../support/objects.js';

const web = (options) => deployment('web', options);
const bound = (name) => claim(name, { volumeName: `of-${name}` });
const set = (spec, template = 'data') => ({
  ...web({ container: mounting('', { name: template }).container, volumeClaimTemplates: [claim(template)], ...spec }),
  kind: 'StatefulSet',
});
const policy = (when) => ({ persistentVolumeClaimRetentionPolicy: { [when]: 'Delete' } });
const changing = (from, to, more) => ({ had: [from].flat(), gets: [to].flat(), ...more });
const adopting = (from, to, more) => changing(from, to, { adopts: true, ...more });
const space = object('v1', 'Namespace', 'space');
const owned = { ...bound('db-1'), metadata: { name: 'db-1', ownerReferences: [{ uid: 'uid-db' }] } };

table('cascade', [
  ['a bound claim', changing(bound('data'), []), 'data refuse'],
  ['a claim that never got a volume', changing(claim('data'), [])],
  ['a Namespace with something in it', changing(space, [], { beside: [configMap('a')] }), 'space refuse'],
  ['an empty Namespace', changing(space, [])],
  [
    'a StatefulSet under whenDeleted: Delete',
    changing(set(policy('whenDeleted')), [], { beside: [bound('data-web-0')] }),
    'web refuse',
  ],
  ['a StatefulSet that leaves its claims', changing(set(), [], { beside: [bound('data-web-0')] })],
  ["an operator's resource that owns a claim", changing(widget('db'), [], { beside: [owned] }), 'db refuse'],
]);

const secured = (annotations) => ({
  ...ingress('i', 'a.test', { tls: [{ secretName: 'tls' }] }),
  metadata: { name: 'i', annotations },
});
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
]);

const volume = (persistentVolumeReclaimPolicy) =>
  object('v1', 'PersistentVolume', 'v', { spec: { persistentVolumeReclaimPolicy } });
const scaled = (replicas, more) => set({ replicas, ...policy('whenScaled'), ...more });
table('loses-volume', [
  ['a scale-down under whenScaled: Delete', changing(scaled(3), scaled(1)), 'web refuse'],
  ['other ordinals under that policy', changing(scaled(2), scaled(2, { ordinals: { start: 1 } })), 'web refuse'],
  ['a scale-down that keeps the claims', changing(set({ replicas: 3 }), set({ replicas: 1 }))],
  ['an adopted volume that is no longer retained', adopting(volume('Retain'), volume('Delete')), 'v refuse'],
  ['a chart that changes its own policy', changing(volume('Retain'), volume('Delete'))],
  [
    'a policy that was set by hand',
    changing(volume('Delete'), volume('Delete'), { live: [volume('Retain')] }),
    'v refuse',
  ],
]);

const withData = { beside: ['data', 'other', 'data-web-0', 'data-web-1'].map(bound) };
const at = (mountPath, container, subPath) => web(mounting('data', { mountPath, subPath }, container));
const pgdata = (value) => ({ env: [{ name: 'PGDATA', value }] });
table('abandons-volume', [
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
]);

const narrower = (field) => {
  const definition = crd('shared.test');
  delete definition.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties[field];
  return definition;
};
const red = widget('w', { colour: 'red', mode: 'auto' });
table('crd-overwrite', [
  [
    'a field that a resource uses',
    adopting(crd('shared.test'), narrower('colour'), { beside: [red] }),
    'gadgetry.shared.test refuse',
  ],
  ['a field that none uses', changing(crd('shared.test'), narrower('size'), { beside: [red] })],
  ['a field that has only its default', changing(crd('shared.test'), narrower('mode'), { beside: [red] })],
  [
    'a field that the chart takes from its resource too',
    changing([crd('shared.test'), red], [narrower('colour'), widget('w')]),
  ],
  [
    'resources that may not be listed',
    changing(crd('shared.test'), narrower('size'), { facts: { list: () => undefined } }),
    'gadgetry.shared.test refuse',
  ],
]);

const listening = (ports, more) => ({ ...web({ container: { ports }, ...more }), status: { readyReplicas: 2 } });
const podOf = ({ kind, spec: { template } }) => ({
  ...object('v1', 'Pod', 'web-0', { spec: template.spec, status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
  metadata: {
    name: 'web-0',
    labels: { ...template.metadata.labels, 'pod-template-hash': 'h', 'pod-name': 'web-0' },
    ownerReferences: [
      { controller: true, ...(kind === 'Deployment' ? { kind: 'ReplicaSet', name: 'web-h' } : { kind, name: 'web' }) },
    ],
  },
});
const node = { ...object('v1', 'Node', 'n'), spec: { taints: [] }, status: { allocatable: { cpu: '4' } } };
const serving = (from, to, ...more) => changing(from, to, { beside: [podOf(from[0]), node, ...more] });
const to = (...targets) =>
  service('web', { ports: targets.map((targetPort, index) => ({ name: `p${index}`, port: 80 + index, targetPort })) });
const [http, metrics] = [
  { name: 'http', containerPort: 8080 },
  { name: 'metrics', containerPort: 9090 },
];
const app = listening([http]);
const stateful = (image, rollingUpdate) => ({
  ...listening([], { replicas: 2, container: { image }, updateStrategy: { rollingUpdate } }),
  kind: 'StatefulSet',
});
const ofOnePod = service('web', { selector: { 'pod-name': 'web-0' } });
table('no-endpoints', [
  ['a number that the pods do not declare', serving([app, to(8080)], [app, to(80)]), 'web refuse'],
  ['pods that declare no port', serving([listening([]), to(8080)], [listening([]), to(80)])],
  ['a number in the place of its name', serving([app, to('http')], [app, to(8080)])],
  [
    'a number that moves on both sides',
    serving([app, to(8080)], [listening([{ containerPort: 80 }]), to(80)]),
    'web warn',
  ],
  [
    'a number that moves under its name',
    serving([app, to('http')], [listening([{ ...http, containerPort: 80 }]), to('http')]),
  ],
  [
    'pods that move away from the number',
    serving([app, to(8080)], [listening([{ containerPort: 80 }]), to(8080)]),
    'web refuse',
  ],
  [
    'one of two ports, on a Service outside the chart',
    serving([listening([http, metrics])], [listening([http, { ...metrics, name: 'stats' }])], to('http', 'metrics')),
    'web refuse',
  ],
  [
    'a new port with its container port',
    serving([app, to('http')], [listening([http, metrics]), to('http', 'metrics')]),
  ],
  [
    'a selector that fits no running pod',
    serving([app, to('http')], [app, { ...to('http'), spec: { ...to('http').spec, selector: { app: 'x' } } }]),
    'web refuse',
  ],
  [
    'a Service of one pod, by a label that its controller gives it',
    serving(
      [stateful('a'), ofOnePod],
      [{ ...stateful('b'), spec: { ...stateful('b').spec, template: listening([http]).spec.template } }, ofOnePod],
    ),
  ],
  ['a workload that is dropped', serving([app, to('http')], [to('http')]), 'web refuse'],
  ['a scale to 0', serving([app, to('http')], [listening([http], { replicas: 0 }), to('http')]), 'web warn'],
  [
    'a StatefulSet that may take all its pods at once',
    serving([stateful('a'), to()], [stateful('b', { maxUnavailable: '100%' }), to()]),
    'web warn',
  ],
  ['a StatefulSet that takes one at a time', serving([stateful('a'), to()], [stateful('b'), to()])],
  [
    'a node selector that fits no node',
    serving([app], [listening([http], { pod: { nodeSelector: { disk: 'ssd' } } })]),
    'web refuse',
  ],
  [
    'a request that fits no node',
    serving([web()], [web({ container: { resources: { requests: { cpu: 5 } } } })]),
    'web refuse',
  ],
  ['a request that fits', serving([web()], [web({ container: { resources: { requests: { cpu: '3500m' } } } })])],
]);

const typed = (type, nodePort) => service('web', { type, ports: [{ port: 80, nodePort }] });
const tls = (secretName) => ({ tls: [{ hosts: ['a.test'], secretName }] });
table('loses-address', [
  ['a load balancer', adopting(typed('LoadBalancer'), typed('ClusterIP')), 'web refuse'],
  ['the same on a routine deploy', changing(typed('LoadBalancer'), typed('ClusterIP'))],
  ['another node port', adopting(typed('NodePort', 30001), typed('NodePort', 30002)), 'web refuse'],
  ['a node port that the chart leaves open', adopting(typed('NodePort', 30001), typed('LoadBalancer'))],
  ['a host', adopting(ingress('web', 'a.test'), ingress('web', 'chart-example.local')), 'web refuse'],
  ['a host under a wildcard', adopting(ingress('web', 'a.shop.test'), ingress('web', '*.shop.test'))],
  [
    'a host that another route takes',
    adopting(ingress('web', 'a.test'), [ingress('web', 'b.test'), ingress('new', 'a.test')]),
  ],
  [
    'another certificate',
    adopting(ingress('web', 'a.test', tls('real')), ingress('web', 'a.test', tls('chart'))),
    'web refuse',
  ],
]);

const running = (image, more) => web({ container: { image, ...more } });
table('downgrade', [
  ['an older image', adopting(running('app:2.4'), running('app:1.0')), 'web refuse'],
  ['fewer replicas', adopting(web({ replicas: 5 }), web({ replicas: 1 })), 'web refuse'],
  ['the same on a routine deploy', changing(running('app:2.4'), running('app:1.0'))],
  ['an older date', adopting(running('app:RELEASE.2024-01-05T22'), running('app:RELEASE.2022-11-17T23')), 'web refuse'],
  ['an older part after the version', adopting(running('app:2.14-pg16'), running('app:2.14-pg14')), 'web refuse'],
  ['another commit', adopting(running('app:1.2-9f8a7b6'), running('app:1.2-1a2b3c4'))],
  ['a commit that is all digits', adopting(running('app:9876543'), running('app:1234567'))],
  [
    'a dropped argument',
    adopting(running('app:1', { args: ['-v=5', '-x'] }), running('app:1', { args: ['-x'] })),
    'web warn',
  ],
  [
    'an argument in another spelling',
    adopting(running('app:1', { args: ['-v=5'] }), running('app:1', { args: ['--v', '5'] })),
  ],
]);

const second = (name, image, more) =>
  adopting(configMap('a'), [configMap('a'), deployment(name, { container: { image, ...more } })], {
    beside: [deployment('front', { container: { image } })],
  });
table('twin', [
  ['a second copy', second('new', 'shop/app'), 'new refuse'],
  ['a second copy where nothing is adopted', { ...second('new', 'shop/app'), adopts: false }, 'new warn'],
  ['a worker from the same image', second('new', 'shop/app', { args: ['work'] }), 'new warn'],
  ['an unrelated nginx', second('docs', 'nginx'), 'docs warn'],
  ['an nginx with the name in its own', second('web-front', 'nginx'), 'web-front refuse'],
  ['a second budget', changing(web(), [web(), budget('chart')], { beside: [budget('hand')] }), 'chart refuse'],
  ['a budget over other pods', changing(web(), [web(), budget('chart')], { beside: [budget('hand', { app: 'x' })] })],
  ['a renamed budget', changing([web(), budget('old')], [web(), budget('new')])],
]);

const [front, back] = ['front', 'back'].map((tier) => withPodLabels(web(), { tier }));
table('unselected', [
  ['a network policy', changing(front, back, { beside: [networkPolicy('p', { tier: 'front' })] }), 'web refuse'],
  ['a budget', changing(front, back, { beside: [budget('b', { tier: 'front' })] }), 'web warn'],
  [
    'a policy that follows',
    changing([front, networkPolicy('p', { tier: 'front' })], [back, networkPolicy('p', { tier: 'back' })]),
  ],
  [
    'a policy that selects nothing any more',
    adopting(networkPolicy('p', { tier: 'front' }), networkPolicy('p', { tier: 'x' }), { beside: [front] }),
    'p refuse',
  ],
]);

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
]);
