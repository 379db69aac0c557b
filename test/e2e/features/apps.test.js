import { existsSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { Cluster } from '../../support/cluster.js';
import { apiApp, editFile, filesOf, labelled, PASSWORD, pasteAll, useHelmfile, webApp } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, crd, deployment, installCrd, service, widget } from '../../support/objects.js';
import { afterTest, scenario } from '../../support/scenario.js';
import { onBothHelms, runningApp, uidsOf } from '../../support/serving.js';

const ofFlux = { 'kustomize.toolkit.fluxcd.io/name': 'apps' };
const namesIn = (objects) => objects.map(({ kind, name }) => `${kind}/${name}`);
const liveNames = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);

async function runningEstate(helm) {
  const { user, app } = await runningApp(helm, apiApp());
  const objects = [...webApp(user.namespace), ...apiApp()];
  await user.apply(objects);
  return { user, app, objects, pods: uidsOf(await app.rolledOut()) };
}

describe('scan --apps', () => {
  it('groups by what refers to what, gives each place a reason, and prints a command that exports the app', async () => {
    const user = await scenario();
    const web = webApp(user.namespace);
    const theirs = { ...deployment('theirs'), metadata: { name: 'theirs', labels: ofFlux } };
    await user.apply([...web, ...apiApp(), configMap('forgotten'), theirs]);
    await ok(user.helm(['install', 'cache', user.chart([deployment('redis'), service('redis')])]));
    const audit = user.audit();
    const { report } = await ok(user.report(['scan', '--apps']));
    const apps = Object.fromEntries(report.apps.map((app) => [app.name, app]));
    expect(apps).to.have.all.keys('web', 'api', 'cache', 'theirs', 'shared', 'unused');
    expect(namesIn(apps.web.objects)).to.have.members(liveNames(web));
    expect(namesIn(apps.shared.objects)).to.eql(['ConfigMap/common']);
    expect(namesIn(apps.unused.objects)).to.eql(['ConfigMap/forgotten']);
    expect(apps.shared.objects[0].reason).to.equal('serves api, web');
    expect(apps.web.objects.find(({ name }) => name === 'keep-one').reason).to.match(/^selects Deployment\/\w+\/web$/);
    expect(apps.web).to.deep.include({ size: web.length, owners: ['nobody'] });
    expect(apps.cache.owners[0]).to.include('release "cache"');

    const { stdout } = await ok(user.adopt(['scan', '--apps']));
    expect(stdout).to.match(/^web +nobody +13 /m);
    expect(await pasteAll(user, stdout)).to.have.length(6);
    expect(Object.keys(filesOf(user.path('web', 'templates')))).to.have.length(web.length + 2);
    expect(audit.writes()).to.eql([]);
    await exits(2, user.adopt(['scan', '--apps', '-l', 'app=web']));
  });
});

describe('scan', () => {
  it('names an app as --apps does, and gives the unused objects of each namespace a folder of their own', async () => {
    const user = await scenario();
    const labels = { 'app.kubernetes.io/name': 'nginx', 'app.kubernetes.io/instance': 'front' };
    await user.apply([labelled(deployment('web', { labels }), labels), configMap('forgotten')]);
    const { objects } = await ok(user.report(['scan']));
    const { apps } = (await ok(user.report(['scan', '--apps']))).report;
    expect([objects.web.app, apps[0].name]).to.eql(['front', 'front']);
    expect(JSON.stringify(apps[1].next)).to.include(`./${user.namespace}/unused`);
  });
});

describe('export --app', () => {
  it(
    'writes a chart that adopts with no pod replaced, and then rolls the pods for each change of configuration @slow',
    onBothHelms(async (helm) => {
      const { user, app, pods } = await runningEstate(helm);
      const { stderr } = await ok(user.adopt(['export', '--app', 'web', '--to', 'web']));
      const files = filesOf(user.path('web'));
      const everything = Object.values(files).join('\n');
      expect(everything.match(/registry\.test\/shop/g)).to.have.length(1);
      expect(everything).not.to.include(PASSWORD).and.not.include(btoa(PASSWORD));
      expect(files['README.md']).to.match(/ConfigMap\/\w+\/common, for Deployment/);
      const values = parse(files['values.yaml']);
      expect(values).to.deep.include({
        image: { repository: 'registry.test/shop', tag: '1.4' },
        ingress: { host: 'shop.test' },
      });
      expect(values.web).to.deep.include({
        replicas: 2,
        env: { ZONE: 'eu', DB_HOST: 'legacy-db:5432' },
        resources: { limits: { memory: '256Mi' } },
      });
      await ok(user.helm(['lint', '--strict', 'web']));

      await pasteAll(user, stderr);
      let before = pods;
      const replacedBy = async (...flags) => {
        await ok(user.adopt(['upgrade', 'web', './web', ...flags]));
        await ok(user.kubectl(['rollout', 'status', 'deploy/web']));
        const now = uidsOf(await app.rolledOut());
        const replaced = before.filter((uid) => !now.includes(uid)).length;
        before = now;
        return replaced;
      };
      expect(await replacedBy()).to.equal(0);
      editFile(user.path('web', 'templates', 'configmap-settings.yaml'), 'info', 'debug');
      expect(await replacedBy()).to.equal(2);
      expect(await replacedBy('--set', 'secrets.login.password=rotated-now')).to.equal(2);
      expect(await replacedBy('--reset-values')).to.equal(0);
      expect((await user.get('secret/login')).data.password).to.equal(btoa('rotated-now'));

      await replacedBy('--set', 'image.tag=2.0,web.env.EXTRA=1,web.replicas=1,ingress.host=new.test');
      const { spec } = (await user.get('deploy/web')).spec.template;
      expect([spec.containers[0].image, spec.initContainers[0].image]).to.eql(Array(2).fill('registry.test/shop:2.0'));
      expect(spec.containers[0].env.map(({ name }) => name)).to.eql(['ZONE', 'DB_HOST', 'EXTRA']);
      expect((await user.get('ingress/front')).spec.tls[0].hosts).to.eql(['new.test']);
    }),
  );

  it(
    'renders without a cluster, and no way of applying that render overwrites the Secret @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await user.apply([...webApp(user.namespace), ...apiApp()]);
      await ok(user.adopt(['export', '--app', 'web', '--to', 'web']));
      const { stdout: render } = await ok(user.helm(['template', 'web', 'web']));
      for (const flags of [[], ['--server-side', '--force-conflicts']])
        await exits(1, user.kubectl(['apply', '-f', '-', ...flags], { input: render }));
      await ok(user.adopt(['web', '-f', '-', '--dry-run'], { input: render }));
      await ok(user.helmWithRenderer(['upgrade', '--install', 'web', 'web', '--dry-run=client', '--take-ownership']));

      const review = await ok(
        user.adopt(['upgrade', '--install', 'web', './web', '--dry-run', '--report', 'plan.json']),
      );
      expect(review.output).not.to.include(btoa(PASSWORD));
      await ok(user.adopt(['upgrade', '--install', 'web', './web', '--plan', 'plan.json']));
      expect((await user.get('secret/login')).data.password).to.equal(btoa(PASSWORD));
    }),
  );

  it('refuses what it cannot do, before it writes', async () => {
    const user = await scenario();
    await user.apply(apiApp());
    const refusals = [
      [['--app', 'apu'], 'Did you mean api?'],
      [['-A'], '-A needs --split'],
      [['--split', '--app', 'api'], 'does not go with'],
      [['--split', '-A', '--env', 'a=b'], '--env'],
      [['--env', 'prod'], 'is not NAME=NAMESPACE'],
      [['--env', '../a=b'], 'is not NAME=NAMESPACE'],
      [['--env', 'a=b', '--env', 'a=c'], 'twice'],
      [['--env', `a=${user.namespace}@nowhere`], 'nowhere'],
      [['--env', `a=${user.namespace}`, '--env', 'b=kube-node-lease'], 'nothing to export in the environment "b"'],
    ];
    for (const [args, text] of refusals)
      expect((await exits(2, user.adopt(['export', ...args, '--to', 'out']))).stderr).to.include(text);
    expect(existsSync(user.path('out'))).to.equal(false);
  });
});

describe('export --split', () => {
  it(
    'puts a namespace under Helm by `helmfile sync` with no pod replaced, and a second sync changes nothing @slow',
    onBothHelms(async (helm) => {
      const { user, app, objects, pods } = await runningEstate(helm);
      useHelmfile(user);
      await user.apply([configMap('forgotten'), configMap('theirs', { labels: ofFlux })]);
      // A chart that took this release's name would make Helm delete its ConfigMap.
      await ok(user.helm(['install', 'api', user.chart(configMap('of-a-release'))]));
      const uids = await user.uids(objects);
      const { report, stderr } = await ok(user.report(['export', '--split', '--to', 'all']));
      expect(report.releases.map(({ name, needs }) => [name, ...needs].join(' '))).to.eql([
        'shared',
        ...['api-2', 'web', 'unused'].map((name) => `${name} ${user.namespace}/shared`),
      ]);
      expect(report.leftOut.map(({ name }) => name)).to.have.members(['theirs', 'of-a-release']);

      const inFolder = (command) => ok(user.run('helmfile', [command], { cwd: user.path('all') }));
      // Helm and the post-renderer both go to the cluster of the export, whichever is current.
      await ok(user.kubectl(['config', 'set-context', 'elsewhere', '--cluster=none']));
      await ok(user.kubectl(['config', 'use-context', 'elsewhere']));
      await pasteAll(user, stderr);
      await ok(user.kubectl(['config', 'use-context', report.cluster.context]));
      const versions = async () =>
        (await user.live(objects)).map(({ metadata, status, ...body }) => [
          metadata.generation,
          metadata.annotations,
          body,
        ]);
      const first = await versions();
      await inFolder('sync');
      expect((await inFolder('template')).stdout).not.to.include(btoa(PASSWORD));
      expect(await versions()).to.eql(first);
      expect(await user.uids(objects)).to.eql(uids);
      expect(uidsOf(await app.rolledOut())).to.eql(pods);
      expect((await ok(user.report(['scan']))).report.summary).to.include({
        unmanaged: 0,
        contested: 0,
        missing: 0,
        managed: 1,
      });
    }),
  );

  it('takes a whole cluster with -A, and the same folder fills an empty one @slow', async () => {
    const [full, empty] = await Promise.all([Cluster.start({ audit: false }), Cluster.start({ audit: false })]);
    afterTest(() => Promise.all([full.stop(), empty.stop()]));
    const [user, other] = [await scenario({ cluster: full, helm: 4 }), await scenario({ cluster: empty })];
    for (const one of [user, other]) useHelmfile(one);
    await installCrd(user, crd('estate.test'));
    await user.addNamespace('second');
    const objects = [...webApp(user.namespace), ...apiApp(), widget('w', { size: 2 }, 'estate.test')];
    await user.apply(objects);
    await user.apply(apiApp(), ['-n', 'second']);

    const { report, stderr } = await ok(user.report(['export', '--split', '-A', '--to', 'all']));
    expect(report.releases.slice(0, 2).map(({ name }) => name)).to.eql(['crds-estate-test', 'cluster-shared']);
    await pasteAll(user, stderr);
    expect((await ok(user.report(['scan', '-A']))).report.summary).to.include({
      unmanaged: 0,
      contested: 0,
      missing: 0,
    });

    editFile(
      user.path('all', 'namespaces', user.namespace, 'web', 'values.yaml'),
      'password: null',
      'password: given-now',
    );
    await ok(other.run('helmfile', ['sync'], { cwd: user.path('all') }));
    const there = (name) => other.get(name, user.namespace);
    expect((await there('widget/w')).spec.size).to.equal(2);
    expect((await there('secret/login')).data.password).to.equal(btoa('given-now'));
    expect((await there('deploy/web')).spec).to.eql((await user.get('deploy/web')).spec);
  });
});
