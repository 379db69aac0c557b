// Times `diff --all -A` and `verify --all -A` on 20 and on 200 releases of 25 objects. Prints Markdown rows.
import { strictEqual } from 'node:assert';
import { Cluster } from '../test/support/cluster.js';
import { ok } from '../test/support/exec.js';
import { scenario } from '../test/support/scenario.js';
import { median, observeOnce, timeOnce } from './measure.js';
import { populate } from './populate.js';

const PER_RELEASE = 25;
const ROUNDS = 3;

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const cluster = await Cluster.start({ audit: false });
const user = await scenario({ cluster, helm: 4 });
const growTo = await populate(user, 2 * PER_RELEASE);

console.log('| Work | Releases | Median | Requests | Memory |\n| --- | --- | --- | --- | --- |');
for (const releases of [20, 200]) {
  await growTo(releases);
  for (const command of ['diff', 'verify']) {
    const run = (env) => ok(user.adopt([command, '--all', '-A', '-o', 'json'], { env }));
    const check = ({ stdout }) => strictEqual(JSON.parse(stdout).summary.ok, releases);
    const contender = { prepare: () => ({ user, run, check }) };
    const { requests, megabytes } = await observeOnce(contender);
    const samples = [];
    while (samples.length < ROUNDS) samples.push(await timeOnce(contender));
    const cells = [releases, `${median(samples).toFixed(2)} s`, requests, `${Math.round(megabytes)} MB`];
    console.log(`| \`${command} --all -A\` | ${cells.join(' | ')} |`);
  }
}
await cluster.stop();
