// Times `scan -A` against `kubectl get` of all kinds at 10,000 objects, and alone at 100,000. Prints Markdown rows.
import { deepStrictEqual } from 'node:assert';
import { parseArgs } from 'node:util';
import { Cluster } from '../test/support/cluster.js';
import { ok } from '../test/support/exec.js';
import { scenario } from '../test/support/scenario.js';
import { median, observeOnce, timeOnce } from './measure.js';
import { PER_NAMESPACE, populate } from './populate.js';

const TARGETS = { faster: 3, linear: 11, megabytes: 400 };

const options = { rounds: { type: 'string', default: '3' }, scale: { type: 'string', default: '1' } };
const { values } = parseArgs({ options });
const [rounds, scale] = [Number(values.rounds), Number(values.scale)];
if (!(rounds >= 1 && scale > 0)) {
  console.error('Usage: node bench/scan.js [--rounds N] [--scale FRACTION]');
  process.exit(2);
}

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const cluster = await Cluster.start({ audit: false });
const user = await scenario({ cluster, helm: 4 });
const growTo = await populate(user);
const { stdout } = await ok(user.kubectl(['api-resources', '--verbs=list', '-o', 'name']));
const kinds = stdout.trim().replaceAll('\n', ',');

function scan(namespaces) {
  const half = (namespaces * PER_NAMESPACE) / 2;
  // The namespaces are unmanaged too, with that of the user.
  const expected = { helm: half, managed: 0, unmanaged: half + namespaces + 1, orphaned: 0, contested: 0, missing: 0 };
  const check = ({ stdout }) => {
    const { generated, ...summary } = JSON.parse(stdout).summary;
    deepStrictEqual(summary, expected);
  };
  return { prepare: () => ({ user, run: (env) => ok(user.adopt(['scan', '-A', '-o', 'json'], { env })), check }) };
}

function get(...flags) {
  const run = () => ok(user.kubectl(['get', kinds, '-A', ...flags], { stdio: ['ignore', 'ignore', 'pipe'] }));
  return { prepare: () => ({ user, run }) };
}

/** Grows the cluster, and times the contenders in turns. The run that counts requests also warms the server up. */
async function measure(namespaces, others) {
  console.error(`Creating ${namespaces * PER_NAMESPACE} objects`);
  await growTo(namespaces);
  const contenders = [scan(namespaces), ...others];
  const observed = await observeOnce(contenders[0]);
  const samples = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) samples[index].push(await timeOnce(contender));
    console.error(`Round ${round + 1}: ${samples.map((all) => `${all.at(-1).toFixed(2)} s`).join(', ')}`);
  }
  const label = `\`scan -A -o json\`, ${(namespaces * PER_NAMESPACE).toLocaleString('en')} objects`;
  return { label, ...observed, seconds: samples.map(median) };
}

const namespaces = Math.max(1, Math.round((10_000 * scale) / PER_NAMESPACE));
const small = await measure(namespaces, [get('-o', 'json', '--show-managed-fields'), get()]);
const large = await measure(namespaces * 10, []);
await cluster.stop();

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const verdict = (met) => (met ? 'met' : '**missed**');
const [ours, ...theirs] = small.seconds;
row('Work', 'Target', 'Result', 'Verdict');
row('---', '---', '---', '---');
for (const [index, form] of [
  '`kubectl get -o json` of all kinds',
  "`kubectl get`'s tables, which show no owner",
].entries()) {
  const ratio = theirs[index] / ours;
  const result = `${ratio.toFixed(2)}× faster (${ours.toFixed(2)} s and ${theirs[index].toFixed(2)} s)`;
  row(small.label, `at least ${TARGETS.faster}× faster than ${form}`, result, verdict(ratio >= TARGETS.faster));
}
const growth = large.seconds[0] / ours;
const grown = `${growth.toFixed(2)}× (${large.seconds[0].toFixed(2)} s, ${large.requests} requests)`;
row(large.label, `at most ${TARGETS.linear}× the time of a tenth as many`, grown, verdict(growth <= TARGETS.linear));
const { megabytes } = large;
row(
  large.label,
  `under ${TARGETS.megabytes} MB`,
  `${Math.round(megabytes)} MB`,
  verdict(megabytes < TARGETS.megabytes),
);
