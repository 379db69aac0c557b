// Times `rehearse` against starting a server and running its Helm commands by hand, and prints the Markdown row.
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Cluster } from '../test/support/cluster.js';
import { exits, ok } from '../test/support/exec.js';
import { deployment, failing, service } from '../test/support/objects.js';
import { lastLine, scenario, toYaml } from '../test/support/scenario.js';
import { tool } from '../test/support/tools.js';
import { median, timeOnce } from './measure.js';
import { configMaps, RELEASE, secrets, times } from './objects.js';

const TARGET = 3;
const OBJECTS = [
  ...times(5, (index) => [deployment(`web-${index}`), service(`web-${index}`)]).flat(),
  ...configMaps(30),
  ...secrets(10),
];

const options = { rounds: { type: 'string', default: '3' }, helm: { type: 'string', default: '4' } };
const { rounds, helm } = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]),
);
if (!(rounds >= 1) || ![3, 4].includes(helm)) {
  console.error('Usage: node bench/rehearse.js [--rounds N] [--helm 3|4]');
  process.exit(2);
}

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const source = await Cluster.start({ audit: false });

const rehearsal = {
  async prepare() {
    const user = await scenario({ cluster: source, helm });
    mkdirSync(user.path('assets'));
    for (const name of ['etcd', 'kube-apiserver', 'kube-controller-manager'])
      symlinkSync(tool(name), user.path('assets', name));
    await user.apply(OBJECTS);
    const args = ['rehearse', RELEASE, user.chart(OBJECTS)];
    return {
      user,
      run: () => ok(user.adopt(args, { env: { KUBEBUILDER_ASSETS: user.path('assets') } })),
      check: (result) => {
        if (!/ adopted=50 .* passed=5 failed=0 lost=0$/.test(lastLine(result))) throw new Error(result.output);
      },
    };
  },
};

/** The same server and the same five commands, with no controllers, no copy, no adoption and no check. */
const byHand = {
  async prepare() {
    const user = await scenario({ cluster: source, helm });
    const chart = user.chart(OBJECTS);
    cpSync(chart, user.path('broken'), { recursive: true });
    user.write('broken/templates/failing.yaml', toYaml(failing));
    const run = async () => {
      const scratch = await Cluster.start({ audit: false, stock: false });
      const env = { KUBECONFIG: user.write('scratch', toYaml(scratch.kubeconfig())) };
      const commands = [
        [0, 'upgrade', '--install', RELEASE, chart],
        [0, 'upgrade', '--install', RELEASE, chart],
        [1, 'upgrade', RELEASE, user.path('broken'), user.atomic, '--timeout=500ms'],
        [0, 'rollback', RELEASE, '1'],
        [0, 'uninstall', RELEASE],
      ];
      for (const [code, ...args] of commands) await exits(code, user.helm(args, { env }));
      await scratch.stop();
    };
    return { user, run };
  },
};

const samples = new Map([rehearsal, byHand].map((contender) => [contender, []]));
for (let round = 0; round < rounds; round++) {
  // In the opposite order each round, so that drift in the machine falls on both alike.
  for (const [contender, seconds] of round % 2 ? [...samples].reverse() : samples)
    seconds.push(await timeOnce(contender));
}
const [ours, theirs] = [...samples.values()].map(median);
const ratio = ours / theirs;
const cells = [
  `Rehearse ${OBJECTS.length} objects, Helm ${helm}`,
  `under ${TARGET}× starting the server and running Helm by hand`,
  `${ratio.toFixed(2)}× (${ours.toFixed(1)} s against ${theirs.toFixed(1)} s)`,
  ratio < TARGET ? 'met' : '**missed**',
];
console.log(`| ${cells.join(' | ')} |`);
await source.stop();
