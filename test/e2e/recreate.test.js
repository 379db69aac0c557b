import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Cluster } from '../support/cluster.js';
import { exits, ok, until } from '../support/exec.js';
import { deploy, pasted } from '../support/findings.js';
import { deployment, failing, secret, service } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { HELMS, KEEP, scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';

const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const web = (labels, more) => deployment('web', { labels, ...more });
const db = (labels) => ({
  ...deployment('db', {
    labels,
    serviceName: 'db',
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage }],
  }),
  kind: 'StatefulSet',
});
const agent = (labels) => ({
  ...deployment('agent', { labels, pod: { tolerations: [{ operator: 'Exists' }] } }),
  kind: 'DaemonSet',
});

describe('--recreate, with controllers running', () => {
  let cluster;
  const list = async (user, path) =>
    (await cluster.request('GET', path.replace('@', `namespaces/${user.namespace}`))).body.items;
  const pods = async (user) =>
    (await list(user, '/api/v1/@/pods')).filter(({ metadata }) => !metadata.deletionTimestamp);
  const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid);

  /** There is no scheduler and no kubelet. Only a pod on a node becomes an endpoint. */
  async function makeReady(user) {
    for (const [index, { metadata }] of (await pods(user)).entries()) {
      const pod = `/api/v1/namespaces/${user.namespace}/pods/${metadata.name}`;
      await cluster.request('POST', `${pod}/binding`, { metadata: { name: metadata.name }, target: { name: 'node' } });
      const status = {
        phase: 'Running',
        podIP: `192.0.2.${index + 1}`,
        conditions: [{ type: 'Ready', status: 'True' }],
      };
      await cluster.request('PATCH', `${pod}/status`, { status }, 'application/merge-patch+json');
    }
  }

  async function estate(helm, objects, amount) {
    const user = await scenario({ helm, cluster });
    await user.apply(objects);
    await until('the pods', async () => (await pods(user)).length === amount);
    await makeReady(user);
    return { user, before: await pods(user) };
  }

  before(async () => {
    // A cluster of its own: the other tests count every write in theirs.
    cluster = await Cluster.start({ audit: false, stock: false });
    const user = await scenario({ cluster });
    await cluster.request('POST', '/api/v1/nodes', { metadata: { name: 'node' } });
    cluster.launch('kube-controller-manager', {
      kubeconfig: user.env.KUBECONFIG,
      controllers: 'deployment,replicaset,statefulset,daemonset,serviceaccount,garbagecollector,endpoint',
      'leader-elect': false,
      'secure-port': 0,
    });
  });
  after(() => cluster.stop());

  for (const helm of HELMS) {
    it(`replaces each kind of workload while its pods, claims and endpoints stay, and then rolls, Helm ${helm}`, async () => {
      const env = [{ name: 'LIVE', value: 'only' }];
      const held = { updateStrategy: { type: 'OnDelete' } };
      const hold = (object) => ({ ...object, spec: { ...object.spec, ...held } });
      const live = [
        web({ app: 'web' }, { replicas: 2, container: { env } }),
        hold(db({ app: 'db' })),
        hold(agent({ app: 'agent' })),
        service('web'),
      ];
      const { user, before } = await estate(helm, live, 4);
      const claims = uidsOf(await list(user, '/api/v1/@/persistentvolumeclaims'));
      const chart = user.chart([
        web({ name: 'web' }),
        hold(db({ name: 'db' })),
        hold(agent({ name: 'agent' })),
        service('web', { selector: { name: 'web' } }),
      ]);
      const result = await ok(deploy(user, chart, ...pasted(await exits(3, deploy(user, chart)), '--recreate')));
      expect(result.stderr).not.to.include('no endpoints');

      const [front, back, daemons] = await user.live(live);
      expect([front, back, daemons].map(({ spec }) => spec.selector.matchLabels)).to.eql(
        ['web', 'db', 'agent'].map((name) => ({ name })),
      );
      expect([front.spec.replicas, front.spec.template.spec.containers[0].env]).to.eql([2, env]);
      expect(front.metadata.annotations).to.include({ [KEEP]: 'keep' });
      await until('the new workloads to adopt what ran', async () => {
        const owners = [...(await pods(user)), ...(await list(user, '/apis/apps/v1/@/replicasets'))].map(
          ({ metadata }) => metadata.ownerReferences?.[0].uid,
        );
        return (
          owners.every(Boolean) &&
          uidsOf([front, back, daemons]).every((uid) => owners.includes(uid)) &&
          (await pods(user)).length === 5
        );
      });
      expect(uidsOf(await pods(user))).to.include.members(uidsOf(before));
      expect(uidsOf(await list(user, '/api/v1/@/persistentvolumeclaims'))).to.eql(claims);
      await until('both endpoints', async () => (await user.get('endpoints/web')).subsets?.[0].addresses?.length === 2);

      const old = before.filter(({ metadata }) => metadata.name.startsWith('web-'));
      await until('the old pods to roll', async () => {
        await makeReady(user);
        const now = uidsOf(await pods(user));
        return uidsOf(old).every((uid) => !now.includes(uid));
      });
      await ok(deploy(user, chart));
      await ok(user.adopt(['verify', 'web', '--deployed']));
    });

    it(`says when a Service will lose its endpoints, and puts the workload back when Helm ${helm} fails`, async () => {
      const { user, before } = await estate(
        helm,
        [web({ app: 'old' }), service('web', { selector: { app: 'old' } })],
        1,
      );
      const chart = user.chart([web({ app: 'new' }), service('web', { selector: { app: 'new' } }), failing]);
      const flags = ['--recreate', 'deploy/web', '--allow', 'helm-fails=svc/zz-invalid'];
      expect((await ok(deploy(user, chart, ...flags, '--dry-run'))).stderr).to.include(
        `no endpoints for Service/${user.namespace}/web`,
      );
      const { stderr } = await exits(1, deploy(user, chart, ...flags, user.atomic));
      expect(stderr).to.include('is put back');
      const { spec, metadata } = await user.get('deployment/web');
      expect(spec.selector.matchLabels).to.eql({ app: 'old' });
      await until('the ReplicaSets to be adopted', async () =>
        (await list(user, '/apis/apps/v1/@/replicasets')).every(
          (set) => set.metadata.ownerReferences?.[0].uid === metadata.uid,
        ),
      );
      expect(uidsOf(await pods(user))).to.include.members(uidsOf(before));
    });
  }

  it('passes docs/findings.md', async () => {
    const env = [{ name: 'LIVE', value: 'only' }];
    const { user, before } = await estate(
      4,
      [secret('db'), deployment('api', { replicas: 0, container: { env } }), web({ app: 'web' })],
      1,
    );
    const blocks = [...readFileSync(join(ROOT, 'docs', 'findings.md'), 'utf8').matchAll(/```sh\n(.*?)```/gs)];
    expect(blocks).to.have.length(3);
    for (const [index, [, block]] of blocks.entries()) {
      const labels = index < 2 ? { app: 'web' } : { name: 'web' };
      const chart = user.chart([
        secret('db', {}, { password: 'default' }),
        deployment('api', { replicas: 0 }),
        web(labels),
      ]);
      cpSync(chart, user.path('chart'), { recursive: true });
      await ok(user.run('sh', ['-ec', block.replaceAll('-n shop', `-n ${user.namespace}`)]));
    }
    expect((await user.get('secret/db')).data.password).to.equal(btoa('hunter2-live'));
    expect((await user.get('deployment/api')).spec.template.spec.containers[0]).not.to.have.property('env');
    expect((await user.get('deployment/web')).spec.selector.matchLabels).to.eql({ name: 'web' });
    expect(uidsOf(await pods(user))).to.include.members(uidsOf(before));
  });

  it('is finished by a rerun, after whichever write it was killed @slow', async () => {
    const env = [{ name: 'LIVE', value: 'only' }];
    let killed = true;
    let writes = 0;
    while (killed) {
      writes++;
      const { user, before } = await estate(
        HELMS[writes % 2],
        [web({ app: 'web' }, { replicas: 2, container: { env } })],
        2,
      );
      const args = [
        'upgrade',
        '--install',
        'web',
        user.chart(web({ name: 'web' })),
        '--recreate',
        'deploy/web',
        '--concurrency=1',
      ];
      let seen = 0;
      const proxy = await faultProxy(
        user,
        async ({ phase, upstream }) =>
          phase === 'patch' && ++seen === writes && (await upstream()) && running.child.kill('SIGKILL'),
      );
      const running = user.adopt(args, { env: proxy.env });
      killed = (await running).signal === 'SIGKILL';
      await until('the delete to end', async () => !(await user.get('deployment/web'))?.metadata.deletionTimestamp);
      await ok(user.adopt(args));
      const { spec, metadata } = await user.get('deployment/web');
      expect(
        [spec.selector.matchLabels, spec.replicas, spec.template.spec.containers[0].env],
        `write ${writes}`,
      ).to.eql([{ name: 'web' }, 2, env]);
      expect(metadata.annotations).to.include({ [KEEP]: 'keep' });
      expect(uidsOf(await pods(user))).to.include.members(uidsOf(before));
    }
    expect(writes).to.be.above(7);
  });
});
