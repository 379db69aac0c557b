// Times kubectl-adopt and its baselines on one real API server, and prints Markdown.
import { cpus, release, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { Cluster } from '../test/support/cluster.js';
import { ok } from '../test/support/exec.js';
import { scenario } from '../test/support/scenario.js';
import { tool } from '../test/support/tools.js';
import { contenders } from './contenders.js';
import { deploys } from './deploys.js';
import { median, observeOnce, timeOnce } from './measure.js';
import { ROWS } from './targets.js';

const USAGE = `Usage: npm run bench -- [--only ${Object.keys(ROWS).join('|')}]... [--rounds N] [--scale FRACTION]`;
const DEFAULT_ROUNDS = 3;
/** Runs of well under a second are noisy and cheap, so they get more rounds. */
const QUICK_ROUNDS = 41;
/** Rows that are measured together. The large ones come last, so that they do not weigh on the others. */
const STAGES = [
  ['owned'],
  ['post-render'],
  ['upgrade3', 'renderer3'],
  ['upgrade4', 'renderer4'],
  ['first3', 'stored3'],
  ['first4', 'stored4'],
  ['far-upgrade3'],
  ['far-upgrade4'],
  ['far-first3', 'far-stored3'],
  ['far-first4', 'far-stored4'],
  ['no-preflight'],
  ['adopt', 'many'],
  ['crowded'],
];

function readOptions() {
  try {
    const text = { type: 'string' };
    const { values } = parseArgs({ options: { only: { ...text, multiple: true }, rounds: text, scale: text } });
    const { only = Object.keys(ROWS), rounds, scale = 1 } = values;
    if (!only.every((name) => Object.hasOwn(ROWS, name))) throw new Error('--only names no row');
    if (rounds !== undefined && !/^[1-9]\d*$/.test(rounds)) throw new Error('--rounds needs a whole number');
    if (!(Number(scale) > 0)) throw new Error('--scale needs a number above 0');
    return { only, rounds: rounds && Number(rounds), scale: Number(scale) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** Takes turns, in the opposite order each round, so that drift in the machine falls on all alike. */
async function measureTogether(entries, rounds) {
  const results = {};
  const roundsOf = (contender) => rounds ?? contender.rounds ?? (contender.quick ? QUICK_ROUNDS : DEFAULT_ROUNDS);
  for (const [name, contender] of entries) {
    console.error(`${name}: counting requests`);
    results[name] = { label: contender.label, samples: [], ...(await observeOnce(contender)) };
  }
  for (let round = 0; entries.some(([, contender]) => round < roundsOf(contender)); round++) {
    for (const [name, contender] of round % 2 ? entries.toReversed() : entries) {
      if (round >= roundsOf(contender)) continue;
      const { samples } = results[name];
      samples.push(await timeOnce(contender));
      results[name].seconds = median(samples);
      console.error(`${name}: round ${round + 1}, ${samples.at(-1).toFixed(3)} s`);
    }
  }
  return results;
}

function printTable(head, rows) {
  console.log(`${[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}

async function describeMachine(cluster) {
  const user = await scenario({ cluster, helm: 4 });
  const line = async (running) => (await ok(running)).stdout.trim();
  const { clientVersion, serverVersion } = JSON.parse(await line(user.kubectl(['version', '-o', 'json'])));
  const [, etcd] = /Version: (\S+)/.exec(await line(user.run(tool('etcd'), ['--version'])));
  return [
    `${cpus().length} × ${cpus()[0]?.model}, ${(totalmem() / 2 ** 30).toFixed(1)} GiB, ${process.platform} ${release()} ${process.arch}.`,
    `${await line(user.adopt(['--version']))}, Node ${await line(user.run('node', ['--version']))},`,
    `kube-apiserver ${serverVersion.gitVersion}, etcd ${etcd}, kubectl ${clientVersion.gitVersion},`,
    `Helm ${await line(user.helm(['version', '--short']))}.`,
  ].join('\n');
}

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const { only, rounds, scale } = readOptions();
const cluster = await Cluster.start({ audit: false });
const all = { ...deploys(cluster, scale), ...contenders(cluster, scale) };
const results = {};
for (const stage of STAGES) {
  const needed = new Set(stage.filter((row) => only.includes(row)).flatMap((row) => ROWS[row].needs));
  Object.assign(
    results,
    await measureTogether(
      Object.entries(all).filter(([name]) => needed.has(name)),
      rounds,
    ),
  );
}

printTable(
  ['Work', 'Median', 'Range', 'Rounds', 'Requests', 'Peak memory'],
  Object.keys(all)
    .filter((name) => results[name])
    .map((name) => {
      const { label, seconds, samples, requests, megabytes } = results[name];
      const range = `${Math.min(...samples).toFixed(3)} to ${Math.max(...samples).toFixed(3)} s`;
      const memory = megabytes ? `${Math.round(megabytes)} MB` : 'not measured';
      return [label, `${seconds.toFixed(3)} s`, range, samples.length, Math.round(requests), memory];
    }),
);
printTable(
  ['Work', 'Target', 'Result', 'Verdict'],
  only.flatMap((row) =>
    Object.entries(ROWS[row].targets).map(([target, judge]) => {
      const [figure, met] = judge(results);
      return [results[row].label, target, figure, met === undefined ? '' : met ? 'met' : '**missed**'];
    }),
  ),
);
if (scale !== 1) console.log(`Amounts are scaled by ${scale}; the targets are meant for full size.\n`);
console.log(await describeMachine(cluster));
cluster.stop();
