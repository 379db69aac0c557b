import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { HELMS, KEEP, scenario } from '../support/scenario.js';

/** Runs the commands that a refusal prints under this heading, as a user would paste them. */
async function follow(user, message, heading, chart) {
  const section = message.slice(message.indexOf(heading)).split('\n\n')[0];
  const commands = section.split('\n').filter((line) => /^ +(?:kubectl|helm) /.test(line));
  expect(commands).to.have.length(2);
  for (const command of commands) await ok(user.run('sh', ['-c', command.replace('CHART', chart)]));
}

for (const helm of HELMS) {
  describe(`moving between releases, Helm ${helm}`, () => {
    it('refuses while the old release would delete the object, and its steps make the move safe', async () => {
      const user = await scenario({ helm });
      await ok(
        user.helm([
          'install',
          'old',
          user.chart([configMap('moved', {}, { key: 'old', extra: 'live' }), configMap('stays')]),
        ]),
      );
      const uids = await user.uids(configMap('moved'));
      const move = ['install', 'new', user.chart(configMap('moved', {}, { key: 'new' })), '--from-release', 'old'];
      const audit = user.audit();
      const { stderr } = await exits(3, user.adopt(move));
      expect(audit.everyWrite()).to.eql([]);

      const without = user.chart(configMap('stays'));
      await follow(user, stderr, 'To move', without);
      await ok(user.adopt(move));
      await ok(user.helm(['upgrade', 'old', without]));
      await ok(user.helm(['uninstall', 'old']));
      expect(await user.uids(configMap('moved'))).to.eql(uids);
      expect((await user.get('configmap/moved')).data).to.eql({ key: 'new', extra: 'live' });
    });

    for (const driver of ['secret', 'configmap']) {
      it(`renames a release that is stored in ${driver}s, by its printed steps`, async () => {
        const user = await scenario({ helm });
        const objects = [configMap('a'), configMap('b')];
        const chart = user.chart(objects);
        await ok(user.helm(['install', 'old', chart], { env: { HELM_DRIVER: driver } }));
        const uids = await user.uids(objects);
        const move = ['new', chart, '--from-release', `${user.namespace}/old`];
        await follow(user, (await exits(3, user.adopt(move))).stderr, 'To rename');
        expect((await ok(user.adopt(move))).stdout).to.include('no longer exists');
        await ok(user.helmWithRenderer(['install', 'new', chart]));
        await exits(1, user.helm(['uninstall', 'old'], { env: { HELM_DRIVER: driver } }));
        expect(await user.uids(objects)).to.eql(uids);
      });
    }

    it("takes what the old manifest keeps, and only that release's objects", async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'old', user.chart(configMap('kept', { annotations: { [KEEP]: 'keep' } }))]));
      await ok(user.helm(['install', 'third', user.chart(configMap('foreign'))]));
      const { objects } = await exits(
        3,
        user.report(['new', user.chart([configMap('kept'), configMap('foreign')]), '--from-release=old']),
      );
      expect([objects.kept.state, objects.foreign.state]).to.eql(['adoptable', 'conflict']);
      expect((await ok(user.adopt(['new', user.chart(configMap('kept')), '--from-release=old']))).stderr).to.include(
        'takes it back',
      );
      await ok(user.helm(['uninstall', 'old']));
      expect((await user.get('configmap/kept')).metadata.annotations).to.include({
        'meta.helm.sh/release-name': 'new',
      });
    });
  });
}
