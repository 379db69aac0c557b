import { findingsBy, planOf, tableOf } from '../../support/facts.js';
import {
  claim,
  configMap,
  deployment,
  helmMarks,
  mounting,
  object,
  rbacObject,
  roleBinding,
  secret,
  service,
  widget,
} from '../../support/objects.js';
import {
  annotated,
  bound,
  hook,
  kept,
  ofKapp,
  policy,
  set,
  settings,
  web,
  withMetadata,
} from '../../support/situations.js';

/** `live` has no owner, and the chart renders `gets`. */
const situation = ([live, gets]) => ({
  adopts: true,
  live: [settings],
  beside: live,
  gets: [settings, ...gets],
  options: { prune: true },
});
const pruned = (input) =>
  planOf(situation(input)).dropped.map(
    ({ name, reason }) => `${name} by ${reason.successor.name}${reason.isEarly ? ' early' : ''}`,
  );

const named = (name, one) => withMetadata(one, { name });
const using = (name, more) => web({ container: { envFrom: [{ configMapRef: { name } }], ...more } });
const [before, after] = [using('old'), [using('new'), configMap('new')]];

tableOf('--prune, of what the old pods used', pruned, [
  ['a ConfigMap', [[before, configMap('old')], after], 'old by new'],
  [
    'one that the chart has no successor for',
    [[before, configMap('old')], [web({ container: { envFrom: [] } })]],
    'old by web',
  ],
  ['one that the merged pods still use', [[before, configMap('old')], [web()]]],
  ['one that no pod used', [[before, configMap('notes')], after]],
  ['one that a neighbour uses', [[before, configMap('old'), named('other', before)], after]],
  [
    'one that an argument names',
    [
      [before, configMap('old')],
      [using('new', { args: ['--config=shop/old'] }), configMap('new')],
    ],
  ],
  [
    'one that a hook uses',
    [
      [before, configMap('old')],
      [...after, hook(named('migrate', before))],
    ],
  ],
  [
    'one that a setting names',
    [
      [before, configMap('old')],
      [using('new'), configMap('new', {}, { file: 'rules: old' })],
    ],
  ],
  ['one that a custom resource names', [[before, configMap('old'), widget('w', { from: { name: 'old' } })], after]],
  [
    'one that a role lets read',
    [
      [
        before,
        configMap('old'),
        rbacObject('Role', 'r', {
          rules: [{ apiGroups: [''], resources: ['configmaps'], resourceNames: ['old'], verbs: ['get'] }],
        }),
      ],
      after,
    ],
  ],
  ['one with a password', [[before, configMap('old', {}, { DB_PASSWORD: 'hunter2-live' })], after]],
  ['one that fits no revision', [[before, configMap('old', {}, { file: 'x'.repeat(300_000) })], after]],
  ['one with keep', [[before, kept(configMap('old'))], after]],
  ["another manager's", [[before, ofKapp(configMap('old'))], after]],
  ["another release's", [[before, configMap('old', helmMarks('other', 'shop'))], after]],
  [
    'one with an owner',
    [
      [before, configMap('old', { ownerReferences: [{ apiVersion: 'shared.test/v1', kind: 'Widget', name: 'w' }] })],
      after,
    ],
  ],
  ['a Secret', [[web({ container: { envFrom: [{ secretRef: { name: 'old' } }] } }), secret('old')], after]],
  [
    'a claim',
    [
      [web(mounting('old')), claim('old')],
      [web(mounting('new')), claim('new')],
    ],
  ],
]);

const role = (name, resources = ['pods']) =>
  rbacObject('Role', name, { rules: [{ apiGroups: [''], resources, verbs: ['get'] }] });
const access = (name, resources, accounts = ['app']) => [
  role(`${name}-role`, resources),
  roleBinding(
    name,
    `${name}-role`,
    accounts.map((one) => ({ kind: 'ServiceAccount', name: one })),
  ),
];
const account = (name) => object('v1', 'ServiceAccount', name);
const under = (name) => [account(name), web({ pod: { serviceAccountName: name } })];
const token = annotated(secret('token'), { 'kubernetes.io/service-account.name': 'app' });
const renamedAccount = [...under('next'), ...access('new', ['pods'], ['next'])];

tableOf('--prune, of rights', pruned, [
  ['a renamed binding', [access('old'), access('new')], 'old by new', 'old-role by new-role'],
  ['one that allows more than the chart', [access('old', ['pods', 'secrets']), access('new')]],
  ['one with another subject too', [access('old', ['pods'], ['app', 'ci']), access('new')]],
  [
    'one for a group',
    [
      [role('role'), roleBinding('old', 'role', [{ kind: 'Group', name: 'ops' }])],
      [role('role'), roleBinding('new', 'role', [{ kind: 'Group', name: 'ops' }])],
    ],
  ],
  ['a small one beside a wide role', [access('old'), access('new', ['pods', 'nodes', 'secrets'])]],
  ['one beside an adopted binding', [[...access('old'), ...access('new')], access('new')]],
  [
    'a role that another binding needs',
    [[...access('old'), roleBinding('ci', 'old-role', [{ kind: 'User', name: 'ci' }])], access('new')],
    'old by new',
  ],
  [
    'a renamed account',
    [[...under('app'), ...access('old')], renamedAccount],
    'app by next',
    'old by new',
    'old-role by new-role',
  ],
  ['an account with a token', [[...under('app'), ...access('old'), token], renamedAccount]],
  ['an account with a binding that stays', [[...under('app'), ...access('old', ['secrets'])], renamedAccount]],
]);

const budget = (name, app = 'web') =>
  object('policy/v1', 'PodDisruptionBudget', name, { spec: { selector: { matchLabels: { app } } } });
const copy = (name, container, more) => deployment(name, { container: { image: 'shop/web', ...container }, ...more });
const scaler = (name, target) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', name, {
    spec: { scaleTargetRef: { kind: 'Deployment', name: target } },
  });
const onPort = { ports: [{ containerPort: 80, hostPort: 80 }] };
const fromMap = (name) => ({ envFrom: [{ configMapRef: { name } }] });
const onClaim = (name, mountPath) =>
  deployment(name, mounting('data', { mountPath }, { image: 'shop/web', env: [{ name: 'DATA', value: mountPath }] }));
const cron = (name, spec) =>
  object('batch/v1', 'CronJob', name, {
    spec: { schedule: '@daily', jobTemplate: { spec: copy(name).spec }, ...spec },
  });
const twins = [copy('web'), copy('web-app')];

tableOf('--prune, of workloads and what selects them', pruned, [
  [
    'a budget',
    [
      [web(), budget('old')],
      [web(), budget('new')],
    ],
    'old by new',
  ],
  [
    'a budget over all pods',
    [
      [web(), { ...budget('old'), spec: { selector: {} } }],
      [web(), budget('new')],
    ],
  ],
  ['a budget with no successor', [[web(), budget('old')], [web()]]],
  [
    'a budget over other pods too',
    [
      [web(), named('other', web()), budget('old')],
      [web(), budget('new')],
    ],
  ],
  [
    'an autoscaler',
    [
      [web(), scaler('old', 'web')],
      [web(), scaler('new', 'web')],
    ],
    'old by new',
  ],
  ['a twin', [[twins[0]], [twins[1]]], 'web by web-app'],
  ['a twin on the same host port', [[copy('web', onPort)], [copy('web-app', onPort)]], 'web by web-app early'],
  [
    'a twin that is given the selector of its own pods',
    [[copy('web', { args: ['--peers=app=web'] })], [copy('web-app', { args: ['--peers=app=web-app'] })]],
    'web by web-app',
  ],
  [
    'a copy for another queue',
    [[copy('web', { args: ['consume', 'orders'] })], [copy('web-app', { args: ['consume', 'mail'] })]],
  ],
  ['a copy with one more variable', [[copy('web', { env: [{ name: 'ROLE', value: 'scheduler' }] })], [twins[1]]]],
  [
    'a copy with other configuration',
    [
      [copy('web', fromMap('eu')), configMap('eu', {}, { QUEUE: 'eu' })],
      [copy('web-app', fromMap('us')), configMap('us', {}, { QUEUE: 'us' })],
    ],
  ],
  [
    'a copy with a sidecar',
    [
      [
        copy(
          'web',
          {},
          {
            pod: {
              containers: [
                { name: 'app', image: 'shop/web' },
                { name: 'proxy', image: 'proxy' },
              ],
            },
          },
        ),
      ],
      [twins[1]],
    ],
  ],
  [
    'a twin whose data is mounted elsewhere',
    [[onClaim('web', '/data')], [onClaim('web-app', '/var/db')]],
    'web by web-app early',
  ],
  ['a CronJob', [[cron('web')], [cron('web-app')]], 'web by web-app'],
  ['a CronJob whose successor runs less often', [[cron('web')], [cron('web-app', { schedule: '@yearly' })]]],
  ['a CronJob whose successor is suspended', [[cron('web')], [cron('web-app', { suspend: true })]]],
  ['a twin and its canary', [[twins[0], copy('web-canary')], [twins[1]]], 'web by web-app'],
  ['a worker', [[copy('web-worker', { env: [{ name: 'ROLE', value: 'worker' }] })], [twins[1]]]],
  ['a copy with another class', [[copy('web', { args: ['--class=a'] })], [copy('web-app', { args: ['--class=b'] })]]],
  ['a copy beside an adopted workload', [twins, [twins[1]]]],
  ['a twin whose successor has no pods', [[twins[0]], [copy('web-app', {}, { replicas: 0 })]]],
  ['a twin that an autoscaler needs', [[twins[0], scaler('old', 'web')], [twins[1]]]],
  [
    'a StatefulSet that would take its claims along',
    [[named('web', set(policy('whenDeleted'))), bound('data-web-0')], [named('web-app', set())]],
  ],
  [
    "a twin's Service",
    [
      [twins[0], service('web')],
      [twins[1], service('web-app')],
    ],
    'web by web-app',
    'web by web-app',
  ],
  [
    'a load balancer',
    [
      [twins[0], service('web', { type: 'LoadBalancer' })],
      [twins[1], service('web-app')],
    ],
    'web by web-app',
  ],
  [
    'a Service that still has pods',
    [
      [web(), service('old', { selector: { app: 'web' } })],
      [web(), service('web')],
    ],
  ],
]);

tableOf('what is checked of a pruned twin', ([code, old]) => findingsBy(code, situation([[old], [twins[1]]])), [
  ['it is no twin any more', ['twin', twins[0]]],
  ['its replicas', ['downgrade', copy('web', {}, { replicas: 5 })], 'web-app refuse'],
  [
    'one whose password the successor lacks is still a twin',
    ['twin', copy('web', { env: [{ name: 'DB_PASSWORD', value: 'hunter2-live' }] })],
    'web-app refuse',
  ],
]);
