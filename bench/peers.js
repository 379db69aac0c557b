// Plays five cases with kubectl-adopt and its peers, and times a first adoption. It prints what the cluster shows.
import { setTimeout } from 'node:timers/promises';
import { Cluster } from '../test/support/cluster.js';
import { ok } from '../test/support/exec.js';
import { configMap, service } from '../test/support/objects.js';
import { scenario } from '../test/support/scenario.js';
import { imageOf, runningApp, uidsOf, workload } from '../test/support/serving.js';
import { pathFrom } from '../test/support/tools.js';
import { application } from './deploys.js';
import { median } from './measure.js';
import { createApplied } from './objects.js';

const ROUNDS = 3;
const [NELM, KAPP, HELM_DIFF] = ['ADOPT_NELM', 'ADOPT_KAPP', 'ADOPT_HELM_DIFF'].map(pathFrom);

const upgrade = (program) => (user, objects, flags) =>
  user[program](['upgrade', '--install', 'web', user.chart(objects), ...flags]);
const nelm = (user, verb, ...rest) => user.run(NELM, ['release', verb, '-r', 'web', '-n', user.namespace, ...rest]);
const helmDiff = (user, ...args) =>
  user.run(HELM_DIFF, args, { env: { HELM_BIN: 'helm', HELM_NAMESPACE: user.namespace } });
const HELM_ADOPTS = ['--take-ownership', '--force-conflicts'];
const KAPP_ADOPTS = ['--default-label-scoping-rules=false'];

/** Where kapp is told to leave selectors alone, it is also told to leave pod templates alone, so that pods stay. */
function kapp(user, objects, flags) {
  const annotations = flags.length > 0 ? { 'kapp.k14s.io/disable-default-ownership-label-rules': '' } : {};
  const annotated = objects.map(({ metadata, ...object }) => ({
    ...object,
    metadata: { ...metadata, annotations: { ...metadata.annotations, ...annotations } },
  }));
  return user.run(KAPP, [
    'deploy',
    '-a',
    'web',
    '-n',
    user.namespace,
    '-f',
    user.manifest(annotated),
    '--yes',
    ...flags,
  ]);
}

/** Each tool with the flags that its documentation gives for the job. `replaces` may annotate the workload instead. */
const TOOLS = {
  'kubectl-adopt': {
    deploy: upgrade('adopt'),
    adopts: [],
    takes: ['--move-from=other'],
    atomic: ['--rollback-on-failure', '--timeout=15s'],
    replaces: { flags: ['--recreate=deploy/web'] },
    rollBack: (user) => user.adopt(['rollback', 'web']),
  },
  helm: {
    deploy: upgrade('helm'),
    adopts: HELM_ADOPTS,
    atomic: ['--rollback-on-failure', '--timeout=15s'],
    replaces: {},
    rollBack: (user) => user.helm(['rollback', 'web']),
  },
  nelm: {
    deploy: (user, objects, flags) => nelm(user, 'install', user.chart(objects), ...flags),
    adopts: ['--force-adoption'],
    atomic: ['--auto-rollback', '--resource-readiness-timeout=15s'],
    replaces: { annotations: { 'werf.io/delete-policy': 'before-creation-if-immutable' } },
    rollBack: (user) => nelm(user, 'rollback'),
    timed: ['--no-final-tracking'],
  },
  kapp: {
    deploy: kapp,
    adopts: KAPP_ADOPTS,
    atomic: ['--wait-timeout=15s'],
    replaces: { annotations: { 'kapp.k14s.io/update-strategy': 'fallback-on-replace' } },
    rollBack: (user, objects) => kapp(user, objects, KAPP_ADOPTS),
    timed: ['--wait=false'],
  },
  // It only shows, so plain Helm makes the revisions that it looks at.
  'helm-diff': {
    deploy: (user, objects, flags) => helmDiff(user, 'upgrade', '--install', 'web', user.chart(objects), ...flags),
    prepare: (user, objects) => upgrade('helm')(user, objects, HELM_ADOPTS),
    adopts: ['--take-ownership'],
    atomic: [],
    replaces: { flags: ['--three-way-merge'] },
    rollBack: (user) => helmDiff(user, 'rollback', 'web', '1'),
  },
};

const SETTINGS = configMap('settings');
const version = (image, labels = { app: 'web' }, annotations = undefined) => [
  service('web', { selector: labels }),
  { ...workload('Deployment', { labels, container: { image } }), metadata: { name: 'web', annotations } },
];
const prepare = (tool, user, objects) => ok((tool.prepare ?? tool.deploy)(user, objects, tool.adopts));

/** Each case starts from a running app and a ConfigMap that kubectl applied. `see` reports one run. */
const CASES = {
  'A first adoption, with no flag': (tool, user, see) =>
    see('', tool.deploy(user, [...version('app:1'), SETTINGS], [])),
  'A first adoption': (tool, user, see) =>
    see(tool.adopts, tool.deploy(user, [...version('app:1'), SETTINGS], tool.adopts)),
  async "Another release's object"(tool, user, see) {
    await ok(user.helm(['install', 'other', user.chart(SETTINGS), '--take-ownership']));
    const flags = tool.takes ?? tool.adopts;
    await see('by default', tool.deploy(user, [SETTINGS], []));
    await see(flags, tool.deploy(user, [SETTINGS], flags));
    await see('helm uninstall other', user.helm(['uninstall', 'other']));
  },
  async 'A failed atomic run'(tool, user, see) {
    const flags = [...tool.adopts, ...tool.atomic];
    await see(flags, tool.deploy(user, [...version('app:broken'), SETTINGS], flags));
  },
  async 'A changed selector, with no more flags'(tool, user, see) {
    await prepare(tool, user, version('app:1'));
    await see(tool.adopts, tool.deploy(user, version('app:2', { name: 'web' }), tool.adopts));
  },
  async 'A changed selector'(tool, user, see) {
    await prepare(tool, user, version('app:1'));
    const { flags = [], annotations } = tool.replaces;
    const objects = version('app:2', { name: 'web' }, annotations);
    await see(JSON.stringify(tool.replaces), tool.deploy(user, objects, [...tool.adopts, ...flags]));
  },
  async 'A rollback to before an adoption'(tool, user, see) {
    await prepare(tool, user, version('app:1'));
    await prepare(tool, user, [...version('app:2'), SETTINGS]);
    await see('rollback', tool.rollBack(user, version('app:1')));
  },
};

async function play(cluster, steps, tool) {
  const objects = [...version('app:1'), SETTINGS];
  const { user, app } = await runningApp(4, objects, { cluster });
  const uids = await user.uids(objects);
  const lines = [];
  await steps(tool, user, async (what, running) => {
    const { code, output } = await running;
    // The controllers need a moment to act on what the run has left.
    await setTimeout(4000);
    const [live, pods] = [await user.uids(objects), await app.pods()];
    const lost = objects.filter((_, index) => !live.includes(uids[index])).map(({ kind }) => kind);
    const kept = uidsOf(pods).filter((uid) => uidsOf(app.before.pods).includes(uid));
    lines.push(
      `  ${what}: exit ${code}; deleted or replaced: ${lost.join() || 'nothing'}; ${kept.length} first pods kept; ` +
        `images: ${pods.map(imageOf)}; endpoints: ${app.fewestEndpoints} at the fewest, ${app.endpoints} now`,
      ...(process.argv.includes('--verbose') ? [output.trim().slice(-700).replace(/^/gm, '      ')] : []),
    );
  });
  await app.close();
  return lines;
}

async function playCases() {
  const cluster = await (await Cluster.start({ audit: false, stock: false })).runPods();
  for (const [title, steps] of Object.entries(CASES)) {
    const results = Object.entries(TOOLS).map(async ([name, tool]) => [
      `- ${name}`,
      ...(await play(cluster, steps, tool)),
    ]);
    console.log([title, ...(await Promise.all(results)).flat(), ''].join('\n'));
  }
  await cluster.stop();
}

/** No controller runs here, so each tool is told not to wait for pods. */
async function timeAdoptions() {
  const cluster = await Cluster.start({ audit: false });
  const objects = application((amount) => amount);
  const samples = {};
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, tool] of Object.entries(TOOLS)) {
      const user = await scenario({ cluster, helm: 4 });
      await createApplied(user, objects);
      const start = performance.now();
      await ok(tool.deploy(user, objects, [...tool.adopts, ...(tool.timed ?? [])]));
      samples[name] = [...(samples[name] ?? []), (performance.now() - start) / 1000];
    }
  for (const [name, seconds] of Object.entries(samples))
    console.log(`${name}: first adoption of ${objects.length} objects in ${median(seconds).toFixed(1)} s`);
  await cluster.stop();
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
if (!process.argv.includes('--times')) await playCases();
if (!process.argv.includes('--cases')) await timeAdoptions();
