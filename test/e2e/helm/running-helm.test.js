import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { configMap, deployment } from '../../support/objects.js';
import { HELMS, scenario } from '../../support/scenario.js';
import { tool } from '../../support/tools.js';

describe('the Helm that runs decides about a flag', () => {
  for (const helm of HELMS) {
    it(`and rejects one of the other major before any write: Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await user.apply(deployment('web'));
      const chart = user.chart(deployment('web', { labels: { app: 'new' } }));
      const foreign = helm === 3 ? '--force-conflicts' : '--recreate-pods';
      const rejects = async (...args) => {
        const audit = user.audit();
        expect((await exits(2, user.adopt([...args, foreign]))).stderr).to.include(`unknown flag: ${foreign}`);
        expect(audit.everyWrite()).to.eql([]);
      };
      await rejects('upgrade', '--install', 'web', chart, '--recreate=deploy/web');
      await ok(deploy(user, user.chart([deployment('web'), configMap('a')])));
      await rejects('rollback', 'web', '--as-found');
    });
  }

  it('and one that only its help lists is passed on with its value', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
    await ok(user.helm(['upgrade', 'web', user.chart(configMap('a', {}, { key: 'next' }))]));
    const newer = user.write(
      'helm-newer',
      `#!/bin/bash
[[ " $* " == *" --help "* ]] && echo "      --ticket string   the change ticket"
for word; do [[ $word == --ticket=* ]] && echo "$word" >> ${user.path('tickets')} || rest+=("$word"); done
exec ${tool('helm3')} "\${rest[@]}"
`,
      0o700,
    );
    await ok(user.adopt(['rollback', 'web', '--ticket', '7', '1'], { env: { HELM_BIN: newer } }));
    expect((await user.get('configmap/a')).data).to.eql({ key: 'value' });
    expect(readFileSync(user.path('tickets'), 'utf8')).to.include('--ticket=7');
  });
});
