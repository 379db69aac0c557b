import { existsSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { account, apiApp, filesOf, labelled, object, pasteAll, webApp } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, crd, deployment, grant, installCrd, roleBinding, service, widget } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { scenario } from '../../support/scenario.js';
import { job, onBothHelms, runningApp } from '../../support/serving.js';

const exported = (user, ...flags) => ok(user.report(['export', ...flags, '--to', 'out']));
const namesIn = (objects) => objects.map(({ kind, name }) => `${kind}/${name}`);

describe('what export takes and leaves', () => {
  it("names the rest of a selector's app", async () => {
    const user = await scenario();
    const web = webApp(user.namespace);
    await user.apply([...web, ...apiApp()]);
    const { report } = await exported(user, '-l', 'app=web');
    expect(namesIn(report.objects)).to.eql(['Deployment/web', 'Service/web']);
    expect(report.leftOut).to.have.length(web.length - 2);
    expect(report.leftOut.find(({ kind }) => kind === 'Ingress').reason).to.include('--app web');
    expect(filesOf(user.path('out'))['README.md']).to.include('/keep-one');
  });

  it('leaves out a finished Job and stale generated ConfigMaps, and says so', async () => {
    const [stale, current] = ['settings-7h8f9g2k4m', 'settings-t5c6d8b2gf'];
    const web = deployment('web', { replicas: 1, container: { envFrom: [{ configMapRef: { name: current } }] } });
    const { user } = await runningApp(3, [
      configMap(stale),
      configMap(current),
      configMap('release-2024010199'),
      web,
      job('migrate', 'app:1'),
    ]);
    await ok(user.kubectl(['wait', '--for=condition=complete', 'job/migrate']));
    const { report } = await exported(user);
    expect(report.objects.map(({ name }) => name)).to.eql(['release-2024010199', current, 'web']);
    expect(report.leftOut.map(({ name, reason }) => `${name} ${reason}`)).to.have.members([
      `${stale} is an unused copy of ${current}`,
      'migrate has finished, and Helm would run it again',
    ]);
  });

  it("names a cluster-wide binding of an exported account, and what a pod's devices need", async () => {
    const user = await scenario();
    const pod = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'one-gpu' }] };
    await user.apply([...webApp(user.namespace), ...apiApp(), deployment('trainer', { pod })]);
    const { report } = await exported(user);
    expect(namesIn(report.leftOut)).to.include(`ClusterRoleBinding/nodes-${user.namespace}`);
    expect(namesIn(report.references)).to.include('ResourceClaimTemplate/one-gpu');
    expect(filesOf(user.path('out'))['README.md']).not.to.include('Nothing was left out');
  });

  it(
    'renders control characters in values as they are live',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const note = 'a\u007fb\u009bc\ufffed';
      const web = deployment('web', { container: { env: [{ name: 'NOTE', value: note }] } });
      web.spec.template.metadata.annotations = { note, plain: 'yes' };
      await user.cluster.request('POST', `/apis/apps/v1/namespaces/${user.namespace}/deployments`, web);
      await exported(user);
      // The server reads a server-side apply as YAML, which cannot hold such characters as Helm sends them.
      await ok(user.adopt(['install', 'out', './out', ...(helm === 4 ? ['--server-side=false'] : [])]));
      const { spec } = await user.get('deploy/web');
      expect(spec.template.metadata.annotations).to.eql({ note, plain: 'yes' });
      expect((await ok(user.helm(['get', 'manifest', 'out']))).stdout).to.include('plain');
    }),
  );

  it('has a repeated image once', async () => {
    const user = await scenario();
    await user.apply(['a', 'b'].map((name) => deployment(name, { container: { image: 'shop:1.4' } })));
    await exported(user);
    const values = filesOf(user.path('out'))['values.yaml'];
    expect(parse(values).image).to.eql({ repository: 'shop', tag: '1.4' });
    const { stdout } = await ok(user.helm(['template', 'out', '--set', 'image.tag=2']));
    expect(stdout.match(/(?<=image: ).*/g)).to.eql(['"shop:2"', '"shop:2"']);
  });

  it(
    'installs a CRD and its custom resource on a cluster that lacks both',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const definition = crd(`${user.namespace}.test`);
      const resource = widget('w', { size: 3 }, definition.spec.group);
      await installCrd(user, definition);
      await user.apply(resource);
      await exported(user, `crd/${definition.metadata.name}`, `${definition.metadata.name}/w`);
      await ok(user.kubectl(['delete', 'crd', definition.metadata.name]));
      await ok(user.helm(['install', 'out', './out']));
      expect((await user.live(resource))[0].spec.size).to.equal(3);
    }),
  );

  it("takes hand-written endpoints and a customised default account, and not OpenShift's objects", async () => {
    const user = await scenario();
    const slice = object('discovery.k8s.io/v1', 'EndpointSlice', 'db-1', {
      addressType: 'IPv4',
      ports: [{ name: '', port: 80 }],
      endpoints: [{ addresses: ['192.0.2.1'] }],
    });
    const mine = [
      service('db', { selector: undefined }),
      labelled(slice, { 'kubernetes.io/service-name': 'db' }),
      object('v1', 'Endpoints', 'old', { subsets: [{ addresses: [{ ip: '192.0.2.2' }], ports: [{ port: 80 }] }] }),
      account('default', { imagePullSecrets: [{ name: 'registry' }] }),
    ];
    await user.apply([...mine, account('builder'), account('deployer'), roleBinding('system:deployers', 'deployer')]);
    const { report, stderr } = await exported(user);
    expect(namesIn(report.objects)).to.have.members(mine.map(({ kind, metadata }) => `${kind}/${metadata.name}`));
    expect(namesIn(report.references)).to.eql(['Secret/registry']);
    await pasteAll(user, stderr);
    expect((await user.get('sa/default')).metadata.annotations).to.include({ 'meta.helm.sh/release-name': 'out' });
  });

  it('leaves out a kind that can only be listed', async () => {
    const user = await scenario();
    await installCrd(user);
    await user.apply([widget('computed'), configMap('mine')]);
    const { env } = await faultProxy(user, async ({ url, status }) => {
      if (url.split('?')[0] !== '/apis/shared.test/v1') return false;
      const resources = [{ name: 'gadgetry', kind: 'Widget', namespaced: true, verbs: ['get', 'list'] }];
      return status(200, {}, { kind: 'APIResourceList', groupVersion: 'shared.test/v1', resources });
    });
    expect(namesIn((await ok(user.report(['export', '--to', 'out'], { env }))).report.objects)).to.eql([
      'ConfigMap/mine',
    ]);
  });

  it(
    'keeps an address that was set by hand, and no allocated one, after adopt and disown',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const pinned = {
        clusterIP: `10.96.0.${helm + 20}`,
        type: 'NodePort',
        ports: [{ port: 80, nodePort: 30020 + helm }],
      };
      await user.apply([service('pinned', pinned), service('free', { type: 'NodePort' })]);
      await pasteAll(user, (await exported(user)).stderr);
      await ok(user.adopt(['disown', 'out']));
      await ok(user.adopt(['export', '--to', 'again']));
      const files = filesOf(user.path('again', 'templates'));
      expect(files['service-pinned.yaml'])
        .to.include(`nodePort: ${30020 + helm}`)
        .and.include(pinned.clusterIP);
      expect(files['service-free.yaml']).not.to.match(/nodePort|clusterIP/);
    }),
  );

  it('fails when a list keeps failing, and only names a kind that is forbidden', async () => {
    const user = await scenario();
    await user.apply(apiApp());
    const { env } = await faultProxy(user, ({ url, status }) => /\/configmaps\?/.test(url) && status(500));
    const { stderr } = await exits(1, user.adopt(['export', '--to', 'out'], { env }));
    expect(stderr).to.include('cannot list configmaps').and.include('none was written');
    expect(existsSync(user.path('out'))).to.equal(false);

    const { name, kubeconfig } = await user.serviceAccount('reader');
    await user.apply(
      grant('reader', name, [
        { apiGroups: ['', 'apps'], resources: ['services', 'deployments'], verbs: ['get', 'list'] },
      ]),
    );
    const { report } = await exported(user, '--app', 'api', '--kubeconfig', kubeconfig);
    expect(namesIn(report.objects)).to.eql(['Deployment/api', 'Service/api']);
    expect(report.unreadable.map(({ kind }) => kind)).to.include.members(['ConfigMap', 'ClusterRoleBinding']);
  });
});
