import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { killAfterWrite, liveMap, paste, statuses } from '../../support/history.js';
import { configMap, helmMarks, secret, service } from '../../support/objects.js';
import { forbidVersion, limit } from '../../support/policy.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, scenario } from '../../support/scenario.js';
import {
  claimTemplate,
  imageOf,
  job,
  onBothHelms,
  remedyFlags,
  runningApp,
  uidsOf,
  workload,
} from '../../support/serving.js';
import { ROOT } from '../../support/tools.js';

const OLD = { app: 'web' };
const NEW = { app: 'site' };
const RECREATE = '--recreate=deploy/web';
const web = (labels, container, kind = 'Deployment', more = {}) => [
  service('web', { selector: labels }),
  workload(kind, { labels, container, ...more }),
];
const estate = (kind) => web(OLD, { env: [{ name: 'LIVE', value: 'only' }] }, kind);
const next = (user, kind) => user.chart(web(NEW, { image: 'app:2' }, kind));
const sample = (user, name) =>
  readFileSync(join(ROOT, 'test/fixtures/formats', name), 'utf8').replaceAll('shop', user.namespace);

describe('--recreate deletes nothing that it cannot create', () => {
  const obstacles = {
    'a policy forbids the old image': (user) => forbidVersion(user, '1'),
    'the quota is exceeded already': (user) => limit(user, { 'count/deployments.apps': '0' }),
  };
  for (const [index, [when, obstruct]] of Object.entries(obstacles).entries())
    it(`when ${when}, whatever is allowed`, async () => {
      const { user, app } = await runningApp(HELMS[index], estate());
      await obstruct(user);
      const { uid } = (await user.get('deploy/web')).metadata;
      for (const flags of [['--dry-run'], ['--allow=helm-fails,no-rollback']])
        await exits(3, deploy(user, next(user), RECREATE, ...flags));
      expect([(await user.get('deploy/web')).metadata.uid, await statuses(user)]).to.eql([uid, []]);
      await app.expectAsFound();
    });

  it('when the new object is invalid for another reason too', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply([service('web', { type: 'NodePort' }), workload('Deployment')]);
    const invalid = service('web', { type: 'NodePort', clusterIP: '10.96.9.9', sessionAffinity: 'Sometimes' });
    const chart = user.chart([invalid, workload('Deployment', { labels: NEW, container: { imagePolicy: 'Never' } })]);
    const { objects, stderr } = await exits(3, deploy(user, chart, '--recreate=svc/web,deploy/web', '--dry-run'));
    expect(stderr).to.include('sessionAffinity').and.include('imagePolicy');
    expect(objects.web.state).to.equal('blocked');
  });

  for (const [index, kind] of ['Deployment', 'StatefulSet', 'DaemonSet'].entries())
    it(`and brings the ${kind} back if its create fails all the same${index ? ' @slow' : ''}`, async () => {
      const { user, app } = await runningApp(HELMS[index % 2], estate(kind));
      const { env } = await faultProxy(user, ({ phase, method, url, body, status }) => {
        const creates = phase === 'patch' && method === 'POST' && url.includes(`/${kind.toLowerCase()}s?`);
        return creates && body.includes('"site"') && status(403, {}, { message: 'denied by a webhook' });
      });
      const args = ['upgrade', '--install', 'web', next(user, kind), `--recreate=${kind}/web`];
      expect((await exits(1, user.adopt(args, { env }))).stderr)
        .to.include('denied by a webhook')
        .and.include('Brought back');
      await app.expectAsFound();
      expect([uidsOf(await app.pods()), app.fewestEndpoints]).to.eql([uidsOf(app.before.pods), 2]);
      await ok(user.adopt(args));
      await app.serves('app:2');
    });

  it('saves a backup that kubectl restores', async () => {
    const user = await scenario();
    const data = { '1_000': '1_000', octal: '0o7', yes: 'on', line: 'a\u2028b' };
    await user.apply(JSON.stringify({ ...configMap('a', {}, data), immutable: true }).replace('\u2028', '\\u2028'));
    const { stderr } = await ok(
      deploy(user, user.chart({ ...configMap('a', {}, { yes: 'off' }), immutable: true }), '--recreate=cm/a'),
    );
    await ok(user.kubectl(['delete', 'configmap/a']));
    await ok(user.kubectl(['create', '-f', /^Saved .* in (.*)\.$/m.exec(stderr)[1]]));
    expect((await liveMap(user, 'a')).data).to.eql(data);
  });
});

describe('while a replacement is under way', () => {
  it('neither plain Helm nor a second run starts', async () => {
    const { user, app } = await runningApp(3, estate(), { byHelm: true });
    const args = ['upgrade', '--install', 'web', next(user), RECREATE];
    let others;
    const { env } = await faultProxy(user, async ({ phase, method, url }) => {
      if (phase !== 'patch' || method !== 'POST' || !url.includes('/deployments?')) return;
      others ??= await Promise.all([user.helm(args.slice(0, 4)), user.adopt(args), user.adopt(['undo', 'web'])]);
    });
    await ok(user.adopt(args, { env }));
    for (const { code, stderr } of others) expect([code, /another (?:operation|run)/.test(stderr)]).to.eql([1, true]);
    await app.serves('app:2');
  });

  it('a kill leaves the release pending, which a dry run shows, and undo brings the original back @slow', async () => {
    const { user, app } = await runningApp(4, estate());
    const args = ['upgrade', '--install', 'web', next(user), RECREATE];
    await killAfterWrite(user, args, 10);
    expect(await user.get('deploy/web')).to.equal(undefined);
    expect((await exits(1, user.helm(args.slice(0, 4)))).stderr).to.include('another operation');
    expect((await ok(user.adopt([...args, '--dry-run']))).output).to.include('create the workload again');
    await ok(user.adopt(['undo', 'web', args[3]]));
    await app.expectAsFound();
    expect([await statuses(user), app.fewestEndpoints]).to.eql([[], 2]);
  });

  it('undo keeps the way back of a run that was killed between the replacement and Helm @slow', async () => {
    const { user, app } = await runningApp(4, estate());
    const args = ['upgrade', '--install', 'web', next(user), RECREATE];
    const { env } = await faultProxy(user, async ({ method, url, upstream, reset }) => {
      if (method !== 'DELETE' || !url.includes('.journal.')) return false;
      await upstream();
      process.kill(-running.child.pid, 'SIGKILL');
      return reset();
    });
    const running = user.adopt(args, { env, detached: true });
    await running;
    const undo = ['undo', 'web', args[3]];
    await ok(paste(user, (await exits(3, user.adopt(undo))).output, /kubectl adopt rollback/));
    await ok(user.adopt(undo));
    await app.expectAsFound();
    expect(await statuses(user)).to.eql([]);
  });

  it('a rerun renders only once the deleted Secret is back @slow', async () => {
    const user = await scenario();
    await user.apply(secret('db'));
    const password =
      '{{ (lookup "v1" "Secret" .Release.Namespace "db").data | default dict | dig "password" (randAlpha 9 | b64enc) }}';
    const chart = user.chart(
      `apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ntype: own/kind\ndata:\n  password: ${password}\n`,
    );
    const args = ['upgrade', '--install', 'web', chart, '--recreate=secret/db'];
    await killAfterWrite(user, args, 5);
    expect(await user.get('secret/db')).to.equal(undefined);
    await ok(user.adopt(args));
    expect(await user.get('secret/db')).to.deep.include({ type: 'own/kind', data: { password: btoa('hunter2-live') } });
  });
});

describe('the way back across a replacement @slow', () => {
  it(
    'keeps the endpoints of a Service whose selector has lost a key',
    onBothHelms(async (helm) => {
      const objects = (labels, image, spec) => {
        const pods = workload('Deployment', { container: { image } });
        pods.spec.template.metadata = { labels };
        return [
          service('web', { selector: labels, ports: [{ port: 80, targetPort: 80, protocol: 'TCP' }], ...spec }),
          pods,
        ];
      };
      const { user, app } = await runningApp(helm, objects({ ...OLD, tier: 'front' }, 'app:1'));
      await ok(deploy(user, user.chart(objects(OLD, 'app:2')), '--exact', '--wait'));
      await app.serves('app:2');
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      await app.expectAsFound();
      expect(app.fewestEndpoints).to.be.above(0);

      await ok(deploy(user, user.chart(objects(OLD, 'app:2', { clusterIP: 'None' })), '--exact', '--recreate=svc/web'));
      await app.serves('app:2');
    }),
  );

  for (const helm of HELMS)
    it(`takes a Service between node ports and none, and to another port on the same node port, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      const headless = { type: 'ClusterIP', clusterIP: 'None' };
      await user.apply([
        service('a', { type: 'NodePort' }),
        service('b', headless),
        service('c', { type: 'NodePort' }),
      ]);
      const { nodePort } = (await user.get('svc/c')).spec.ports[0];
      const ports = [{ name: 'main', port: 81, nodePort }];
      await user.apply(service('c', { type: 'NodePort', ports: [{ name: 'old', port: 80, nodePort }] }));
      const live = async () =>
        (await user.live(['a', 'b', 'c'].map((name) => service(name)))).map(({ spec }) => [
          spec.type,
          spec.clusterIP === 'None',
          spec.ports[0].port,
        ]);
      const before = await live();
      const chart = user.chart([
        service('a', headless),
        service('b', { type: 'NodePort' }),
        service('c', { type: 'NodePort', ports }),
      ]);
      await ok(deploy(user, chart, '--allow=loses-address', ...remedyFlags(await exits(3, deploy(user, chart)))));
      expect(await live()).to.eql([
        ['ClusterIP', true, 80],
        ['NodePort', false, 80],
        ['NodePort', false, 81],
      ]);
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      expect(await live()).to.eql(before);
    });

  it(
    'replaces the broken pod that the rollback of plain Helm leaves in a StatefulSet @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, estate('StatefulSet'));
      const chart = user.chart(web(OLD, { image: 'app:broken' }, 'StatefulSet'));
      const { stderr } = await ok(user.adopt(['web', chart]));
      await exits(1, user.helm(['upgrade', '--install', 'web', chart, user.atomic, '--timeout=4s']));
      await ok(paste(user, stderr, /--as-found/));
      await app.expectAsFound();
    }),
  );

  it(
    'brings a Job back without running it again',
    onBothHelms(async (helm) => {
      const { user } = await runningApp(helm, job('once', 'job:1'));
      await until('the Job', async () => (await user.get('job/once')).status.succeeded);
      const chart = user.chart(job('once', 'job:2'));
      await ok(user.adopt(['capture', 'web', chart, '--to=before.json']));
      await ok(deploy(user, chart, '--recreate=job/once'));
      await ok(user.adopt(['verify', 'web', '--deployed', '--since=before.json']));
      await ok(user.adopt(['rollback', 'web']));
      const { spec } = await user.get('job/once');
      expect([imageOf(spec.template), spec.suspend]).to.eql(['job:1', true]);
    }),
  );
});

describe('--recreate of a StatefulSet @slow', () => {
  const mount = (name) => ({ volumeMounts: [{ name, mountPath: '/data' }] });
  const set = (more, container) =>
    web(OLD, { ...mount('data'), ...container }, 'StatefulSet', {
      volumeClaimTemplates: [claimTemplate('data')],
      ...more,
    });

  it(
    'goes from a claim template to the same claim by its name, and back @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, set({ replicas: 1 }));
      const pod = { volumes: [{ name: 'store', persistentVolumeClaim: { claimName: 'data-web-0' } }] };
      const chart = user.chart(
        set({ replicas: 1, volumeClaimTemplates: undefined, pod }, { image: 'app:2', ...mount('store') }),
      );
      expect(findingsOf(await ok(deploy(user, chart, '--recreate=sts/web', '--exact'))).join()).not.to.include(
        'abandons',
      );
      expect(
        (await app.serves('app:2'))[0].spec.volumes.filter(({ persistentVolumeClaim }) => persistentVolumeClaim),
      ).to.eql(pod.volumes);
      await ok(user.adopt(['rollback', 'web']));
      await app.expectAsFound();
    }),
  );

  it('grows only the claims of its own pods', async () => {
    const growing = { storageClassName: 'expandable' };
    const other = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...claimTemplate('data-web', '1Gi', growing) };
    const sized = (size) => set({ replicas: 1, volumeClaimTemplates: [claimTemplate('data', size, growing)] });
    const { user, app } = await runningApp(4, [other, ...sized('1Gi')]);
    const storageClass = { metadata: { name: 'expandable' }, provisioner: 'none', allowVolumeExpansion: true };
    await user.cluster.request('POST', '/apis/storage.k8s.io/v1/storageclasses', storageClass);
    await ok(deploy(user, user.chart(sized('2Gi')), '--recreate=sts/web'));
    expect((await app.list('claims')).map(({ spec }) => spec.resources.requests.storage)).to.eql(['1Gi', '2Gi']);
  });

  it('waits for minReadySeconds between two pods @slow', async () => {
    const { user, app } = await runningApp(3, set({ minReadySeconds: 4 }));
    await ok(deploy(user, user.chart(set({ minReadySeconds: 4, serviceName: 'peers' })), '--recreate=sts/web'));
    const [first, second] = (await app.serves('app:1')).map(({ metadata }) => Date.parse(metadata.creationTimestamp));
    expect(second - first).to.be.at.least(3000);
  });

  it('counts a partition from ordinals.start @slow', async () => {
    const held = { ordinals: { start: 5 }, updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1 } } };
    const { user, app } = await runningApp(4, set(held));
    await ok(deploy(user, user.chart(set({ ...held, serviceName: 'peers' })), '--recreate=sts/web'));
    const kept = (await app.serves('app:1')).map(({ metadata }) => uidsOf(app.before.pods).includes(metadata.uid));
    expect(kept).to.eql([true, false]);
  });
});

describe('what an earlier version has left', () => {
  async function withJournal(helm) {
    const { user, app } = await runningApp(helm, estate());
    for (const name of ['svc/web', 'deploy/web'])
      await ok(user.kubectl(['patch', name, '-p', JSON.stringify({ metadata: helmMarks('web', user.namespace) })]));
    const journal = JSON.parse(sample(user, 'journal-v2.json'));
    const [[replacement], [{ metadata }]] = [journal.replacements, await app.list('replicaSets')];
    replacement.uid = (await user.get('deploy/web')).metadata.uid;
    journal.services[0].uid = (await user.get('svc/web')).metadata.uid;
    const [revision] = replacement.pods.revisions;
    revision.uid = metadata.uid;
    const text = JSON.stringify(journal).replaceAll(revision.hash, metadata.labels['pod-template-hash']);
    const data = { journal: gzipSync(text).toString('base64') };
    await user.apply({ ...secret('kubectl-adopt.journal.web', {}, {}), type: 'kubectl-adopt/journal', data });
    return { user, app };
  }

  it('a journal of version 2 is finished', async () => {
    const { user, app } = await withJournal(3);
    await ok(user.kubectl(['delete', 'deploy/web', '--cascade=orphan']));
    await ok(deploy(user, next(user)));
    expect((await app.serves('app:2'))[0].spec.containers[0].env).to.eql([{ name: 'LIVE', value: 'only' }]);
    expect(app.fewestEndpoints).to.be.above(0);
    await app.expectTidy();
  });

  it('a journal is not played over what Helm has deployed since, but its temporary selector goes @slow', async () => {
    const { user, app } = await withJournal(3);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    for (const verb of ['install', 'upgrade'])
      await ok(user.helm([verb, 'web', user.chart(web(OLD, { image: 'app:3' }))]));
    await ok(
      user.kubectl(['patch', 'svc/web', '-p', '{"spec":{"selector":{"kubectl-adopt/bridge-4b5e57f6eb":"true"}}}']),
    );
    await ok(user.adopt(['rollback', 'web']));
    await app.serves('app:3');
    await app.expectTidy();
  });

  for (const command of ['upgrade', 'undo'])
    it(`a hold is ended by ${command}`, async () => {
      const { user, app } = await runningApp(3, estate());
      const chart = user.chart(web(OLD, { image: 'app:2' }));
      await ok(user.adopt(['web', chart, '--no-guard']));
      await ok(user.kubectl(['patch', 'deploy/web', '-p', sample(user, 'hold.json')]));
      await ok(command === 'undo' ? user.adopt(['undo', 'web', chart]) : deploy(user, chart));
      const { metadata, spec } = await user.get('deploy/web');
      expect([spec.paused, metadata.annotations['kubectl-adopt/held'] || undefined]).to.eql([undefined, undefined]);
      await app.serves(command === 'undo' ? 'app:1' : 'app:2');
    });

  it('a plan file still approves its upgrade', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
    const plan = user.write('plan.json', sample(user, 'plan.json'));
    await ok(user.adopt(['upgrade', 'web', user.chart(configMap('a', {}, { key: 'new' })), '--plan', plan]));
    expect((await liveMap(user, 'a')).data.key).to.equal('new');
  });
});
