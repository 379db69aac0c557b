import { expect } from 'chai';
import { ok } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { HELMS, scenario, toYaml } from '../support/scenario.js';
import { adopts, useTool } from './support.js';

describe('helmfile', () => {
  for (const helm of HELMS) {
    it(`writes nothing in \`template\` and adopts in \`sync\`, on Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      useTool(user, 'helmfile', 'helmfile');
      await ok(user.adopt(['setup']));
      const namespace = await user.addNamespace(`${user.namespace}-shop`);
      const helmfile = (command, name, chart) => {
        const releases = [{ name, namespace, chart }];
        user.write('helmfile.yaml', toYaml({ helmDefaults: { postRenderer: 'kubectl-adopt' }, releases }));
        return user.run('helmfile', [command], { env: { HELMFILE_UPGRADE_NOTICE_DISABLED: 'true' } });
      };

      await user.apply(configMap('settings', { namespace }));
      const audit = user.audit();
      const { stdout } = await ok(helmfile('template', 'preview', user.chart(configMap('settings'))));
      expect(stdout).to.include('name: settings');
      expect(audit.everyWrite()).to.eql([]);

      await adopts(user, (name, chart) => helmfile('sync', name, chart), namespace);
    });
  }
});
