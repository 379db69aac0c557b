import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, deployment, helmMarks, secret } from '../../support/objects.js';
import { HELMS, lastLine, scenario } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

describe('output for review', () => {
  it('puts the verdict first in Markdown, with no Secret value and no way out for text', async () => {
    const user = await scenario();
    const hostile = '```\n</details><script>@team | [x](https://example.test)';
    await user.apply([secret('s'), configMap('a')]);
    const chart = user.chart([secret('s', {}, { password: 'hunter2-new' }), configMap('a', {}, { key: hostile })]);
    for (const [code, ...args] of [
      [4, 'diff', 'web', chart],
      [3, 'web', chart, '--dry-run'],
      [3, 'upgrade', '--install', 'web', chart, '--dry-run'],
    ]) {
      const { stdout } = await exits(code, user.adopt([...args, '-o', 'markdown']));
      expect(stdout).to.match(
        /^### Refused: 1 object.*\| refuse \| secret-overwrite \|.*--allow secret-overwrite=.*<details>/s,
      );
      expect(stdout).not.to.match(/hunter2|aHVudGVy/);
      expect(stdout.replace(/^(`{4,})diff\n.*^\1$/ms, '')).not.to.include('<script>');
    }
    const passes = await ok(user.adopt(['install', 'web', chart, '--dry-run', '--skip', 'secret/s', '-o', 'markdown']));
    expect(passes.stdout)
      .to.match(/^### Ready \(1 to adopt, 1 to update\)/)
      .and.include(`| adoptable | ConfigMap/${user.namespace}/a |`)
      .and.not.include('MANIFEST');
    const verified = await exits(4, user.adopt(['verify', 'web', chart, '-o', 'markdown']));
    expect(verified.stdout).to.match(/^### Failed: 2 of 2 objects.*\| failed \| Secret\//s);
    await exits(2, user.adopt(['install', 'web', chart, '-o', 'markdown']));
    expect((await user.get('configmap/a')).metadata).not.to.have.property('labels');
  });

  it('ends a long table with the refusal and its remedy, and --quiet keeps only that', async () => {
    const user = await scenario();
    const objects = configMaps(200);
    const path = `/api/v1/namespaces/${user.namespace}/configmaps`;
    const owner = (index) => helmMarks(index < 30 ? 'other' : 'web', user.namespace);
    await Promise.all(
      objects.map(({ metadata }, index) => user.cluster.request('POST', path, configMap(metadata.name, owner(index)))),
    );
    const file = user.manifest(objects);
    const { stdout } = await exits(3, user.run('sh', ['-c', 'kubectl-adopt web -f "$0" 2>&1', file]));
    const screen = stdout.trimEnd().split('\n').slice(-22).join('\n');
    expect(screen)
      .to.include('Refused: 30 objects')
      .and.include('and 21 more')
      .and.include(`--from-release ${user.namespace}/other`);
    expect(lastLine({ stdout })).to.match(/^adoptable=0 owned=170/);
    expect((await exits(3, user.adopt(['web', '-f', file, '--quiet']))).stdout).not.to.match(/^owned/m);
    expect((await ok(user.adopt(['web', '-f', user.manifest(objects.slice(30)), '--quiet']))).output).to.match(
      /^adopted=0 owned=170 [^\n]*\n$/,
    );
  });

  for (const helm of HELMS) {
    it(`runs the CI script of the manual, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      const script = /```sh\n(.*?)```/s
        .exec(readFileSync(join(ROOT, 'docs', 'ci.md'), 'utf8'))[1]
        .replaceAll('shop', user.namespace);
      const run = (stage, objects) => {
        cpSync(user.chart(objects), user.path('chart'), { recursive: true });
        return user.run('sh', [user.write('ci.sh', script), stage]);
      };
      await user.apply([deployment('web'), secret('s')]);
      const uids = await user.uids(deployment('web'));
      const next = deployment('web', { container: { image: 'app:2' } });
      await exits(3, run('review', [next, secret('s', {}, { password: 'default' })]));
      expect(readFileSync(user.path('plan.md'), 'utf8')).to.match(/^### Refused/);
      await ok(run('review', [next, secret('s')]));
      expect(readFileSync(user.path('plan.md'), 'utf8')).to.match(/^### Ready/);
      await ok(run('deploy', [next, secret('s')]));
      const { metadata, spec } = await user.get('deployment/web');
      expect([[metadata.uid], spec.template.spec.containers[0].image]).to.eql([uids, 'app:2']);
    });
  }
});
