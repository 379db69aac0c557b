// Times `scan --apps` and `export --split` on 20 apps and on 200, of 25 objects each. Prints Markdown rows.
import { strictEqual } from 'node:assert';
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Cluster } from '../test/support/cluster.js';
import { account, budget, ingress } from '../test/support/estate.js';
import { ok } from '../test/support/exec.js';
import { configMap, deployment, rbacObject, roleBinding, secret, service } from '../test/support/objects.js';
import { scenario } from '../test/support/scenario.js';
import { median, observeOnce, timeOnce } from './measure.js';
import { times } from './objects.js';

const [PER_APP, APPS_PER_NAMESPACE] = [25, 10];
const options = { rounds: { type: 'string', default: '3' }, apps: { type: 'string', default: '200' } };
const { rounds, apps: most } = parseArgs({ options }).values;

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
const cluster = await Cluster.start({ audit: false });
const user = await scenario({ cluster });

/** Only the pods have labels, so every other object has to be found by a reference. */
function appOf(app, namespace) {
  const parts = ['web', 'api', 'worker', 'cache'].flatMap((part) => {
    const name = `${app}-${part}`;
    const container = {
      image: `registry.test/${app}:1.0`,
      env: times(5, (index) => ({ name: `OPTION_${index}`, value: `${index}` })),
      envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
      resources: { limits: { memory: '128Mi' } },
    };
    const labels = { app: name, 'app.kubernetes.io/part-of': app };
    const workload = deployment(name, { labels, container, pod: { serviceAccountName: app } });
    return [workload, service(name, { clusterIP: 'None' }), configMap(name), secret(name), budget(name, name)];
  });
  return [
    ...parts,
    ...['web', 'api'].map((part) => ingress(`${app}-${part}`, `${part}.${app}.test`, `${app}-${part}`)),
    account(app),
    rbacObject('Role', app, { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
    roleBinding(app, app, [{ kind: 'ServiceAccount', name: app, namespace }]),
  ];
}

let made = 0;
async function growTo(apps) {
  for (; made < apps; made += APPS_PER_NAMESPACE) {
    const namespace = await user.addNamespace(`team-${made}`);
    const halves = [0, 1].map((half) =>
      times(APPS_PER_NAMESPACE / 2, (index) => appOf(`app${half}${index}`, namespace)).flat(),
    );
    await Promise.all(halves.map((objects) => user.apply(objects, ['-n', namespace, '--server-side'])));
  }
}

const contender = (args, groupsIn, apps) => ({
  prepare() {
    rmSync(user.path('out'), { recursive: true, force: true });
    const check = ({ stdout }) => {
      const whole = groupsIn(JSON.parse(stdout)).filter(({ type, size }) => type === 'app' && size === PER_APP);
      strictEqual(whole.length, apps);
    };
    return { user, run: (env) => ok(user.adopt([...args, '-A', '-o', 'json'], { env })), check };
  },
});

console.log('| Work | Apps | Objects | Median | Requests | Memory |\n|---|---|---|---|---|---|');
for (const apps of [most / 10, Number(most)]) {
  await growTo(apps);
  const works = {
    '`scan --apps -A`': contender(['scan', '--apps'], (report) => report.apps, apps),
    '`export --split -A`': contender(['export', '--split', '--to', 'out'], (report) => report.releases, apps),
  };
  for (const [label, work] of Object.entries(works)) {
    const { requests, megabytes } = await observeOnce(work);
    const samples = [];
    while (samples.length < rounds) samples.push(await timeOnce(work));
    const cells = [
      label,
      apps,
      apps * PER_APP,
      `${median(samples).toFixed(2)} s`,
      requests,
      `${Math.round(megabytes)} MB`,
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
}
await cluster.stop();
