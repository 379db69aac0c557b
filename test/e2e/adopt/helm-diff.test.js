import { symlinkSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { filesOf } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, secret } from '../../support/objects.js';
import { RENDERER, scenario } from '../../support/scenario.js';
import { onBothHelms } from '../../support/serving.js';
import { tool } from '../../support/tools.js';

/** Runs `helm template` as helm-diff does: from a program named `diff`, whose first argument is `upgrade`. */
async function imitateHelmDiff(user) {
  await ok(user.adopt(['setup']));
  symlinkSync(tool('node'), user.path('bin', 'diff'));
  const run = "require('node:child_process').spawnSync('helm', process.argv.slice(2), { stdio: 'inherit' }).status";
  user.write('upgrade', `process.exitCode = ${run};`);
  const validated = user.major === 3 ? '--validate' : '--dry-run=server';
  return { validated, render: (...args) => user.run('diff', ['upgrade', 'template', 'web', ...args, ...RENDERER]) };
}

describe('a render for helm-diff', () => {
  it(
    "names the flags that get a first adoption past Helm's check, which are those that export writes",
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const { validated, render } = await imitateHelmDiff(user);
      await user.apply([configMap('settings'), secret('login')]);
      await ok(user.adopt(['export', '--split', '--to', 'all']));
      const chart = user.path('all', 'charts', 'unused');
      const { stderr } = await exits(1, render(chart, validated));
      const { diffArgs } = parse(/diffArgs: \[.*?\]/.exec(stderr)[0]);
      expect(parse(filesOf(user.path('all'))['helmfile.yaml']).helmDefaults).to.deep.include({ diffArgs });

      const { stdout } = await ok(render(chart, validated, ...diffArgs.slice(0, 2)));
      expect(stdout).to.include(btoa('hunter2-live'));
      expect((await user.get('configmap/settings')).metadata).not.to.have.property('labels');
    }),
  );

  it(
    'has the guard of the stored manifest, also when it is not validated',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const { render } = await imitateHelmDiff(user);
      const chart = user.chart(configMap('settings'));
      await user.apply(configMap('settings'));
      await ok(user.helmWithRenderer(['install', 'web', chart]));
      const stored = await ok(user.helm(['get', 'manifest', 'web']));
      const { stdout } = await ok(render(chart, '--is-upgrade'));
      expect(stdout.trim()).to.equal(stored.stdout.trim()).and.include('kubectl-adopt/guarded');
    }),
  );
});
