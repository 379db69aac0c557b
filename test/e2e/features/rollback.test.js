import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { DRIVERS, killAfterWrite, liveMap, records, statuses, userOf } from '../../support/history.js';
import { configMap, deployment, helmMarks, service } from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';
import { onBothHelms, runningApp, workload } from '../../support/serving.js';

/** The command at the end of the first line that has this code or text. */
const commandIn = ({ stderr }, pattern) =>
  /(?:run|this run): (.*?)(?: \[[\w-]+\])?$/.exec(stderr.split('\n').find((line) => pattern.test(line)))[1];

async function afterDrop(helm, driver) {
  const user = await userOf(helm, driver);
  await user.apply([configMap('a'), configMap('b', {}, { key: 'value', extra: 'live' })]);
  await ok(deploy(user, user.chart([configMap('a'), configMap('b')]), ...(helm === 4 ? ['--server-side=false'] : [])));
  return { user, dropped: await ok(deploy(user, user.chart(configMap('a', {}, { key: 'new' })))) };
}

describe('rollback', () => {
  it("keeps a container's live-only variable, after an adoption that changed nothing", async () => {
    const user = await scenario();
    const env = [{ name: 'OLD', value: '1' }];
    await user.apply(deployment('web', { container: { env } }));
    await ok(user.adopt(['install', 'web', user.chart(deployment('web'))]));
    await ok(user.adopt(['upgrade', 'web', user.chart(deployment('web', { container: { image: 'app:2' } }))]));
    await ok(user.adopt(['rollback', 'web', '--as-found']));
    expect((await user.get('deploy/web')).spec.template.spec.containers[0]).to.deep.include({ image: 'app:1', env });
  });

  for (const helm of HELMS) {
    it(`goes back across a guarded object that the chart dropped, and shows what changes, Helm ${helm}`, async () => {
      const { user, dropped } = await afterDrop(helm, DRIVERS[helm - 3]);
      expect(dropped.stderr).to.include('[no-rollback]');
      const before = await records(user, 'web');
      const audit = user.audit();
      expect((await ok(user.adopt(['rollback', 'web', '--dry-run']))).stdout).to.include(
        '~ data.key: "new" -> "value"',
      );
      expect(audit.everyWrite()).to.eql([]);

      await ok(
        helm === 3 ? user.run('sh', ['-c', commandIn(dropped, /no-rollback/)]) : user.adopt(['rollback', 'web', '1']),
      );
      expect([(await liveMap(user, 'a')).data, (await liveMap(user, 'b')).data]).to.eql([
        { key: 'value' },
        { extra: 'live', key: 'value' },
      ]);
      expect(await statuses(user)).to.eql(['superseded', 'superseded', 'deployed']);
      expect((await records(user, 'web'))[1].body.manifest).to.equal(before[1].body.manifest);
      await ok(user.adopt(['verify', 'web', '--deployed']));
    });

    for (const driver of DRIVERS) {
      it(`loses nothing to a kill after each of its writes, Helm ${helm} in ${driver}s @slow`, async () => {
        for (const write of [1, 2]) {
          const { user } = await afterDrop(helm, driver);
          expect((await killAfterWrite(user, ['rollback', 'web', '1'], write)).signal).to.equal('SIGKILL');
          await ok(user.adopt(['rollback', 'web', '1']));
          await ok(user.helm(['uninstall', 'web']));
          expect((await liveMap(user, 'b')).data).to.eql({ extra: 'live', key: 'value' });
        }
      });
    }

    it(`guards a revision that plain Helm made, and refuses what is another release's now, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      await ok(deploy(user, user.chart(configMap('a'))));
      await ok(user.helm(['upgrade', 'web', user.chart([configMap('a'), configMap('taken')])]));
      await ok(deploy(user, user.chart(configMap('a'))));
      await user.apply(configMap('taken', helmMarks('other', user.namespace)));
      const audit = user.audit();
      await exits(3, user.adopt(['rollback', 'web']));
      for (const args of [['web', '9'], ['web', '1', '--set', 'a=b'], ['nobody']])
        await exits(2, user.adopt(['rollback', ...args]));
      expect(audit.everyWrite()).to.eql([]);

      await ok(user.kubectl(['delete', 'configmap/taken']));
      await ok(user.adopt(['rollback', 'web']));
      await ok(user.helm(['uninstall', 'web']));
      expect([(await liveMap(user, 'a')).metadata.annotations[KEEP], await liveMap(user, 'taken')]).to.eql([
        'keep',
        undefined,
      ]);
    });
  }

  it("finishes an atomic upgrade's rollback that Helm 3 cannot", async () => {
    const user = await scenario({ helm: 3 });
    await user.apply(configMap('b'));
    await ok(deploy(user, user.chart([configMap('a'), configMap('b')])));
    const hook = configMap('fails', { annotations: { 'helm.sh/hook': 'post-upgrade' } }, { 'no key': '' });
    await exits(1, deploy(user, user.chart([configMap('a', {}, { key: 'new' }), hook]), '--atomic'));
    expect([(await statuses(user)).at(-1), (await liveMap(user, 'a')).data.key]).to.eql(['deployed', 'value']);
  });

  for (const kind of ['Deployment', 'StatefulSet']) {
    it(
      `goes back across --recreate of a ${kind} with its endpoints kept${kind === 'Deployment' ? '' : ' @slow'}`,
      onBothHelms(async (helm) => {
        const objects = (labels, image) => [
          service('web', { selector: labels }),
          workload(kind, { labels, container: { image } }),
        ];
        const { user, app } = await runningApp(helm, objects({ app: 'web' }, 'app:1'), { byHelm: true });
        const image = kind === 'Deployment' ? 'app:2' : 'app:broken';
        const recreated = await ok(deploy(user, user.chart(objects({ app: 'site' }, image)), `--recreate=${kind}/web`));
        await ok(user.run('sh', ['-c', `${commandIn(recreated, /no-rollback/)} --wait`]));
        await app.serves('app:1');
        expect([app.fewestEndpoints > 0, (await user.get(`${kind}/web`)).spec.selector.matchLabels]).to.eql([
          true,
          { app: 'web' },
        ]);
        await app.expectTidy();
      }),
    );
  }
});

describe('kubectl rollout undo, to a ReplicaSet from before the adoption', () => {
  const web = (image) => workload('Deployment', { container: { image } });
  async function adopted(helm) {
    const { user, app } = await runningApp(helm, web('app:1'));
    await user.apply(web('app:2'));
    await app.rolledOut();
    await ok(deploy(user, user.chart([web('app:2'), configMap('own')])));
    return { user, app };
  }

  it(
    'keeps the marks, under a lock and after a rename @slow',
    onBothHelms(async (helm) => {
      const { user } = await adopted(helm);
      await ok(user.adopt(['rename', 'web', 'shop', user.path('chart-1')]));
      await ok(user.adopt(['lock', 'shop']));
      await ok(user.kubectl(['rollout', 'undo', 'deploy/web']));
      await ok(user.adopt(['verify', 'shop', '--deployed']));
      await ok(user.adopt(['lock', 'shop', '--remove']));
    }),
  );

  it(
    'that has erased them does not let any route delete the Deployment @slow',
    onBothHelms(async (helm) => {
      const routes = [
        (user, chart) => deploy(user, chart),
        (user, chart) => user.helmWithRenderer(['upgrade', 'web', chart, '--post-renderer-args=--report=report.json']),
        async (user, chart) =>
          (await ok(user.adopt(['web', chart, '--report=report.json']))) && user.helm(['upgrade', 'web', chart]),
      ];
      const play = async (route) => {
        const { user } = await adopted(helm);
        const { uid } = (await user.get('deploy/web')).metadata;
        await ok(user.kubectl(['patch', 'deploy/web', '--type=merge', '-p', '{"metadata":{"annotations":null}}']));
        await ok(route(user, user.chart(configMap('own'))));
        expect((await user.get('deploy/web')).metadata.uid).to.equal(uid);
        const report = user.readJson('report.json');
        expect(findingsOf({ report })).to.eql([]);
        await ok(
          user.run('sh', [
            '-c',
            `${commandIn({ stderr: report.dropped[0].warnings.join('\n') }, /guard keeps/)} --wait=false`,
          ]),
        );
        expect(await user.get('deploy/web')).to.equal(undefined);
      };
      await Promise.all(routes.map(play));
    }),
  );
});
