import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import {
  claim,
  configMap,
  deployment,
  mounting,
  object,
  rbacObject,
  roleBinding,
  secret,
  service,
} from '../../support/objects.js';
import { imageOf, onBothHelms, runningApp, uidsOf, workload } from '../../support/serving.js';

const named = (name, one) => ({ ...one, metadata: { name } });
const budget = (name) =>
  object('policy/v1', 'PodDisruptionBudget', name, {
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
  });
const access = (name, binding, account, resources = ['pods']) => [
  rbacObject('Role', name, { rules: [{ apiGroups: [''], resources, verbs: ['get'] }] }),
  roleBinding(binding, name, [{ kind: 'ServiceAccount', name: account }]),
];
const account = (name) => object('v1', 'ServiceAccount', name);
const web = (image, config) =>
  workload('Deployment', {
    container: { image, envFrom: [{ configMapRef: { name: config } }] },
    pod: { serviceAccountName: 'web' },
  });

const SUPERSEDED = [configMap('web-config'), budget('web-pdb'), ...access('web-role', 'web-rolebinding', 'web')];
const STAYING = [secret('web-old'), configMap('notes'), ...access('extra', 'extra', 'web', ['secrets'])];
const OLD = [account('web'), ...SUPERSEDED, ...STAYING, web('app:1', 'web-config'), service('web')];
const chartOf = (image) => [
  account('web'),
  configMap('web'),
  budget('web'),
  ...access('web', 'web-role-binding', 'web'),
  web(image, 'web'),
  service('web'),
];
const prunedIn = ({ report }) =>
  report.dropped.map(({ kind, name, successor }) => `${kind}/${name} ${successor?.name}`);

/** What was pruned comes back as a new object. */
async function expectBack(user, app) {
  app.before.content['configMaps/web-config'].uid = (await user.get('cm/web-config')).metadata.uid;
  await app.expectAsFound();
}

describe('--prune', () => {
  it(
    'is the way past a second budget, deletes only what is superseded, and a rollback brings that back',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, OLD);
      const [chart, kept] = [user.chart(chartOf('app:2')), await user.uids(STAYING)];
      expect((await exits(3, deploy(user, chart))).stderr).to.include('--prune');
      const planned = await exits(4, user.report(['diff', 'web', chart, '--prune']));
      expect(prunedIn(planned)).to.have.members([
        'ConfigMap/web-config web',
        'PodDisruptionBudget/web-pdb web',
        'Role/web-role web',
        'RoleBinding/web-rolebinding web-role-binding',
      ]);

      expect(prunedIn(await ok(deploy(user, chart, '--prune')))).to.eql(prunedIn(planned));
      expect((await app.pods()).map(imageOf)).to.eql(['app:2', 'app:2']);
      expect(await user.live(SUPERSEDED)).to.eql([]);
      expect(await user.uids(STAYING)).to.eql(kept);

      await ok(helm === 3 ? user.helm(['rollback', 'web']) : user.adopt(['rollback', 'web']));
      await expectBack(user, app);
      expect(await user.live(SUPERSEDED)).to.have.length(SUPERSEDED.length);
      await ok(deploy(user, chart, '--prune'));
      expect(await user.live(SUPERSEDED)).to.eql([]);
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );

  it('deletes nothing while the new version is not healthy @slow', async () => {
    const { user } = await runningApp(4, OLD);
    const uids = await user.uids(SUPERSEDED);
    const { stderr } = await exits(1, deploy(user, user.chart(chartOf('app:2-broken')), '--prune', '--timeout=3s'));
    expect(stderr).to.include('--prune has left');
    expect(await user.uids(SUPERSEDED)).to.eql(uids);
  });

  it(
    'finishes an earlier adoption with a bare --exact, as verify advises @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(
        helm,
        OLD.with(-1, { ...service('web'), metadata: { name: 'web', annotations: { old: 'true' } } }),
      );
      const chart = user.chart(chartOf('app:2').filter(({ kind }) => kind !== 'PodDisruptionBudget'));
      for (const _ of ['adopt', 'again']) await ok(deploy(user, chart));
      await app.serves('app:2');
      const { report } = await ok(user.report(['verify', 'web', chart]));
      expect(report.objects.flatMap(({ notFresh = [] }) => notFresh)).to.eql(['metadata.annotations.old']);
      expect(report.leftOver.filter(({ successor }) => successor).map(({ name }) => name)).to.have.members([
        'web-config',
        'web-role',
        'web-rolebinding',
      ]);

      await ok(user.run('sh', ['-c', report.advice.split('\n').at(-1)]));
      expect((await ok(user.report(['verify', 'web']))).report.advice).to.equal(undefined);
      expect((await user.get('svc/web')).metadata.annotations).not.to.have.property('old');
      expect(await user.get('cm/web-config')).to.equal(undefined);
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      await expectBack(user, app);
    }),
  );

  it(
    'moves a Service from a twin to its successor with no gap, and back @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [workload('Deployment'), service('web')]);
      const labels = { app: 'web-app' };
      const next = deployment('web-app', { replicas: 2, labels, container: { image: 'app:2' } });
      const chart = user.chart([next, service('web', { selector: labels })]);
      expect(findingsOf(await exits(3, deploy(user, chart)))).to.include('web-app twin refuse');
      await ok(deploy(user, chart, '--prune'));
      await app.serves('app:2');
      expect(await user.get('deploy/web')).to.equal(undefined);
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      await app.expectAsFound();
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );

  it('passes a node port on, and our rollback takes it back after a plain one has failed @slow', async () => {
    const onPort = (name) =>
      service(name, { type: 'NodePort', selector: { app: 'web' }, ports: [{ port: 80, nodePort: 30071 }] });
    const { user } = await runningApp(3, [workload('Deployment'), onPort('old')]);
    const ports = async () =>
      (await user.live([onPort('old'), onPort('new')])).map(
        ({ metadata, spec }) => `${metadata.name} ${spec.ports[0].nodePort}`,
      );
    const { stderr } = await ok(deploy(user, user.chart([workload('Deployment'), onPort('new')]), '--prune'));
    expect(await ports()).to.eql(['new 30071']);
    await exits(1, user.helm(['rollback', 'web']));
    await ok(user.run('sh', ['-c', /To go back, run: (.*) \[no-rollback]/.exec(stderr)[1]]));
    expect(await ports()).to.include('old 30071');
  });

  it(
    'makes room for a successor on the same claim, and brings the twin back if that fails @slow',
    onBothHelms(async (helm) => {
      const onData = (name, image) => named(name, deployment('web', mounting('data', {}, { image })));
      const { user, app } = await runningApp(helm, [claim('data'), onData('web', 'app:1')]);
      await exits(1, deploy(user, user.chart(onData('web-app', 'app:2-broken')), '--prune', '--timeout=3s'));
      await until('the old version alone', async () => String((await app.pods()).map(imageOf)) === 'app:1');

      await ok(deploy(user, user.chart(onData('web-app', 'app:2')), '--prune'));
      expect((await app.list('Deployment')).map(({ metadata }) => metadata.name)).to.eql(['web-app']);
      expect(uidsOf(await app.list('claims'))).to.eql(uidsOf(app.before.claims));
    }),
  );
});
