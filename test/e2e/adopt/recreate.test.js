import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { killAfterWrite } from '../../support/history.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { HELMS, KEEP } from '../../support/scenario.js';
import { hookJob, imageOf, onBothHelms, remedyFlags, runningApp, uidsOf, workload } from '../../support/serving.js';
import { ROOT } from '../../support/tools.js';

const KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const OLD = { app: 'web' };
const NEW_KEY = { name: 'web' };
const NEW_VALUE = { app: 'site' };
const LIVE_ONLY = [{ name: 'LIVE', value: 'only' }];

const objectsOf = (kind, labels, image, container = {}) => [
  configMap('settings', {}, { image }),
  service('web', { selector: labels }),
  workload(kind, { labels, container: { image, envFrom: [{ configMapRef: { name: 'settings' } }], ...container } }),
];
const estate = (kind) => objectsOf(kind, OLD, 'app:1', { env: LIVE_ONLY });

describe('adopting a running workload', () => {
  it('keeps its endpoints on the way back from a selector that has both changed a label and gained one', async () => {
    const { user, app } = await runningApp(3, estate('Deployment'));
    const chart = user.chart(objectsOf('Deployment', { ...NEW_VALUE, ...NEW_KEY }, 'app:1'));
    await ok(deploy(user, chart, '--recreate=deploy/web', '--wait'));
    await ok(user.adopt(['rollback', 'web']));
    await app.expectAsFound();
    expect(app.fewestEndpoints).to.be.above(0);
  });

  it(
    'replaces no pod when the chart has it as it is',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, estate('Deployment'));
      await ok(deploy(user, user.chart(estate('Deployment'))));
      expect(uidsOf(await app.serves('app:1'))).to.eql(uidsOf(app.before.pods));
    }),
  );

  it(
    'puts the old version back when an atomic install deletes what the new one needs',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, estate('Deployment'));
      const objects = objectsOf('Deployment', OLD, 'app:2', { envFrom: [{ configMapRef: { name: 'new' } }] });
      const chart = user.chart([...objects, configMap('new'), hookJob('post', 'broken')]);
      expect((await exits(1, deploy(user, chart, user.atomic))).stderr).to.include('runs the old version (app:1)');
      expect(app.fewestEndpoints).to.be.above(0);
      expect(await app.replacePods()).to.eql(['app:1']);
    }),
  );
});

describe('--recreate of a workload', () => {
  for (const kind of KINDS) {
    it(
      `lets Helm deliver a ${kind} after its hook and its configuration, under a new label value${kind === 'Deployment' ? '' : ' @slow'}`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, estate(kind));
        const chart = user.chart([...objectsOf(kind, NEW_VALUE, 'app:2'), hookJob('pre', 'migrate:2')]);
        const result = await ok(deploy(user, chart, ...remedyFlags(await exits(3, deploy(user, chart))), '--wait'));
        const pods = await app.serves('app:2');
        expect([findingsOf(result), app.fewestEndpoints > 0]).to.eql([[], true]);
        const old = uidsOf(app.before.pods);
        const firstNewPod = app.firstChange(
          'pods',
          (pod) => !old.includes(pod.metadata.uid) && imageOf(pod).startsWith('app'),
        );
        expect(firstNewPod).to.be.above(app.firstChange('pods', ({ status }) => status.phase === 'Succeeded'));
        expect(firstNewPod).to.be.above(app.firstChange('configMaps', ({ data }) => data.image === 'app:2'));
        expect(pods[0].spec.containers[0].env).to.eql(LIVE_ONLY);
        expect((await user.get(`${kind}/web`)).metadata.annotations).to.include({ [KEEP]: 'keep' });
        await app.expectTidy();
        await ok(user.adopt(['verify', 'web', '--deployed']));
      }),
    );

    it(
      `puts a ${kind} and its Service back, with the same pods, when a hook fails first @slow`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, estate(kind));
        const chart = user.chart([...objectsOf(kind, NEW_VALUE, 'app:2'), hookJob('pre', 'broken')]);
        const { stderr } = await exits(1, deploy(user, chart, `--recreate=${kind}/web`));
        expect(stderr).to.include('is put back').and.include('runs the old version (app:1)');
        expect(uidsOf(await app.serves('app:1'))).to.eql(uidsOf(app.before.pods));
        expect([(await user.get(`${kind}/web`)).spec.selector.matchLabels, app.fewestEndpoints]).to.eql([OLD, 2]);
        expect(await app.replacePods()).to.eql(['app:1']);
        await app.expectTidy();
      }),
    );

    it(
      `rolls an atomic upgrade back across it, when the new ${kind} never gets ready @slow`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, estate(kind), { byHelm: true });
        const chart = user.chart(objectsOf(kind, NEW_KEY, 'app:broken'));
        await exits(1, deploy(user, chart, `--recreate=${kind}/web`, user.atomic, '--timeout=8s'));
        await app.serves('app:1');
        expect(app.fewestEndpoints).to.be.above(0);
        expect(JSON.parse((await ok(user.helm(['status', 'web', '-o', 'json']))).stdout).info).to.include({
          status: 'deployed',
          description: 'Rollback to 1',
        });
        expect(await app.replacePods()).to.eql(['app:1']);
      }),
    );
  }

  it(
    'keeps a new version that has rolled out when a later hook fails, and says so',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, estate('Deployment'), { byHelm: true });
      const chart = user.chart([...objectsOf('Deployment', NEW_KEY, 'app:2'), hookJob('post', 'broken')]);
      const { stderr } = await exits(1, deploy(user, chart, '--recreate=deploy/web', '--wait'));
      expect(stderr).to.include('runs the new version (app:2)');
      expect(app.fewestEndpoints).to.be.above(0);
      expect(await app.replacePods()).to.eql(['app:2']);
    }),
  );

  it(
    'names every flag in one refusal, for a chart of `helm create`',
    onBothHelms(async (helm) => {
      const container = { name: 'server', image: 'nginx:1', ports: [{ name: 'http', containerPort: 80 }] };
      const { user, app } = await runningApp(helm, [workload('Deployment', { container }), service('web')]);
      await ok(user.helm(['create', 'web']));
      const refusal = await exits(3, deploy(user, './web', '--set=replicaCount=2'));
      const pasted = refusal.stderr.match(/^ {2}(?:--|kubectl ).*/gm);
      expect(pasted).to.eql([...new Set(pasted)]);
      await ok(deploy(user, './web', '--set=replicaCount=2', ...remedyFlags(refusal)));
      await app.serves('nginx:1.16.0');
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );

  it('fits in a quota that is used up', async () => {
    const quota = {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'full' },
      spec: { hard: { 'count/deployments.apps': '1' } },
    };
    const { user, app } = await runningApp(4, estate('Deployment'));
    await user.apply(quota);
    await until('the quota', async () => (await user.get('quota/full')).status.used);
    await ok(deploy(user, user.chart(objectsOf('Deployment', NEW_KEY, 'app:2')), '--recreate=deploy/web'));
    await app.serves('app:2');
  });

  it('finishes from a journal of version 1, and removes that', async () => {
    const { user, app } = await runningApp(3, estate('Deployment'));
    const [{ metadata }] = await app.list('replicaSets');
    const journal = JSON.parse(
      readFileSync(join(ROOT, 'test/fixtures/formats/journal-v1.json'), 'utf8').replaceAll(
        '"shop"',
        `"${user.namespace}"`,
      ),
    );
    const annotation = `kubectl-adopt/replacement=${JSON.stringify({ ...journal, revisions: [metadata.uid] })}`;
    await ok(user.kubectl(['annotate', `rs/${metadata.name}`, annotation]));
    await ok(user.kubectl(['delete', 'deploy/web', '--cascade=orphan']));
    await ok(deploy(user, user.chart(objectsOf('Deployment', NEW_KEY, 'app:2')), '--recreate=deploy/web'));
    expect((await app.serves('app:2'))[0].spec.containers[0].env).to.eql(LIVE_ONLY);
    expect(app.fewestEndpoints).to.be.above(0);
    await app.expectTidy();
  });

  it('passes docs/refusals.md', async () => {
    const api = (container) => deployment('api', { replicas: 0, container });
    const { user, app } = await runningApp(4, [secret('db'), api({ env: LIVE_ONLY }), workload('Deployment')]);
    const blocks = [...readFileSync(join(ROOT, 'docs', 'refusals.md'), 'utf8').matchAll(/```sh\n(.*?)```/gs)];
    expect(blocks).to.have.length(3);
    for (const [index, [, block]] of blocks.entries()) {
      const chart = user.chart([
        secret('db', {}, { password: 'default' }),
        api(),
        workload('Deployment', { labels: index < 2 ? OLD : NEW_KEY }),
      ]);
      cpSync(chart, user.path('chart'), { recursive: true });
      await ok(user.run('sh', ['-ec', block.replaceAll('-n shop', `-n ${user.namespace}`)]));
    }
    expect((await user.get('secret/db')).data.password).to.equal(btoa('hunter2-live'));
    expect((await user.get('deployment/api')).spec.template.spec.containers[0]).not.to.have.property('env');
    expect((await user.get('deployment/web')).spec.selector.matchLabels).to.eql(NEW_KEY);
    await app.rolledOut(({ metadata }) => metadata.labels.name === 'web');
  });

  for (const kind of ['Deployment', 'StatefulSet']) {
    it(`is finished by a rerun, after whichever write to a ${kind} it was killed @slow`, async function () {
      this.timeout(900_000);
      const killedAt = async (write) => {
        const { user, app } = await runningApp(HELMS[write % 2], estate(kind));
        const args = [
          'upgrade',
          '--install',
          'web',
          user.chart(objectsOf(kind, NEW_VALUE, 'app:2')),
          `--recreate=${kind}/web`,
        ];
        const { signal } = await killAfterWrite(user, args, write);
        await ok(user.adopt(args));
        expect((await app.serves('app:2'))[0].spec.containers[0].env, `write ${write}`).to.eql(LIVE_ONLY);
        expect(app.fewestEndpoints, `write ${write}`).to.be.above(0);
        await app.expectTidy();
        await app.close();
        return signal === 'SIGKILL';
      };
      let writes = 0;
      while ((await Promise.all([1, 2, 3, 4].map(() => killedAt(++writes)))).every(Boolean));
      expect(writes).to.be.above(15);
    });
  }
});

describe('--exact', () => {
  for (const kind of KINDS) {
    it(
      `starts no pod of a ${kind} before its hook has ended, and then only exact ones${kind === 'Deployment' ? '' : ' @slow'}`,
      onBothHelms(async (helm) => {
        const { user, app } = await runningApp(helm, estate(kind));
        const objects = objectsOf(kind, OLD, 'app:2', { name: 'renamed' });
        const failed = await exits(1, deploy(user, user.chart([...objects, hookJob('pre', 'broken')]), '--exact'));
        expect(failed.stderr).to.include('runs the old version (app:1)');
        expect(uidsOf(await app.serves('app:1'))).to.eql(uidsOf(app.before.pods));

        await ok(
          user.helmWithRenderer([
            'upgrade',
            'web',
            user.chart([...objects, hookJob('pre', 'migrate:2')]),
            '--post-renderer-args=--exact',
          ]),
        );
        const [{ spec }] = await app.serves('app:2');
        expect(spec.containers.map(({ name, env }) => [name, env])).to.eql([['renamed', undefined]]);
        const old = uidsOf(app.before.pods);
        expect(
          app.firstChange('pods', (pod) => !old.includes(pod.metadata.uid) && imageOf(pod).startsWith('app')),
        ).to.be.above(app.firstChange('pods', ({ status }) => status.phase === 'Succeeded'));
        expect(app.fewestEndpoints).to.be.above(0);
        await app.expectTidy();
      }),
    );
  }

  it(
    'leaves a Service alone until Helm writes it, where the new selector matches no running pod',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, estate('Deployment'));
      const objects = [
        service('web', { selector: NEW_KEY }),
        deployment('next', { labels: NEW_KEY, container: { image: 'other:2' } }),
      ];
      const upgrade = (...more) =>
        user.helmWithRenderer([
          'upgrade',
          '--install',
          'web',
          user.chart([...objects, ...more]),
          '--post-renderer-args=--exact=svc/web',
          '--post-renderer-args=--allow=no-endpoints',
        ]);
      await exits(1, upgrade(hookJob('pre', 'broken')));
      expect(app.fewestEndpoints).to.equal(2);
      await ok(upgrade());
      expect((await user.get('svc/web')).spec.selector).to.eql(NEW_KEY);
    }),
  );
});
