import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { configMap, configMaps, deployment, failing, rbacObject, service } from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';

const probed = (probe, env) => deployment('web', { container: { readinessProbe: probe, env } });

for (const helm of HELMS) {
  describe(`what Helm ${helm} would fail on`, () => {
    it('is refused before any write, in owned and absent objects too', async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart(deployment('web'))]));
      await user.apply(configMap('pasted'));
      const { resourceVersion } = (await user.get('configmap/pasted')).metadata;
      const chart = user.chart([
        deployment('web', { labels: { app: 'other' } }),
        failing,
        configMap('pasted', { resourceVersion }),
      ]);
      const audit = user.audit();
      for (const flags of [['--dry-run'], []]) {
        const refused = await exits(3, deploy(user, chart, ...flags));
        expect(findingsOf(refused)).to.have.members(
          ['web', 'zz-invalid', 'pasted'].map((name) => `${name} helm-fails refuse`),
        );
        expect(refused.objects.web.state).to.equal('owned');
        expect(refused.objects.pasted.reason).to.include('metadata.resourceVersion');
        expect(pasted(refused, '--recreate')).to.eql(['--recreate', `Deployment/${user.namespace}/web`]);
      }
      expect(audit.everyWrite()).to.eql([]);
      await exits(4, user.adopt(['diff', 'web', chart, '--fail-on', 'helm-fails']));
      await ok(user.adopt(['diff', 'web', user.chart(deployment('web', { replicas: 2 })), '--fail-on', 'helm-fails']));
    });

    it('gets through a changed probe and a renumbered port with --exact, which spares what others set', async () => {
      const user = await scenario({ helm });
      const port = (number) => service('web', { type: 'NodePort', ports: [{ name: 'http', port: number }] });
      await user.apply([{ ...probed({ tcpSocket: { port: 80 } }, [{ name: 'OLD', value: '1' }]) }, port(80)]);
      const path = `/apis/apps/v1/namespaces/${user.namespace}/deployments/web`;
      const merge = 'application/merge-patch+json';
      await user.cluster.request('PATCH', `${path}/scale?fieldManager=autoscaler`, { spec: { replicas: 5 } }, merge);
      await user.cluster.request(
        'PATCH',
        `${path}?fieldManager=mesh`,
        { spec: { template: { metadata: { annotations: { mesh: 'on' } } } } },
        merge,
      );
      const rendered = [probed({ httpGet: { port: 80 } }), port(8080)];
      const before = await user.live(rendered);
      const chart = user.chart(rendered);
      await ok(deploy(user, chart, ...pasted(await exits(3, deploy(user, chart)), '--exact')));

      const [web, front] = await user.live(rendered);
      expect([web, front].map(({ metadata }) => metadata.uid)).to.eql(before.map(({ metadata }) => metadata.uid));
      const [container] = web.spec.template.spec.containers;
      expect(container).not.to.have.property('env');
      expect(container.readinessProbe).to.have.property('httpGet');
      expect([web.spec.replicas, web.spec.template.metadata.annotations]).to.eql([5, { mesh: 'on' }]);
      expect(front.spec.ports.map(({ port: number, nodePort }) => [number, nodePort])).to.eql([
        [8080, before[1].spec.ports[0].nodePort],
      ]);
      expect(front.spec.clusterIP).to.equal(before[1].spec.clusterIP);
      await ok(user.adopt(['diff', 'web', chart]));
      await ok(user.helm(['upgrade', 'web', user.chart([probed({ httpGet: { port: 81 } }), port(8080)])]));
    });

    it('leaves out what is skipped, and never deletes it', async () => {
      const user = await scenario({ helm });
      const role = rbacObject('ClusterRole', user.namespace, { rules: [] });
      await ok(user.helm(['install', 'first', user.chart(role)]));
      const unserved = { apiVersion: 'nowhere.test/v1', kind: 'Monitor', metadata: { name: 'm' } };
      const objects = [role, configMap('held')];
      const skip = pasted(await exits(3, deploy(user, user.chart(objects))), '--skip');
      const before = await user.live(role);
      await ok(deploy(user, user.chart([...objects, unserved]), ...skip, '--skip', 'monitor/m'));
      const uids = await user.uids(configMap('held'));
      expect((await exits(2, deploy(user, user.chart(objects), '--skip', 'cm/hold'))).stderr).to.include('/held');

      await ok(deploy(user, user.chart(objects), ...skip, '--skip', 'cm/held'));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.live(role)).to.eql(before);
      expect(await user.uids(configMap('held'))).to.eql(uids);
    });

    it('installs a chart that renders its own Namespace with --create-namespace', async () => {
      const user = await scenario({ helm });
      const name = `${user.namespace}-new`;
      const chart = user.chart([
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team: 'shop' } } },
        configMap('a'),
      ]);
      await ok(deploy(user, chart, '-n', name, '--create-namespace'));
      const { labels, annotations } = (await user.get(`namespace/${name}`)).metadata;
      expect(labels).to.include({ team: 'shop' });
      expect(annotations).not.to.have.property(KEEP);
    });

    it('costs a routine upgrade no dry run but for what changes', async () => {
      const user = await scenario({ helm });
      const objects = [...configMaps(10), deployment('web'), service('web')];
      await user.apply(objects);
      await ok(deploy(user, user.chart(objects)));
      const audit = user.audit();
      await ok(deploy(user, user.chart([configMap('cm-0', {}, { key: 'new' }), ...objects.slice(1)])));
      const sent = audit.requests().filter(({ verb }) => verb !== 'get' && verb !== 'list');
      expect(sent.map(({ objectRef }) => objectRef.name)).to.eql(['cm-0']);
    });
  });
}

describe("what only Helm 4's server-side apply would fail on", () => {
  it('refuses after kubectl scale, and --force-conflicts gets through', async () => {
    const user = await scenario({ helm: 4 });
    const chart = user.chart(deployment('web', { replicas: 2 }));
    await ok(user.helm(['install', 'web', chart]));
    await ok(user.kubectl(['scale', 'deployment/web', '--replicas=5']));
    const audit = user.audit();
    const refused = await exits(3, deploy(user, chart));
    expect(audit.everyWrite()).to.eql([]);
    await ok(deploy(user, chart, ...pasted(refused, '--force-conflicts')));
    expect((await user.get('deployment/web')).spec.replicas).to.equal(2);
  });

  it('neither offers --exact nor lets it pass, where the fault is in the chart', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a', { lables: { app: 'a' } }));
    const audit = user.audit();
    expect((await exits(3, deploy(user, chart))).stderr)
      .to.include('lables')
      .and.not.include('--exact');
    await exits(3, deploy(user, chart, '--exact'));
    expect(audit.everyWrite()).to.eql([]);
  });

  it('refuses --force-replace on a new release before it stamps', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a'));
    const audit = user.audit();
    const refused = await exits(3, deploy(user, user.chart(configMap('a')), '--force-replace'));
    expect(audit.everyWrite()).to.eql([]);
    await ok(deploy(user, user.chart(configMap('a')), '--force-replace', ...pasted(refused, '--server-side')));
  });

  it("releases the named manager's claims on objects that the release owns", async () => {
    const user = await scenario({ helm: 4 });
    const chart = (key) => user.chart(['flux', 'olm'].map((name) => configMap(name, {}, { key })));
    await ok(user.helm(['install', 'web', chart('first')]));
    for (const [name, manager] of [
      ['flux', 'helm-controller'],
      ['olm', 'olm'],
    ]) {
      const path = `/api/v1/namespaces/${user.namespace}/configmaps/${name}?fieldManager=${manager}`;
      await user.cluster.request('PATCH', path, { data: { key: manager } }, 'application/merge-patch+json');
    }
    await exits(3, deploy(user, chart('second')));
    await ok(deploy(user, chart('second'), '--from', 'flux', '--from', 'olm'));
    expect((await user.live(['flux', 'olm'].map((name) => configMap(name)))).map(({ data }) => data.key)).to.eql([
      'second',
      'second',
    ]);
  });
});
