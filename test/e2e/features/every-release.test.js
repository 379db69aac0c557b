import { expect } from 'chai';
import { Cluster } from '../../support/cluster.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, failing, secret, service } from '../../support/objects.js';
import { afterTest, scenario } from '../../support/scenario.js';
import { job, onBothHelms } from '../../support/serving.js';

const app = (name) => [deployment(name), service(name), configMap(name), secret(name)];

async function resultsOf(user, code, ...args) {
  const { stdout } = await exits(code, user.adopt([...args, '-o', 'json']));
  const report = JSON.parse(stdout);
  return { report, results: Object.fromEntries(report.releases.map(({ release, result }) => [release.name, result])) };
}

describe('--all', () => {
  it(
    'finds a hotfix, a lost guard and a failed release, and nothing in a release that is as deployed',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const names = ['calm', 'edited', 'extended', 'unguarded', 'broken'];
      await user.apply(['calm', 'unguarded'].flatMap(app));
      const charts = Object.fromEntries(names.map((name) => [name, user.chart(app(name))]));
      for (const name of names) await ok(user.adopt(['upgrade', '--install', name, charts[name]]));
      await ok(user.kubectl(['rollout', 'restart', 'deploy/calm']));
      for (const command of ['diff', 'verify'])
        expect((await ok(user.adopt([command, '--all', '--quiet']))).stdout).to.match(/^releases=5 ok=5 .*\n$/);

      await ok(user.kubectl(['set', 'image', 'deploy/edited', 'app=app:hotfix']));
      await ok(user.kubectl(['patch', 'secret/edited', '-p', '{"stringData":{"password":"rotated-by-hand"}}']));
      await ok(user.kubectl(['set', 'env', 'deploy/extended', 'DEBUG=1']));
      await ok(user.helm(['upgrade', 'unguarded', charts.unguarded]));
      await exits(1, user.helm(['upgrade', 'broken', user.chart([...app('broken'), failing])]));
      const versions = async () =>
        (await user.get('deployments,services,configmaps,secrets')).items.map(
          ({ metadata }) => metadata.resourceVersion,
        );
      const before = await versions();

      const diffed = await resultsOf(user, 4, 'diff', '--all');
      expect(diffed.results).to.include({ calm: 'ok', edited: 'differs', extended: 'differs', broken: 'failed' });
      const verified = await resultsOf(user, 4, 'verify', '--all');
      expect(verified.results).to.include({ calm: 'ok', edited: 'ok', unguarded: 'differs', broken: 'failed' });
      for (const format of [[], ['-o', 'yaml'], ['-o', 'markdown'], ['-o', 'html']]) {
        const { output } = await exits(4, user.adopt(['diff', '--all', ...format]));
        expect(output).to.include('app:hotfix').and.include('DEBUG').and.include('broken');
        expect(output).not.to.include('rotated-by-hand').and.not.include(btoa('rotated-by-hand'));
      }
      expect(await versions()).to.eql(before);
    }),
  );

  it(
    'finds a key that was added to a selector and a pause, and nothing once a deploy has restored a lost object',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const short = job('short', 'app:1');
      short.spec.ttlSecondsAfterFinished = 600;
      const releases = {
        pinned: [deployment('pinned')],
        paused: [deployment('paused')],
        lost: [service('lost'), short],
      };
      await user.apply(service('lost'));
      const deploy = (name) => ok(user.adopt(['upgrade', '--install', name, user.chart(releases[name])]));
      for (const name of Object.keys(releases)) await deploy(name);
      await ok(
        user.kubectl(['patch', 'deploy/pinned', '-p', '{"spec":{"template":{"spec":{"nodeSelector":{"a":"b"}}}}}']),
      );
      await ok(user.kubectl(['rollout', 'pause', 'deploy/paused']));
      await ok(user.kubectl(['delete', 'service/lost']));
      await deploy('lost');
      await ok(user.kubectl(['delete', 'job/short']));
      expect((await resultsOf(user, 4, 'diff', '--all')).results).to.eql({
        pinned: 'differs',
        paused: 'differs',
        lost: 'ok',
      });
      await resultsOf(user, 0, 'verify', '--all');
    }),
  );

  it("takes a chart that equals Flux's objects for no difference", async () => {
    const user = await scenario();
    await user.apply(configMap('a', { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } }));
    expect((await ok(user.report(['diff', 'web', user.chart(configMap('a'))]))).objects.a.managers).to.eql(['flux']);
    await exits(4, user.adopt(['diff', 'web', user.chart(configMap('a', {}, { key: 'other' }))]));
  });

  it('reports the others beside a release that it cannot read, and exits 1', async () => {
    const user = await scenario();
    for (const name of ['damaged', 'whole']) await ok(user.helm(['install', name, user.chart(configMap(name))]));
    await ok(user.kubectl(['patch', 'secret/sh.helm.release.v1.damaged.v1', '-p', '{"stringData":{"release":"x"}}']));
    await ok(user.kubectl(['delete', 'configmap/whole']));
    for (const command of ['diff', 'verify']) {
      const { report, results } = await resultsOf(user, 1, command, '--all');
      expect(results).to.eql({ damaged: 'unreadable', whole: 'differs' });
      expect(report.releases[0].error).to.include('damaged');
    }
  });

  it('takes every namespace with -A @slow', async () => {
    const cluster = await Cluster.start({ audit: false });
    afterTest(() => cluster.stop());
    const [user, other] = [await scenario({ cluster }), await scenario({ cluster, helm: 4 })];
    for (const one of [user, other]) await ok(one.helm(['install', 'web', one.chart(app('web'))]));
    await ok(other.kubectl(['scale', 'deploy/web', '--replicas=3']));
    await ok(other.kubectl(['set', 'image', 'deploy/web', 'app=app:hotfix']));
    await resultsOf(user, 0, 'diff', '--all');
    const { report } = await resultsOf(user, 4, 'diff', '--all', '-A');
    expect(report.releases.map(({ release, result }) => `${release.namespace} ${result}`)).to.have.members([
      `${user.namespace} ok`,
      `${other.namespace} differs`,
    ]);
  });

  it('refuses what names one release, and a namespace that does not exist', async () => {
    const user = await scenario();
    const refusals = [
      [['diff', 'web', '--all'], 'takes no RELEASE'],
      [['diff'], '--all'],
      [['verify', '--all', '--since', 'before.json'], '--since is about one release'],
      [['diff', '--all', '-n', 'misspelt'], 'misspelt'],
    ];
    for (const [args, text] of refusals) expect((await exits(2, user.adopt(args))).stderr).to.include(text);
  });
});
