import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap, helmMarks } from '../support/objects.js';
import { scenario } from '../support/scenario.js';
import { inTerminal } from '../support/terminal.js';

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
