import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Cluster } from '../../support/cluster.js';
import { afterTest, scenario } from '../../support/scenario.js';
import { inTerminal } from '../../support/terminal.js';
import { ROOT } from '../../support/tools.js';

const PAGE = join(ROOT, 'docs', 'tutorial.md');
const COMMAND_AND_OUTPUT = /^\$ (.*)\n((?:(?!\$ |```).*\n)*)/gm;

/** The page shows a terminal of 100 columns, and leaves out what differs from run to run. */
function asOnThePage(output, user) {
  return output
    .replaceAll('\r\n', '\n')
    .replaceAll(user.cluster.server, 'https://127.0.0.1:6443')
    .replaceAll(user.folder, '.')
    .replace(/^Deployment\/shop\/web: .*\n/gm, '')
    .replace(/generated=\d+/, 'generated=8')
    .replace(/^(?:(?:NAME|NAMESPACE|LAST DEPLOYED|DESCRIPTION|TEST SUITE):|Waiting for deployment) .*\n/gm, '');
}

describe('the tutorial', () => {
  it('has the real output of each of its commands @slow', async () => {
    const cluster = await (await Cluster.start({ audit: false, stock: false })).runPods();
    afterTest(() => cluster.stop());
    const user = await scenario({ cluster, helm: 4 });
    user.env.KUBECONFIG = user.kubeconfig({ name: 'demo', namespace: undefined });
    cpSync(join(ROOT, 'examples'), user.path('examples'), { recursive: true });

    const page = readFileSync(PAGE, 'utf8');
    const played = [];
    for (const [, command] of page.matchAll(COMMAND_AND_OUTPUT)) {
      const { stdout } = await inTerminal(user, command, { TERM: 'dumb', NO_COLOR: '1' }, undefined, 100);
      played.push(`$ ${command}\n${asOnThePage(stdout, user)}`);
    }
    const real = page.replace(COMMAND_AND_OUTPUT, () => played.shift());
    if (process.env.UPDATE_SNAPSHOT) writeFileSync(PAGE, real);
    expect(real).to.equal(readFileSync(PAGE, 'utf8'));

    const { metadata, spec, status } = await user.get('deployment/web', 'shop');
    expect([
      metadata.annotations['meta.helm.sh/release-name'],
      spec.template.spec.containers[0].image,
      status.readyReplicas,
    ]).to.eql(['web', 'nginx:1.27', 2]);
  });
});
