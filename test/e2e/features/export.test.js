import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { AWKWARD_TEXT } from '../../fixtures/awkward-text.js';
import { Cluster } from '../../support/cluster.js';
import { filesOf } from '../../support/estate.js';
import { exits, ok, until } from '../../support/exec.js';
import {
  configMap,
  deployment,
  helmMarks,
  installCrd,
  rbacObject,
  roleBinding,
  secret,
  service,
  widget,
} from '../../support/objects.js';
import { HELMS, lastLine, scenario, toYaml } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

const PASSWORD = 'hunter2-live';
const BINARY = Buffer.from([0, 255, 254, 10, 128]).toString('base64');

const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const podOf = (name, pod) => deployment(name, { pod }).spec;
const STORAGE = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

/** An application as it was applied by hand. Several values only look like defaults. */
function shop(namespace) {
  const probe = { httpGet: { path: '/', port: 80 }, periodSeconds: 1, timeoutSeconds: 10 };
  const env = [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
  const batchPod = { spec: { restartPolicy: 'Never', containers: [{ name: 'run', image: 'run' }] } };
  return [
    deployment('web', {
      replicas: 2,
      container: {
        imagePullPolicy: 'Always',
        env,
        readinessProbe: probe,
        envFrom: [{ secretRef: { name: 'db.main' } }],
      },
      pod: {
        serviceAccountName: 'web',
        initContainers: [
          { name: 'log-shipper', image: 'logs', imagePullPolicy: 'IfNotPresent', restartPolicy: 'Always' },
        ],
        volumes: [
          { name: 'scratch', emptyDir: {} },
          { name: 'extra', configMap: { name: 'elsewhere' } },
        ],
      },
    }),
    deployment('scaled', { replicas: 3 }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'scaled', {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
      maxReplicas: 5,
      behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
    }),
    object('apps/v1', 'StatefulSet', 'db', {
      ...podOf('db'),
      serviceName: 'db',
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: STORAGE }],
    }),
    object('batch/v1', 'Job', 'queue', { parallelism: 1, template: batchPod }),
    object('batch/v1', 'CronJob', '1-nightly', {
      schedule: '0 0 30 2 *',
      jobTemplate: { spec: { template: batchPod } },
    }),
    object('v1', 'Pod', 'bare', batchPod.spec),
    object('v1', 'PersistentVolumeClaim', 'backup-db-0', STORAGE),
    object('networking.k8s.io/v1', 'NetworkPolicy', 'all', {
      podSelector: {},
      ingress: [{ ports: [{ port: 80 }] }, {}],
    }),
    service('web', { type: 'NodePort', ports: [{ port: 80, targetPort: 8080 }] }),
    service('db', { clusterIP: 'None' }),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'web' } },
    rbacObject('Role', 'web:reader', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
    roleBinding('web', 'web:reader', [{ kind: 'ServiceAccount', name: 'web', namespace }]),
    configMap('text', { annotations: { note: '{{ kept }}' } }, AWKWARD_TEXT),
    { ...configMap('binary'), binaryData: { blob: BINARY } },
    { ...secret('db.main', {}, { password: PASSWORD, empty: '' }), data: { 'key.der': BINARY } },
    widget('w'),
  ];
}

/** What must be the same in a copy: all but identity, status and what the server allocates. */
function essence({ metadata, status, ...body }) {
  const text = JSON.stringify(body, (key, value) =>
    /^(?:clusterIPs?|nodePort)$|controller-uid$/.test(key) ? undefined : value,
  );
  return JSON.parse(text.replaceAll(metadata.namespace, 'NAMESPACE').replace(/kube-api-access-\w+/g, 'token'));
}

const commandsOf = (page, user) =>
  /```sh\n(.*?)\n```/s
    .exec(readFileSync(join(ROOT, 'docs', page), 'utf8'))[1]
    .replaceAll('-n shop', `-n ${user.namespace}`)
    .split('\n');

describe('scan and export, with controllers running', () => {
  let cluster;
  before(async () => {
    cluster = await Cluster.start({ audit: false, stock: false });
    const kubeconfig = cluster.path('controllers.kubeconfig');
    writeFileSync(kubeconfig, JSON.stringify(cluster.kubeconfig()));
    cluster.launch('kube-controller-manager', {
      kubeconfig,
      controllers: '*,-horizontalpodautoscaling',
      'use-service-account-credentials': true,
      'root-ca-file': cluster.caFile,
      'leader-elect': false,
      'secure-port': 0,
    });
  });
  after(() => cluster?.stop());

  async function withAccount(options) {
    const user = await scenario({ cluster, ...options });
    const accounts = `/api/v1/namespaces/${user.namespace}/serviceaccounts/default`;
    await until('the controllers', async () => (await cluster.request('GET', accounts)).status === 200);
    return user;
  }

  it('finds nothing unmanaged in a fresh cluster', async () => {
    const user = await withAccount();
    const { report } = await ok(user.report(['scan', '-A']));
    expect(report.objects.map(({ kind, name }) => `${kind}/${name}`)).to.eql([`Namespace/${user.namespace}`]);
    expect(report.summary.generated).to.be.above(150);
    expect(report.unreadable).to.eql([]);
  });

  for (const helm of HELMS) {
    it(`passes docs/export.md with no change to any object, and installs the same elsewhere, Helm ${helm}`, async () => {
      const user = await withAccount({ helm });
      await installCrd(user);
      const objects = shop(user.namespace);
      // As JSON, which carries any text to kubectl unchanged.
      const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
      await user.apply(list);
      await ok(user.kubectl(['rollout', 'restart', 'deployment/scaled']));
      const children = async () =>
        (await user.get('replicasets,controllerrevisions,pvc')).items.map(({ metadata }) => metadata.uid);
      await until('the children', async () => (await children()).length === 6);
      const [before, live] = await Promise.all([children(), user.live(list)]);

      const outputs = [];
      for (const command of commandsOf('export.md', user)) outputs.push(await ok(user.run('sh', ['-c', command])));
      const [exported, , compared, adopted] = outputs;
      expect(lastLine(exported)).to.equal(`exported=${objects.length} left-out=0 references=2 unreadable=0`);
      expect(exported.stdout).to.match(/ConfigMap\/\w+\/elsewhere +not found +by Deployment\/\w+\/web/);
      expect(lastLine(compared)).to.include('create=0 update=0 delete=0 restart=0 fail=0');
      expect(lastLine(adopted)).to.include(`adopted=${objects.length} `);
      const after = await user.live(list);
      const whole = ({ metadata, status, ...body }) => ({ uid: metadata.uid, ...body });
      expect(after.map(whole)).to.eql(live.map(whole));

      const files = filesOf(user.path('shop'));
      const everything = Object.values(files).join('\n');
      const unwanted = [
        PASSWORD,
        btoa(PASSWORD),
        user.namespace.concat('\n'),
        'status:',
        'nodePort',
        '10.96.',
        'last-applied',
      ];
      const defaults = [
        'terminationMessage',
        'protocol:',
        'controller-uid',
        'restartedAt',
        'kube-api-access',
        'mode: auto',
      ];
      for (const text of [...unwanted, ...defaults]) expect(everything).to.not.include(text);
      expect(parse(files['values.yaml']).web).to.deep.nested.include({
        replicas: 2,
        'containers.logShipper.image': { repository: 'logs', tag: '' },
      });
      expect(files['templates/deployment-scaled.yaml']).to.not.include('replicas');

      const other = await withAccount({ helm });
      const chart = user.path('shop');
      const lacking = await exits(1, other.helm(['install', 'shop', chart, '--set-string=secrets.db\\.main.empty=']));
      expect(lacking.stderr).to.include(`no value for key key.der of Secret ${other.namespace}/db.main`);
      const values = {
        secrets: { 'db.main': { password: PASSWORD, empty: '' } },
        secretsBase64: { 'db.main': { 'key.der': BINARY } },
      };
      await ok(other.helm(['install', 'shop', chart, '-f', other.write('secrets.yaml', toYaml(values))]));
      const original = live.map(essence);
      // The autoscaler's replicas and kubectl's note of a restart are not the chart's.
      original[1].spec.replicas = 1;
      delete original[1].spec.template.metadata.annotations;
      expect((await other.live(list)).map(essence)).to.eql(original);

      expect(await children()).to.eql(before);
      const { report } = await ok(user.report(['scan', '--all']));
      expect(report.summary).to.include({ helm: objects.length, unmanaged: 0, orphaned: 0, contested: 0 });
      expect(report.objects.find(({ name }) => name === 'data-db-0')).to.include({
        state: 'generated',
        owner: 'StatefulSet/db',
      });
    });
  }
});

describe('export', () => {
  it('takes what is selected and unowned, or named, and writes Secret values only when asked', async () => {
    const user = await scenario({ helm: 4 });
    const labels = { app: 'web' };
    const role = `web-${user.namespace}`;
    await user.apply([
      configMap('selected', { labels }),
      configMap('other'),
      configMap('of-flux', { labels: { ...labels, 'kustomize.toolkit.fluxcd.io/name': 'apps' } }),
      configMap('orphan', helmMarks('gone', user.namespace)),
      secret('token', { labels, annotations: { copy: `password=${PASSWORD}`, note: 'kept' } }),
      service('pinned', { type: 'NodePort', ports: [{ port: 80, nodePort: 30011 }] }),
      { ...rbacObject('ClusterRole', role), metadata: { name: role, labels } },
    ]);
    // This manager's claims outlast the adoption, and it holds `fieldRef` as one piece, default and all.
    const env = [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
    await user.apply(deployment('scripted', { container: { env } }), ['--field-manager=deploy-script']);
    const audit = user.audit();
    const names = (list) => list.map(({ name }) => name);

    const selected = await ok(user.report(['export', '-l', 'app=web', '--to', 'a']));
    expect(names(selected.report.objects)).to.eql(['selected', 'token']);
    expect(names(selected.report.leftOut)).to.include.members([role, 'of-flux']);
    expect(JSON.stringify(filesOf(user.path('a'))) + selected.output).to.not.include(PASSWORD);
    expect(selected.objects.token.warnings.join()).to.include('annotation copy');

    const named = ['cm/of-flux', `ConfigMap/${user.namespace}/orphan`, 'svc/pinned', 'secret/token', 'deploy/scripted'];
    const all = await ok(user.report(['export', ...named, `clusterrole/${role}`, '--include-secrets', '--to', 'b']));
    expect(all.objects.pinned.warnings.join()).to.include('nodePort 30011');
    const files = filesOf(user.path('b'));
    expect(files['values.yaml']).to.include(`password: ${PASSWORD}`);
    expect(statSync(user.path('b', 'values.yaml')).mode & 0o077).to.equal(0);
    expect(Object.values(files).join()).to.not.match(/fluxcd|meta\.helm\.sh/);

    const refusals = [
      [['--to', 'a'], 'a is not empty'],
      [['cm/nope', '--to', 'c'], 'does not exist'],
      [['nope/x', '--to', 'c'], 'serves no type "nope"'],
      [['--skip', 'cm/nope', '--to', 'c'], 'matches no selected object'],
      [['-l', 'app=none', '--to', 'c'], 'nothing to export'],
      [['-l', 'a b', '--to', 'c'], 'not a label selector'],
    ];
    for (const [args, text] of refusals)
      expect((await exits(2, user.adopt(['export', ...args]))).stderr).to.include(text);
    const library = await import(join(ROOT, 'dist', 'index.cjs'));
    const dry = await library.export({ to: user.path('c'), skip: ['cm/other'], dryRun: true, env: user.env });
    expect(names(dry.objects)).to.eql(['selected', 'scripted', 'token', 'pinned']);
    expect(existsSync(user.path('c'))).to.equal(false);
    expect(audit.writes()).to.eql([]);

    const [upgrade] = /kubectl adopt upgrade .*/.exec(all.stderr);
    expect(lastLine(await ok(user.run('sh', ['-c', upgrade])))).to.include('adopted=6 ');
    await ok(user.kubectl(['delete', 'service/pinned']));
  });
});
