import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, crd, failing, installCrd, secret, widget } from '../../support/objects.js';
import { HELMS, KEEP, RECORD, scenario } from '../../support/scenario.js';

for (const helm of HELMS) {
  describe(`the guard, Helm ${helm}`, () => {
    const objects = [configMap('data'), widget('custom')];

    async function estate() {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply(objects);
      const uids = await user.uids(objects);
      const survives = async () => expect(await user.uids(objects)).to.eql(uids);
      return { user, survives, chart: user.chart([...objects, configMap('fresh')]) };
    }

    it('holds through a failed atomic install', async () => {
      const { user, survives } = await estate();
      const { stderr } = await exits(
        1,
        user.helmWithRenderer(['install', 'web', user.chart([...objects, configMap('fresh'), failing]), user.atomic]),
      );
      expect(stderr).to.include('has been uninstalled');
      expect(await user.get('configmap/fresh')).to.equal(undefined);
      await survives();
    });

    it('holds through a failed atomic upgrade, a rollback and an uninstall', async () => {
      const { user, survives, chart } = await estate();
      await ok(user.helm(['install', 'web', user.chart(configMap('first'))]));
      const broken = user.chart([configMap('first'), ...objects, failing]);
      expect((await exits(1, user.helmWithRenderer(['upgrade', 'web', broken, user.atomic]))).stderr).to.include(
        'rolled back',
      );
      await survives();
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.helm(['rollback', 'web', '1']));
      await survives();
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.get('configmap/fresh')).to.equal(undefined);
      await survives();
    });

    it('ends with unguard and the next upgrade', async () => {
      const { user, chart } = await estate();
      await ok(user.helmWithRenderer(['install', 'web', chart]));
      expect((await ok(user.report(['unguard', 'web']))).report.summary).to.include({ unguarded: 2, unchanged: 1 });
      expect((await ok(user.report(['unguard', 'web']))).report.summary).to.include({ unguarded: 0 });
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.uids(objects)).to.eql([]);
    });

    it('comes back after an upgrade that ran without the post-renderer', async () => {
      const { user, survives, chart } = await estate();
      await ok(user.helmWithRenderer(['install', 'web', chart]));
      await ok(user.helm(['upgrade', 'web', chart]));
      expect((await exits(4, user.adopt(['verify', 'web', '--deployed']))).stdout).to.include('guard');
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.adopt(['verify', 'web', '--deployed']));
      await ok(user.helm(['uninstall', 'web']));
      await survives();
    });

    it('outlives an upgrade that replaces objects whole', async () => {
      const { user, survives, chart } = await estate();
      const replace = helm === 3 ? ['--force'] : ['--force-replace', '--server-side=false'];
      await ok(user.helmWithRenderer(['install', 'web', chart, ...replace]));
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      expect((await user.get('configmap/data')).metadata.annotations).to.have.property(RECORD);
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.helm(['uninstall', 'web']));
      await survives();
    });

    it('is left out with --no-guard', async () => {
      const { user, chart } = await estate();
      await ok(user.helmWithRenderer(['install', 'web', chart, '--post-renderer-args=--no-guard']));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.uids(objects)).to.eql([]);
    });

    it("leaves the user's and the chart's own keep alone", async () => {
      const user = await scenario({ helm });
      const keep = { annotations: { [KEEP]: 'keep' } };
      await user.apply([configMap('users', keep), configMap('charts')]);
      const rendered = [configMap('users'), configMap('charts', keep)];
      const chart = user.chart(rendered);
      await ok(user.helmWithRenderer(['install', 'web', chart]));
      await ok(user.adopt(['unguard', 'web']));
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await ok(user.helm(['uninstall', 'web']));
      expect((await user.live(rendered)).map(({ metadata }) => metadata.annotations[KEEP])).to.eql(['keep', 'keep']);
    });

    it('keeps an adopted CRD, and so its resources, through an uninstall', async () => {
      const user = await scenario({ helm });
      const group = `${user.namespace}.test`;
      const both = [crd(group), widget('w', {}, group)];
      await installCrd(user, both[0]);
      await user.apply(both[1]);
      const uids = await user.uids(both);
      await ok(user.helmWithRenderer(['install', 'web', user.chart(both[0])]));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.uids(both)).to.eql(uids);
    });

    it('loses nothing when a failed atomic upgrade renames a kept Secret, though Helm 3 cannot roll that back', async () => {
      const user = await scenario({ helm });
      await user.apply(secret('old'));
      const uids = await user.uids(secret('old'));
      await ok(user.helmWithRenderer(['install', 'web', user.chart(secret('old'))]));
      const { stderr } = await exits(
        1,
        user.helmWithRenderer(['upgrade', 'web', user.chart([secret('new'), failing]), user.atomic]),
      );
      expect(stderr).to.match(
        helm === 3 ? /no Secret with the name "old" found|rolled back/ : /rolled back|original object Secret/,
      );
      expect(await user.uids(secret('old'))).to.eql(uids);
      await ok(user.helmWithRenderer(['upgrade', 'web', user.chart(secret('old'))]));
    });
  });
}
