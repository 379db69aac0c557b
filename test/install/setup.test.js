import { existsSync, readdirSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { RENDERER, scenario } from '../support/scenario.js';
import { tool } from '../support/tools.js';
import { adopts, useTool } from './support.js';

describe('setup', () => {
  const plugins = (user) => readdirSync(user.path('helm', 'data', 'plugins'));
  const install = (user, env) => (name, chart) => user.helm(['install', name, chart, ...RENDERER], { env });

  it('can be repeated and reversed', async () => {
    const user = await scenario({ helm: 4 });
    await ok(user.adopt(['setup']));
    await ok(user.adopt(['setup']));
    expect(plugins(user)).to.have.length(1);
    await adopts(user, install(user));

    await ok(user.adopt(['setup', '--remove']));
    expect(plugins(user)).to.eql([]);
    await exits(1, install(user)('web', user.chart(configMap('a'))));
    expect((await ok(user.adopt(['setup', '--remove']))).stdout).to.include('not registered');
  });

  it('writes nothing for Helm 3', async () => {
    const user = await scenario({ helm: 3 });
    expect((await ok(user.adopt(['setup']))).stdout).to.include('needs no set-up');
    expect(existsSync(user.path('helm', 'data', 'plugins'))).to.equal(false);
  });

  it("leaves someone else's plugin of the same name alone", async () => {
    const user = await scenario({ helm: 4 });
    user.write('helm/data/plugins/theirs/plugin.yaml', 'name: kubectl-adopt\nversion: 1.0.0\ncommand: echo\n');
    expect((await exits(1, user.adopt(['setup']))).stderr).to.include('holds another plugin');
    await ok(user.adopt(['setup', '--remove']));
    expect(plugins(user)).to.eql(['theirs']);
  });

  describe('with a Helm 3 that shares the folder', () => {
    async function shared(isOnPath) {
      const user = await scenario({ helm: 4 });
      user.env.HELM_DATA_HOME = user.path("ada's data");
      user.write("ada's data/plugins/hello/plugin.yaml", 'name: hello\nversion: 1.0.0\ncommand: echo hello\n');
      if (isOnPath) useTool(user, 'helm3', 'helm3');
      const { stderr } = await exits(isOnPath ? 3 : 0, user.adopt(['setup']));
      expect(stderr).to.include('a Helm 3 that shares');
      await exits(isOnPath ? 0 : 1, user.run(tool('helm3'), ['hello']));
      return { user, remedy: stderr.match(/^ {2}.*/gm).join('\n') };
    }

    for (const isOnPath of [true, false])
      it(`${isOnPath ? 'refuses' : 'warns if it is not on PATH'}, and the remedy leaves both Helms with their plugins`, async () => {
        const { user, remedy } = await shared(isOnPath);
        const { stdout } = await ok(user.run('sh', ['-ec', `${remedy}\necho "$HELM_DATA_HOME"; echo "$HELM_PLUGINS"`]));
        const [HELM_DATA_HOME, HELM_PLUGINS] = stdout.trimEnd().split('\n').slice(-2);
        const env = { HELM_DATA_HOME, HELM_PLUGINS };
        await adopts(user, install(user, env));
        await ok(user.helm(['hello'], { env }));
        expect((await ok(user.adopt(['setup'], { env }))).stderr).to.equal('');
        await ok(user.helm(['plugin', 'uninstall', 'hello'], { env }));
        await ok(user.run(tool('helm3'), ['hello']));
      });

    it('warns under Helm 3 too, and --remove mends it from there', async () => {
      const { user } = await shared(false);
      useTool(user, 'helm', 'helm3');
      expect((await ok(user.adopt(['setup']))).stderr).to.include('a Helm 3 that shares');
      await ok(user.adopt(['setup', '--remove']));
      await ok(user.helm(['hello']));
    });
  });
});
