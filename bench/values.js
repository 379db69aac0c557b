// Measures `values`: its speed on two charts of our own, or with --charts FOLDER how many settings it recovers.
// That folder holds each chart as NAME/, and beside it NAME.yaml: a list of settings, each a piece of a values file.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { parse, parseAllDocuments } from 'yaml';
import { Cluster } from '../test/support/cluster.js';
import { ok } from '../test/support/exec.js';
import { scenario, toYaml } from '../test/support/scenario.js';
import { KUBERNETES } from '../test/support/tools.js';
import { CREATED_SETTINGS, isMap, largeChart, merged } from '../test/support/value-charts.js';

const options = {
  charts: { type: 'string' },
  only: { type: 'string', default: '' },
  helm: { type: 'string', default: '3' },
  verbose: { type: 'boolean' },
};
const { charts, only, helm, verbose } = parseArgs({ options }).values;

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
const cluster = await Cluster.start({ audit: false });

const served = await ok((await scenario({ cluster })).kubectl(['api-versions']));
const capabilities = [
  `--kube-version=${KUBERNETES}`,
  `--api-versions=${served.stdout.trim().split('\n')},policy/v1/PodDisruptionBudget`,
];

const leavesIn = (value) =>
  (isMap(value) ? Object.values(value).reduce((sum, inner) => sum + leavesIn(inner), 0) : 0) || 1;

/** The server would call these, and it may call nothing but loopback. */
const CALLS_OUT = /WebhookConfiguration$|^APIService$/;

async function render(user, chart, values) {
  const args = ['template', 'web', chart, '-n', user.namespace, '--no-hooks', ...capabilities, '-f', '-'];
  const { stdout } = await ok(user.helm(args, { input: JSON.stringify(values) }));
  const objects = parseAllDocuments(stdout, { uniqueKeys: false, version: '1.1' }).map((document) =>
    document.toJS({ maxAliasCount: -1 }),
  );
  return objects.filter((object) => object?.kind && !CALLS_OUT.test(object.kind));
}

/** Each scalar by its place. A list's item is placed by its name, or else by itself, so that one item does not move the others. */
function fieldsOf(objects) {
  const fields = new Map();
  const add = (value, place) => {
    if (typeof value !== 'object' || value === null)
      return value !== null && value !== '' && fields.set(place, String(value));
    for (const [key, inner] of Object.entries(value))
      add(inner, `${place}.${Array.isArray(value) ? (inner?.name ?? (typeof inner === 'object' ? key : inner)) : key}`);
  };
  for (const object of objects) add(object, `${object.kind}/${object.metadata.name}`);
  return fields;
}

const differing = (a, b) =>
  [...new Set([...a.keys(), ...b.keys()])].filter((place) => !isDeepStrictEqual(a.get(place), b.get(place)));

async function measure(name, settings, chartOf) {
  const user = await scenario({ cluster, helm: Number(helm) });
  const chart = await chartOf(user);
  const fields = async (values) => fieldsOf(await render(user, chart, values));
  const all = settings.reduce(merged, {});
  const live = await render(user, chart, all);
  await user.apply(live, ['--server-side', '--force-conflicts']);

  const start = performance.now();
  const { report, stderr } = await ok(user.report(['values', 'web', chart, ...(verbose ? ['--debug'] : [])]));
  const seconds = (performance.now() - start) / 1000;

  const wanted = fieldsOf(live);
  // A checksum of other objects, or a value that the chart draws at random, is no setting's own effect.
  const random = new Set(differing(wanted, await fields(all)));
  const wrongUnder = async (values) =>
    differing(wanted, await fields(values)).filter(
      (place) => !random.has(place) && !/checksum|confighash/i.test(place),
    );
  const [left, byDefault] = [await wrongUnder(report.values), await wrongUnder({})];
  const missed = [];
  let counted = 0;
  for (const setting of settings) {
    const effect = await wrongUnder(settings.filter((other) => other !== setting).reduce(merged, {}));
    if (effect.length > 0) counted++;
    if (effect.some((place) => left.includes(place))) missed.push(JSON.stringify(setting));
  }
  const keys = leavesIn(parse(readFileSync(join(chart, 'values.yaml'), 'utf8'), { uniqueKeys: false }));
  const row = [
    name,
    keys,
    `${counted - missed.length} of ${counted}`,
    `${byDefault.length} → ${left.length}`,
    report.summary.renders,
    `${seconds.toFixed(1)} s`,
  ];
  console.log(`| ${row.join(' | ')} |`);
  for (const setting of missed) console.error(`  missed: ${setting}`);
  if (verbose)
    console.error(
      [...stderr.match(/(?<=^debug: )after .*/gm), JSON.stringify(report.values), ...left.slice(0, 10)].join('\n'),
    );
  await user.kubectl(['delete', '--wait=false', '-f', '-'], { input: toYaml(live) });
  return [counted - missed.length, counted];
}

const large = largeChart(25);
const cases = charts
  ? readdirSync(charts)
      .filter((name) => existsSync(join(charts, `${name}.yaml`)))
      .map((name) => [name, parse(readFileSync(join(charts, `${name}.yaml`), 'utf8')), () => resolve(charts, name)])
  : [
      ['helm create', CREATED_SETTINGS, async (user) => (await ok(user.helm(['create', 'app']))) && user.path('app')],
      ['25 components', large.settings, (user) => user.chart([], large.files)],
    ];

console.log('| Chart | Values | Settings recovered | Fields that differ | Renders | Time |\n|---|---|---|---|---|---|');
const totals = [0, 0];
for (const one of cases.filter(([name]) => new RegExp(only).test(name)))
  for (const [index, amount] of (await measure(...one)).entries()) totals[index] += amount;
console.log(`\nRecovered ${totals.join(' of ')}.`);
await cluster.stop();
