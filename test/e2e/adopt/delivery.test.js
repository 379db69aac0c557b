import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted, wholeCommand } from '../../support/findings.js';
import {
  claim,
  configMap,
  deployment,
  failing,
  helmMarks,
  object,
  rbacObject,
  secret,
  service,
} from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, scenario } from '../../support/scenario.js';

const paste = (user, refusal) => ok(user.run('sh', ['-c', wholeCommand(refusal)]));
const podOf = async (user) => (await user.get('deployment/web')).spec.template.spec;
const withEnv = (...env) => deployment('web', { container: { env } });
/** The server leaves the lowest node ports to those who name them, so no other test has one of these. */
const nodePort = (helm, index) => 30_000 + 10 * helm + index;

async function installed(helm, objects) {
  const user = await scenario({ helm });
  await ok(user.helm(['install', 'web', user.chart(objects)]));
  return user;
}

for (const helm of HELMS) {
  describe(`the chart is delivered where Helm ${helm} would not`, () => {
    it('with one port for TCP and UDP, on the way back too', async () => {
      const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 443, protocol }));
      const user = await installed(helm, service('web', { ports: [tcp, udp] }));
      const protocols = async () => (await user.get('service/web')).spec.ports.map(({ protocol }) => protocol);
      await ok(deploy(user, user.chart(service('web', { ports: [udp] }))));
      expect(await protocols()).to.eql(['UDP']);
      await ok(user.adopt(['rollback', 'web', '1']));
      expect(await protocols()).to.eql(['TCP', 'UDP']);
    });

    it('and the replicas stay when an autoscaler takes over, on each route', async () => {
      const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
        spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 9 },
      });
      for (const route of [deploy, (user, chart) => user.helmWithRenderer(['upgrade', 'web', chart])]) {
        const user = await installed(helm, deployment('web', { replicas: 6 }));
        await ok(route(user, user.chart([deployment('web'), autoscaler])));
        const { spec, metadata } = await user.get('deployment/web');
        expect([spec.replicas, metadata.generation]).to.eql([6, 1]);
      }
    });

    it('over a value that was set by hand, and a pull secret with no name', async () => {
      const user = await installed(helm, deployment('web', { pod: { imagePullSecrets: [{}] } }));
      const env = [
        { name: 'T', value: 'x' },
        { name: 'STAYS', value: '1' },
      ];
      const patch = JSON.stringify([{ op: 'add', path: '/spec/template/spec/containers/0/env', value: env }]);
      await ok(user.kubectl(['patch', 'deploy/web', '--type=json', '-p', patch]));
      const referred = { name: 'T', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } };
      await ok(
        deploy(
          user,
          user.chart(
            deployment('web', { container: { env: [referred] }, pod: { imagePullSecrets: [{ name: 'pull' }] } }),
          ),
        ),
      );
      const { containers, imagePullSecrets } = await podOf(user);
      expect(containers[0].env).to.have.deep.members([referred, { name: 'STAYS', value: '1' }]);
      expect(imagePullSecrets).to.eql([{ name: 'pull' }]);
    });

    it("and an aggregated role never loses its controller's rules", async () => {
      const user = await scenario({ helm });
      const name = user.namespace;
      const chart = user.chart(
        rbacObject('ClusterRole', name, {
          rules: [],
          aggregationRule: { clusterRoleSelectors: [{ matchLabels: { name } }] },
        }),
      );
      await ok(user.helm(['install', 'web', chart]));
      const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
      await ok(
        user.kubectl([
          'patch',
          `clusterrole/${name}`,
          '--field-manager=clusterrole-aggregation-controller',
          '-p',
          JSON.stringify({ rules }),
        ]),
      );
      for (const _ of [1, 2]) {
        await ok(deploy(user, chart));
        expect((await user.get(`clusterrole/${name}`)).rules).to.eql(rules);
      }
    });

    it('and a renamed Service gets the node port, also on the way back @slow', async () => {
      const named = (name) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort: nodePort(helm, 0) }] });
      const user = await installed(helm, named('old'));
      const ports = async () =>
        (await user.live([named('old'), named('new')])).map(
          ({ metadata, spec }) => `${metadata.name} ${spec.ports[0].nodePort}`,
        );
      const chart = user.chart(named('new'));
      expect((await exits(1, user.helmWithRenderer(['upgrade', 'web', chart]))).output)
        .to.include('still has the node port')
        .and.not.include('--skip');
      const hook = { ...failing, metadata: { name: 'fails', annotations: { 'helm.sh/hook': 'post-upgrade' } } };
      await exits(1, deploy(user, user.chart([named('new'), hook]), user.atomic));
      expect(await ports()).to.eql([`old ${nodePort(helm, 0)}`]);
      await ok(deploy(user, chart));
      expect(await ports()).to.eql([`new ${nodePort(helm, 0)}`]);
      expect((await ok(user.helm(['get', 'manifest', 'web']))).stdout).to.include(String(nodePort(helm, 0)));
      await ok(user.helm(['upgrade', 'web', chart]));
      await ok(user.adopt(['rollback', 'web', '1']));
      expect(await ports()).to.eql([`old ${nodePort(helm, 0)}`]);
    });

    it('without the account that it has dropped, and with a null as an empty label', async () => {
      const labelled = (a, pod) => ({ ...deployment('web', { pod }), metadata: { name: 'web', labels: { a } } });
      const user = await installed(helm, labelled('x', { serviceAccountName: 'admin' }));
      const chart = user.chart(labelled(null));
      const { objects } = await ok(deploy(user, chart, '--dry-run'));
      expect(objects.web.changes).to.deep.include({ path: 'metadata.labels.a', live: 'x', rendered: '' });
      await ok(deploy(user, chart));
      expect(await podOf(user)).not.to.have.any.keys('serviceAccountName', 'serviceAccount');
      expect((await user.get('deployment/web')).metadata.labels.a).to.equal('');
    });

    it('and a rollback goes around a claim that has grown', async () => {
      const user = await scenario({ helm });
      const storageClassName = user.namespace;
      await user.apply(
        object('storage.k8s.io/v1', 'StorageClass', storageClassName, {
          provisioner: 'none.test',
          allowVolumeExpansion: true,
        }),
      );
      const version = (storage) =>
        user.chart([
          claim('data', { storageClassName, resources: { requests: { storage } } }),
          configMap('a', {}, { storage }),
        ]);
      await ok(user.helm(['install', 'web', version('1Gi')]));
      await ok(user.kubectl(['patch', 'pvc/data', '--subresource=status', '-p', '{"status":{"phase":"Bound"}}']));
      await ok(deploy(user, version('2Gi')));
      await ok(user.adopt(['rollback', 'web']));
      expect((await user.get('pvc/data')).spec.resources.requests.storage).to.equal('2Gi');
      expect((await user.get('configmap/a')).data).to.eql({ storage: '1Gi' });
    });

    it('or the run fails, where something takes a value back', async () => {
      const user = await installed(helm, configMap('a'));
      let isTakenBack = false;
      const { env } = await faultProxy(user, async () => {
        if (isTakenBack || (await user.get('configmap/a')).data.key !== 'next') return;
        isTakenBack = true;
        await ok(user.kubectl(['patch', 'configmap/a', '--field-manager=operator', '-p', '{"data":{"key":"value"}}']));
      });
      const { stderr } = await exits(
        1,
        user.adopt(['upgrade', 'web', user.chart(configMap('a', {}, { key: 'next' }))], { env }),
      );
      expect(stderr).to.include('differs from the chart in data.key');
    });
  });

  describe(`a refusal's whole command, on Helm ${helm}`, () => {
    it('shows the causes behind a conflict of owners, and hides a password', async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'old', user.chart([secret('db'), deployment('web')])]));
      const chart = user.chart([
        secret('db', {}, { password: '{{ .Values.password }}' }),
        deployment('web', { labels: { app: 'new' } }),
      ]);
      const refusal = await exits(3, deploy(user, chart, '--set', 'password=hunter2-next,other=1'));
      expect(findingsOf(refusal)).to.include.members(['db secret-overwrite refuse', 'web helm-fails refuse']);
      expect(refusal.output).not.to.match(/hunter2|--from-release/);
      expect(wholeCommand(refusal)).to.include('--move-from').and.include('--recreate').and.include('--allow');
      await ok(user.run('sh', ['-c', `${wholeCommand(refusal)} --dry-run`], { env: { PASSWORD: 'hunter2-next' } }));
    });

    it("names Helm's own command through the post-renderer, and our deploy where that route cannot", async () => {
      const user = await scenario({ helm });
      await user.apply([configMap('a', helmMarks('gone', user.namespace)), deployment('web')]);
      const run = async (objects, ...flags) => {
        await exits(
          1,
          user.helmWithRenderer([
            'upgrade',
            '--install',
            'web',
            user.chart(objects),
            '--post-renderer-args=--report=report.json',
            ...flags,
          ]),
        );
        return wholeCommand({ stderr: user.readJson('report.json').remedy });
      };
      const first = await run(configMap('a'));
      expect(first).to.match(/^helm upgrade .*--post-renderer-args=--from-release/);
      await ok(user.run('sh', ['-c', first]));
      const second = await run([configMap('a'), deployment('web', { container: { image: 'app:2' } })], user.atomic);
      expect(second).to.match(/^kubectl adopt upgrade /);
      await ok(user.run('sh', ['-c', `${second} --dry-run`]));
    });
  });
}

describe('what only a server-side Helm would fail on', () => {
  it('is a variable that stands twice or a field outside the schema, and --server-side=false gets through', async () => {
    const twice = withEnv({ name: 'A', value: '1' }, { name: 'A', value: '2' });
    for (const [live, next] of [
      [configMap('a'), twice],
      [deployment('web'), deployment('web', { container: { unknown: 1, image: 'app:2' } })],
    ]) {
      const user = await installed(4, live);
      const refusal = await exits(3, deploy(user, user.chart(next)));
      expect(pasted(refusal, '--server-side')).to.eql(['--server-side=false']);
      expect(refusal.stderr).not.to.match(/--exact|--allow/);
      await paste(user, refusal);
      expect((await podOf(user)).containers[0]).to.deep.include({ image: next.spec.template.spec.containers[0].image });
    }
  });

  it("is not a controller's field, once --from has named the controller", async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('owner'));
    const { uid } = (await user.get('configmap/owner')).metadata;
    const app = withEnv({ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid, controller: true }];
    await ok(
      user.kubectl([
        'create',
        '--field-manager=manager',
        '-f',
        user.manifest({ ...app, metadata: { name: 'web', ownerReferences } }),
      ]),
    );
    await ok(deploy(user, user.chart(app), '--from=controller'));
    expect((await user.get('deployment/web')).metadata.labels).to.include({ 'app.kubernetes.io/managed-by': 'Helm' });
  });
});

describe('a quota', () => {
  it('counts the load balancers of the whole chart', async () => {
    const user = await scenario();
    const hard = { 'services.loadbalancers': '1' };
    await user.apply(object('v1', 'ResourceQuota', 'limit', { spec: { hard } }));
    await ok(
      user.kubectl([
        'patch',
        'quota/limit',
        '--subresource=status',
        '-p',
        JSON.stringify({ status: { hard, used: { 'services.loadbalancers': '0' } } }),
      ]),
    );
    const chart = user.chart(['a', 'b'].map((name) => service(name, { type: 'LoadBalancer' })));
    expect((await exits(3, deploy(user, chart))).stderr).to.include('services.loadbalancers is at 0 of 1');
  });
});
