import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { afterTest, RENDERER, scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';
import { adopts, repository, VERSION, withNpm } from './support.js';

describe('npm', () => {
  async function npmUser() {
    const user = withNpm(await scenario({ helm: 4, installed: false }));
    afterTest(() => rmSync(user.folder, { recursive: true }));
    const source = await repository(user);
    return { user, source, address: `git+${pathToFileURL(source)}` };
  }

  it('packs a fresh clone, and installs the tarball globally', async () => {
    const { user, source } = await npmUser();
    await ok(user.run('npm', ['pack', '--pack-destination', user.folder], { cwd: source }));
    rmSync(source, { recursive: true });
    await ok(user.run('npm', ['install', '--global', `./kubectl-adopt-${VERSION}.tgz`]));
    await adopts(user, (name, chart) => user.kubectl(['adopt', name, chart]));
    await ok(user.kubectl(['adopt', 'setup']));
    await adopts(user, (name, chart) => user.helm(['install', name, chart, ...RENDERER]));
    expect((await ok(user.kubectl(['__complete', 'adopt', 'ver']))).stdout).to.match(/^verify\t/);
  });

  it('installs from git into a project, with the types and the schema', async () => {
    const { user, address } = await npmUser();
    const cwd = user.path('project');
    mkdirSync(cwd);
    user.write('project/package.json', '{"type": "module"}');
    await ok(user.run('npm', ['install', address], { cwd }));
    await adopts(user, (name, chart) => user.run(join(cwd, 'node_modules', '.bin', 'kubectl-adopt'), [name, chart]));
    expect(readdirSync(join(cwd, 'node_modules', 'kubectl-adopt', 'dist'))).to.include.members([
      'THIRD-PARTY-NOTICES.txt',
      'kubectl-adopt.cdx.json',
    ]);

    const title = await ok(user.run('node', ['-p', 'require("kubectl-adopt/report.schema.json").title'], { cwd }));
    expect(title.stdout).to.equal('kubectl-adopt report\n');
    const source = [
      "import type { Plan } from 'kubectl-adopt';",
      "export const right = (plan: Plan) => plan.objects[0]?.state === 'adopted';",
      "export const wrong = (plan: Plan) => plan.objects[0]?.state === 'stolen';",
    ];
    user.write('project/use.ts', source.join('\n'));
    const tsc = [join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc'), '--noEmit', '--module', 'nodenext', 'use.ts'];
    const { stdout } = await exits(2, user.run('node', tsc, { cwd }));
    expect(stdout).to.match(/^use\.ts\(3,\d+\): error TS2367: .*\n$/);
  });

  it('installs from git globally, with --install-links', async () => {
    const { user, address } = await npmUser();
    await ok(user.run('npm', ['install', '--global', '--install-links', address]));
    await adopts(user, (name, chart) => user.kubectl(['adopt', name, chart]));
  });
});
