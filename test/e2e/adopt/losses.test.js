import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import {
  budget,
  claim,
  configMap,
  crd,
  deployment,
  ingress,
  installCrd,
  mounting,
  networkPolicy,
  object,
  reading,
  secret,
  service,
  widget,
  withPodLabels,
} from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';
import { claimTemplate, onBothHelms, runningApp, workload } from '../../support/serving.js';

const web = (options) => deployment('web', options);
const set = (options) =>
  workload('StatefulSet', {
    container: mounting('').container,
    volumeClaimTemplates: [claimTemplate('data')],
    ...options,
  });
const shrinking = (replicas) => set({ replicas, persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } });
const listening = (...ports) => web({ container: { ports } });
const to = (targetPort) => service('web', { ports: [{ name: 'web', port: 80, targetPort }] });
const metrics = service('metrics', {
  selector: { app: 'web' },
  ports: [
    { name: 'a', port: 80 },
    { name: 'b', port: 90, targetPort: 'metrics' },
  ],
});
const hook = (plain) => ({ ...plain, metadata: { ...plain.metadata, annotations: { 'helm.sh/hook': 'pre-upgrade' } } });
const variable = (value) => web({ container: { env: [{ name: 'DB_PASSWORD', value }] } });

/** What Helm has deployed, what the next chart has, what nobody owns beside them, and the refusals. */
const ROUTINE = {
  'a StatefulSet in the place of a Deployment and its claim': [
    [claim('data'), web(mounting('data'))],
    [set()],
    [],
    ['data cascade', 'web abandons-volume'],
  ],
  'a scale-down that deletes claims': [[shrinking(2)], [shrinking(1)], [], ['web loses-volume']],
  'a Secret that the new pods still read': [
    [secret('db'), web(reading('db'))],
    [web(reading('db'))],
    [],
    ['db in-use'],
  ],
  'a claim at another path': [
    [claim('data'), web(mounting('data'))],
    [claim('data'), web(mounting('data', { mountPath: '/srv' }))],
    [],
    ['web abandons-volume'],
  ],
  'a target port that the pods lack': [
    [listening({ containerPort: 8080 }), to(8080)],
    [listening({ containerPort: 8080 }), to(80)],
    [],
    ['web no-endpoints'],
  ],
  'a renamed port that another Service targets': [
    [listening({ name: 'metrics', containerPort: 90 })],
    [listening({ name: 'stats', containerPort: 90 })],
    [metrics],
    ['web no-endpoints'],
  ],
  'a DaemonSet that fits no node': [
    [workload('DaemonSet')],
    [workload('DaemonSet', { pod: { nodeSelector: { disk: 'ssd' } } })],
    [],
    ['web no-endpoints'],
  ],
  'a second budget': [[web()], [web(), budget('chart')], [budget('hand')], ['chart twin']],
  'pods that leave their network policy': [
    [withPodLabels(web(), { tier: 'a' })],
    [withPodLabels(web(), { tier: 'b' })],
    [networkPolicy('p', { tier: 'a' })],
    ['web unselected'],
  ],
  'hooks with the names of a Secret and a claim': [
    [web()],
    [web(), hook(secret('db', {}, { password: 'new' })), hook(claim('data'))],
    [secret('db'), claim('data')],
    ['db hook-replaces', 'data hook-replaces'],
  ],
};

/** What runs, what the chart has, and the refusals. */
const ADOPTIONS = {
  'a load balancer and a host': [
    [service('lb', { type: 'LoadBalancer' }), ingress('web', 'shop.test')],
    [service('lb', { type: 'ClusterIP' }), ingress('web', 'chart-example.local')],
    ['lb loses-address', 'web loses-address'],
  ],
  "the chart's older defaults": [
    [web({ replicas: 3, container: { image: 'app:2.4' } })],
    [web({ replicas: 1, container: { image: 'app:1.0' } })],
    ['web downgrade'],
  ],
  'a second copy': [[configMap('a'), web()], [configMap('a'), deployment('web-app')], ['web-app twin']],
  'a password in a variable and in a ConfigMap': [
    [variable('hunter2-live'), configMap('a', {}, { url: 'pg://me:hunter2-live@db' })],
    [variable('changeme'), configMap('a', {}, { url: 'pg://me:changeme@db' })],
    ['web secret-overwrite', 'a secret-overwrite'],
  ],
  'a variable that moves to a random Secret': [
    [secret('db'), web(reading('db'))],
    [secret('new', {}, { password: '{{ randAlphaNum 9 }}' }), web(reading('new'))],
    ['web secret-overwrite'],
  ],
};

const refusalsOf = (result) => findingsOf(result).flatMap((found) => /^(.*) refuse$/.exec(found)?.[1] ?? []);

/** Each route refuses alike and writes nothing, and the flags that the last one prints get through. */
async function expectRefused({ user, app }, chart, expected) {
  const state = async () => [
    await app.content(),
    (await app.list('secrets')).map(({ metadata }) => metadata.resourceVersion),
  ];
  const before = await state();
  const refused = await exits(3, deploy(user, chart));
  expect(refusalsOf(refused)).to.have.members(expected);
  expect(refusalsOf(await exits(3, user.report(['web', chart])))).to.have.members(expected);
  const inHelm = await exits(1, user.helmWithRenderer(['upgrade', '--install', 'web', chart]));
  expect(refused.output + inHelm.output).not.to.include('hunter2');
  expect(await state()).to.eql(before);
  const allowed = pasted(inHelm, '--allow');
  expect(allowed.filter((word) => /=\w+\//.test(word))).to.have.length(expected.length);
  await ok(deploy(user, chart, '--dry-run', ...pasted(refused, '--allow')));
  await ok(user.helmWithRenderer(['upgrade', '--install', 'web', chart, ...allowed]));
}

describe('what a rollback cannot undo is refused on every route', () => {
  for (const [index, [name, [had, gets, beside, expected]]] of Object.entries(ROUTINE).entries())
    it(
      `${name}${index > 0 ? ' @slow' : ''}`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, had, { byHelm: true });
        if (beside.length > 0) await user.apply(beside);
        await expectRefused({ user, app }, user.chart(gets), expected);
      }),
    );

  for (const [name, [live, gets, expected]] of Object.entries(ADOPTIONS))
    it(
      `adopting: ${name} @slow`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, live);
        await expectRefused({ user, app }, user.chart(gets), expected);
      }),
    );

  it(
    'adopting: a CRD without a field in use, a volume that is no longer retained, and a hook over a Namespace @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const [group, space] = [`${user.namespace}.test`, await user.addNamespace(`${user.namespace}-data`)];
      const volume = (persistentVolumeReclaimPolicy) =>
        object('v1', 'PersistentVolume', user.namespace, {
          spec: {
            persistentVolumeReclaimPolicy,
            capacity: { storage: '1Gi' },
            accessModes: ['ReadWriteOnce'],
            csi: { driver: 'a.test', volumeHandle: 'a' },
          },
        });
      await installCrd(user, crd(group));
      await user.apply([widget('w', { colour: 'red' }, group), volume('Retain')]);
      const narrower = crd(group);
      delete narrower.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.colour;
      const namespace = {
        ...object('v1', 'Namespace', space),
        metadata: { name: space, annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } },
      };
      const chart = user.chart([narrower, volume('Delete'), namespace]);
      const expected = [`gadgetry.${group} crd-overwrite`, `${user.namespace} loses-volume`, `${space} hook-replaces`];
      expect(refusalsOf(await exits(3, deploy(user, chart)))).to.have.members(expected);
      const { stderr } = await exits(1, user.helmWithRenderer(['install', 'web', chart]));
      for (const code of ['crd-overwrite', 'loses-volume', 'hook-replaces']) expect(stderr).to.include(`[${code}]`);
      expect((await user.get(`gadgetry.${group}/w`)).spec.colour).to.equal('red');
    }),
  );

  it(
    'offers a way past a hook that does keep it from running @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
      await user.apply(secret('db'));
      const chart = user.chart([configMap('a'), hook(secret('db', {}, { password: 'new' }))]);
      const refused = await exits(3, deploy(user, chart));
      await exits(helm === 3 ? 3 : 0, deploy(user, chart, '--skip', 'secret/db'));
      await ok(deploy(user, chart, ...pasted(refused, helm === 3 ? '--no-hooks' : '--skip')));
      expect(atob((await user.get('secret/db')).data.password)).to.equal('hunter2-live');
    }),
  );

  it(
    'a move from another namespace, which would start with a new key and an empty claim @slow',
    onBothHelms(async (helm) => {
      const role = (name) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', name, { rules: [] });
      const app = [secret('key', {}, { key: '{{ randAlphaNum 12 }}' }), claim('data'), web(mounting('data'))];
      const { user: old } = await runningApp(helm, app, { byHelm: true });
      const chart = old.chart([...app, role(old.namespace)]);
      await ok(old.helm(['upgrade', 'web', chart]));
      const user = await scenario({ helm, cluster: old.cluster });
      const refused = await exits(3, deploy(user, chart, '--move-from', `${old.namespace}/web`));
      expect(refusalsOf(refused)).to.have.members(['key secret-overwrite', 'web abandons-volume', 'web twin']);
    }),
  );
});

describe('a rollback keeps what it cannot bring back, and goes on', () => {
  it(
    'a claim, the Secret that came with it, and what another workload reads',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [web(), service('web')], { byHelm: true });
      const added = [claim('data'), secret('db'), configMap('shared')];
      await ok(
        deploy(
          user,
          user.chart([...added, configMap('own'), service('web'), web(mounting('data', {}, { image: 'app:2' }))]),
        ),
      );
      await app.serves('app:2');
      await user.apply(
        deployment('other', { replicas: 0, container: { envFrom: [{ configMapRef: { name: 'shared' } }] } }),
      );
      const uids = await user.uids(added);
      const { stderr } = await ok(user.adopt(['rollback', 'web']));
      expect(stderr).to.include(`${KEEP}=keep, and stays`);
      await app.serves('app:1');
      expect(
        (await user.live(added))
          .filter(({ metadata }) => !metadata.deletionTimestamp)
          .map(({ metadata }) => metadata.uid),
      ).to.eql(uids);
      expect(await user.get('configmap/own')).to.equal(undefined);
    }),
  );
});

describe('verify --healthy', () => {
  it('fails on each dead port, and on a DaemonSet without a node @slow', async () => {
    const good = [listening({ containerPort: 8080 }), to(8080)];
    const { user } = await runningApp(HELMS[1], good, { byHelm: true });
    await ok(user.adopt(['verify', 'web', '--healthy']));
    const daemons = {
      ...workload('DaemonSet', { labels: { app: 'agent' }, pod: { nodeSelector: { disk: 'ssd' } } }),
      metadata: { name: 'agent' },
    };
    await ok(user.helm(['upgrade', 'web', user.chart([good[0], to(80), metrics, daemons])]));
    await until('the DaemonSet', async () => (await user.get('daemonset/agent')).status.observedGeneration);
    const { output } = await exits(4, user.adopt(['verify', 'web', '--healthy']));
    expect(output)
      .to.include('whose target is 80')
      .and.include('whose target is "metrics"')
      .and.include('no node fits');
  });
});
