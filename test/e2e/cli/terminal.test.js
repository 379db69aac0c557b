import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, helmMarks, secret } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';
import { inTerminal } from '../../support/terminal.js';

const ESCAPE = '\u001b';
const COLOUR = new RegExp(`${ESCAPE}\\[3\\dm`);

describe('the terminal', () => {
  it('shows progress and colour on a terminal only, and no colour with NO_COLOR', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const args = ['web', user.chart(configMap('a')), '--dry-run'];
    const line = `kubectl-adopt ${args.join(' ')}`;
    expect((await ok(inTerminal(user, line))).stdout)
      .to.include('Rendering the chart')
      .and.match(COLOUR);
    expect((await ok(inTerminal(user, line, { NO_COLOR: '1' }))).stdout)
      .to.include('adoptable=1')
      .and.not.match(COLOUR);
    expect((await ok(user.adopt(args))).output)
      .not.to.include(ESCAPE)
      .and.not.include('Rendering');
  });

  it('gets no line that is wider than itself but a command, and all the words of the piped output @slow', async () => {
    const user = await scenario();
    const name = 'a-service-with-a-name-that-is-as-long-as-real-ones';
    const app = (container) => deployment(name, { container });
    await user.apply([app({ ports: [{ containerPort: 80 }] }), configMap(name), secret(name)]);
    const chart = user.chart([
      app({ name: 'main', ports: [{ containerPort: 8080 }] }),
      configMap(name),
      secret(name, {}, { password: 'new' }),
    ]);
    const screen = async (line, columns) => {
      const { stdout } = await inTerminal(user, line, { TERM: 'dumb' }, undefined, columns);
      return stdout.split('\r\n');
    };
    const letters = (text) => [...text.replace(/\s/g, '')].sort().join('');
    const calls = ['scan -o wide', `upgrade --install web ${chart}`, `verify web ${chart}`];
    for (const [index, call] of [...calls, `diff web ${chart}`, '--help'].entries()) {
      const columns = index % 2 ? 60 : 80;
      const lines = await screen(`kubectl-adopt ${call}`, columns);
      const wide = lines.filter((line) => line.length > columns && !/^ *(?:`?kubectl |helm |--)/.test(line));
      expect(wide, call).to.eql([]);
      if (!calls.includes(call)) continue;
      const piped = (await user.adopt(call.split(' '))).output;
      expect(letters(lines.join(''))).to.equal(letters(piped));
      expect(Math.max(...piped.split('\n').map(({ length }) => length))).to.be.above(columns);
      for (const [flags] of piped.matchAll(/(?<=^ {2})--.*/gm)) expect(lines).to.include(`  ${flags}`);
    }
    const json = await screen('kubectl-adopt scan -o json', 40);
    expect(JSON.parse(json.join('\n')).summary.unmanaged).to.equal(3);

    const refusal = await screen(`helm install web ${chart} --post-renderer kubectl-adopt`, 70);
    const ours = refusal.slice(refusal.findIndex((line) => line.startsWith('Refused')));
    expect(ours).to.have.length.above(5);
    expect(ours.filter((line) => line.length > 70 && !/^ *(?:--|kubectl |: )/.test(line))).to.eql([]);
  });

  it('is offered the five usual commands first', async () => {
    const { stdout } = await ok((await scenario()).adopt(['--help']));
    const [, first] = /START HERE\n(.*?)\n\n/s.exec(stdout);
    expect(first.match(/(?<=^ {2})\w+/gm)).to.eql(['scan', 'diff', 'upgrade', 'verify', 'rollback']);
  });

  it("lets no control character from the cluster through, and shows Helm 4's refusal", async () => {
    const user = await scenario({ helm: 4 });
    const marked = configMap('a', helmMarks(`evil${ESCAPE}[2J\u009b\nadopted=1`, user.namespace));
    await user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, marked);
    const chart = user.chart(configMap('a'));
    for (const format of [[], ['-o', 'json'], ['-o', 'yaml']]) {
      const { output } = await exits(3, user.adopt(['web', chart, ...format]));
      expect(output)
        .to.include('evil')
        .and.not.include(ESCAPE)
        .and.not.include('\u009b')
        .and.not.match(/^\s*adopted=1/m);
    }
    await ok(user.adopt(['setup']));
    const { stdout } = await inTerminal(user, `helm install web ${chart} --post-renderer kubectl-adopt`);
    expect(stdout).to.include('Refused: 1 object belongs to someone else').and.not.include(`${ESCAPE}[2J`);
  });
});
