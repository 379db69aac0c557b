// Moves projects onto their charts with `values` and the command that it prints, and compares each with a fresh install.
// `--cases FOLDER` holds a folder for each project, with its chart in chart/, and case.yaml, which has `release` and `namespace`.
// - From static manifests: manifests.yaml, and `customisations` in case.yaml. Each has a `name`, the `kubectl` arguments that make
//   it, and a `kind` of object whose JSON, with sorted keys, must match the regular expression `shows` in a fresh install.
// - From another chart: that chart in from/, its `fromValues`, and `data`: the `claim`, and the `secret` and `key` of the password.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parse, parseAllDocuments } from 'yaml';
import { Cluster } from '../test/support/cluster.js';
import { ok, until } from '../test/support/exec.js';
import { scenario, toYaml } from '../test/support/scenario.js';
import { callsOut, quietCopy } from './quiet-chart.js';

const options = {
  cases: { type: 'string' },
  only: { type: 'string', default: '' },
  helm: { type: 'string', default: '3' },
  verbose: { type: 'boolean' },
};
const { cases, only, helm, verbose } = parseArgs({ options }).values;

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const MARKS =
  /^(?:meta\.)?helm\.sh\/re|^kubectl-adopt\/|managed-by$|last-applied|^deployment\.kubernetes|^deprecated\./;
const ALLOCATED = /^(?:clusterIPs?|nodePort|healthCheckNodePort|caBundle|creationTimestamp|status)$/;

const objectsIn = (text) =>
  parseAllDocuments(text, { uniqueKeys: false, version: '1.1' })
    .map((document) => document.toJS({ maxAliasCount: -1 }))
    .filter((object) => object?.kind && !callsOut(`kind: ${object.kind}`))
    .map((object) =>
      object.spec?.conversion ? { ...object, spec: { ...object.spec, conversion: undefined } } : object,
    );
const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const sorted = (value) =>
  JSON.stringify(value, (_, inner) =>
    inner?.constructor === Object
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );

function fieldsOf({ metadata: { labels, annotations }, ...object }) {
  const fields = new Map();
  const add = (value, place) => {
    if (typeof value !== 'object' || value === null) return value === null || fields.set(place, value);
    for (const [key, inner] of Object.entries(value))
      if (!MARKS.test(key) && !ALLOCATED.test(key))
        add(inner, `${place}.${(Array.isArray(value) && inner?.name) || key}`);
  };
  // A Secret may be random, and an account lists its tokens.
  add({ labels, annotations, ...object, ...(object.kind === 'Secret' && { data: null }) }, '');
  return fields;
}

/** The fresh install is made on a second server. */
async function differences(user, fresh, spec) {
  const flags = ['-n', spec.namespace];
  await ok(
    fresh.helm(['install', spec.release, user.path('chart'), '-f', user.path('values.yaml'), '--no-hooks', ...flags]),
  );
  const manifests = objectsIn((await ok(fresh.helm(['get', 'manifest', spec.release, ...flags]))).stdout);
  const [wanted, live] = await Promise.all([fresh, user].map((one) => one.live(manifests)));
  const differing = wanted.flatMap((object) => {
    const own = live.find(
      (one) => nameOf(one) === nameOf(object) && one.metadata.namespace === object.metadata.namespace,
    );
    if (!own) return [`${nameOf(object)} is missing`];
    const [a, b] = [object, own].map(fieldsOf);
    return [...new Set([...a.keys(), ...b.keys()])]
      .filter((place) => a.get(place) !== b.get(place))
      .map((place) => nameOf(object) + place);
  });
  // The second server has no autoscaler.
  const isScaled = wanted.some(({ kind }) => kind === 'HorizontalPodAutoscaler');
  return { wanted, differing: differing.filter((field) => !(isScaled && field.endsWith('.spec.replicas'))) };
}

async function userOf(cluster, { namespace }) {
  const user = await scenario({ cluster, helm: Number(helm) });
  user.namespace = await user.addNamespace(namespace);
  user.env.KUBECONFIG = user.kubeconfig();
  return user;
}

async function rolledOut(user) {
  const isDone = async () => {
    const { items } = JSON.parse((await ok(user.kubectl(['get', 'deploy,sts,ds', '-o', 'json']))).stdout);
    return items.every(({ metadata, spec, status }) => {
      const wanted = spec.replicas ?? status.desiredNumberScheduled;
      const counts = [
        status.readyReplicas ?? status.numberReady,
        status.updatedReplicas ?? status.updatedNumberScheduled,
      ];
      return status.observedGeneration === metadata.generation && wanted > 0 && counts.every((pods) => pods === wanted);
    });
  };
  return until('the rollout', isDone, 30).then(
    () => true,
    () => false,
  );
}

/** Gives the Service ports that had a ready endpoint, and then had none while their Service was there. */
async function watchPorts({ cluster, namespace }, signal) {
  const [slices, had, lost] = [new Map(), new Set(), new Set()];
  const note = (type, slice) => {
    const service = slice.metadata.labels['kubernetes.io/service-name'];
    if (type === 'DELETED') slices.delete(slice.metadata.name);
    else slices.set(slice.metadata.name, { ...slice, service });
    const own = [...slices.values()].filter((one) => one.service === service);
    const serving = own.filter(({ endpoints }) => endpoints?.some(({ conditions }) => conditions.ready));
    const ports = new Set(serving.flatMap((one) => (one.ports ?? []).map(({ name }) => `${service} ${name}`)));
    for (const port of ports) had.add(port);
    // A port that has only got another name is not lost.
    const before = [...had].filter((port) => port.startsWith(`${service} `));
    if (ports.size === 0 && own.length > 0) for (const port of before) lost.add(port);
  };
  await cluster.watch(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, note, signal);
  return lost;
}

/** No program runs on the simulated nodes, so nothing else makes the certificates that pods mount. */
async function addMissingSecrets(user, objects) {
  const mounted = objects
    .flatMap(({ spec }) => spec?.template?.spec.volumes ?? [])
    .flatMap(({ secret }) => secret?.secretName ?? []);
  for (const name of mounted.filter((one) => !objects.some((object) => nameOf(object) === `Secret/${one}`)))
    await user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/secrets`, {
      metadata: { name },
      stringData: { made: 'by the app' },
    });
}

async function setUp(user, folder, spec) {
  if (spec.data) {
    const values = user.write('from.yaml', toYaml(spec.fromValues));
    await ok(
      user.helm([
        'install',
        spec.release,
        quietCopy(join(folder, 'from'), user.path('from')),
        '-f',
        values,
        '--no-hooks',
      ]),
    );
    return objectsIn((await ok(user.helm(['get', 'manifest', spec.release]))).stdout);
  }
  const manifests = objectsIn(readFileSync(join(folder, 'manifests.yaml'), 'utf8'));
  await user.apply(manifests);
  await addMissingSecrets(user, manifests);
  // No autoscaler runs here.
  for (const { spec: scaler } of manifests.filter(({ kind }) => kind === 'HorizontalPodAutoscaler'))
    await ok(
      user.kubectl([
        'scale',
        `${scaler.scaleTargetRef.kind}/${scaler.scaleTargetRef.name}`,
        `--replicas=${scaler.minReplicas ?? 1}`,
      ]),
    );
  for (const { kubectl } of spec.customisations) await ok(user.kubectl(kubectl.map(String)));
  return manifests;
}

async function missedData(user, wanted, { claim, secret, key }, before) {
  const pods = sorted(
    JSON.parse((await ok(user.kubectl(['get', 'pods', '-o', 'json']))).stdout).items.map(({ spec }) => spec),
  );
  const after = await Promise.all([`pvc/${claim}`, `secret/${secret}`].map((name) => user.get(name)));
  return [
    (after[0]?.metadata.uid !== before[0].metadata.uid || !pods.includes(`"claimName":"${claim}"`)) && 'the claim',
    (after[1]?.data[key] !== before[1].data[key] || !sorted(wanted).includes(`"${key}"`)) && 'the password',
  ].filter(Boolean);
}

async function migrate(folder, spec, clusters, signal) {
  const [user, fresh] = await Promise.all(clusters.map((cluster) => userOf(cluster, spec)));
  const chart = quietCopy(join(folder, 'chart'), user.path('chart'));
  const originals = await setUp(user, folder, spec);
  if (!(await rolledOut(user))) throw new Error('the old version does not run');
  const held =
    spec.data &&
    (await Promise.all([`pvc/${spec.data.claim}`, `secret/${spec.data.secret}`].map((name) => user.get(name))));
  const lost = await watchPorts(user, signal);

  const start = performance.now();
  const found = await user.adopt([
    'values',
    spec.release,
    chart,
    '--to',
    'values.yaml',
    '--report',
    'values.json',
    ...(verbose ? ['--debug'] : []),
  ]);
  const seconds = (performance.now() - start) / 1000;
  if (verbose) console.error(found.stderr.replace(/^debug: (?!after).*\n/gm, ''));
  if (found.code !== 0) return { verdict: 'no values', notes: [found.stderr] };
  if (verbose) console.error(readFileSync(user.path('values.yaml'), 'utf8'));
  const { summary, advice } = user.readJson('values.json');
  const commands = advice.split('\n').filter((line) => line.startsWith('  kubectl '));
  const render = await ok(user.helm(['template', spec.release, chart, '-f', 'values.yaml', '--include-crds']));
  if (callsOut(render.stdout)) throw new Error('the server would call a pod of this chart');
  await addMissingSecrets(user, objectsIn(render.stdout));
  const deployed = await user.run('sh', ['-ec', `${commands.join('\n')} --timeout=40s`]);
  const cost = {
    renders: summary.renders,
    seconds,
    flags: commands.at(-1).match(/--(?:exact|prune|recreate|force-conflicts)/g),
  };
  if (deployed.code !== 0)
    return { ...cost, verdict: deployed.code === 3 ? 'refused' : 'failed', notes: [deployed.stderr] };

  const runs = await rolledOut(user);
  const { wanted, differing } = await differences(user, fresh, spec);
  const kept = new Set([...wanted.map(nameOf), `Secret/${spec.data?.secret}`]);
  // The fresh install has the chart's crds/ too, and the same Namespace.
  const others = (await user.live(originals)).filter((one) => !kept.has(nameOf(one)));
  const shared = others.length > 0 ? (await fresh.live(others)).map(nameOf) : [];
  const left = others.map(nameOf).filter((name) => !shared.includes(name));
  const shows = ({ kind, shows: pattern }) =>
    wanted.some((one) => one.kind === kind && new RegExp(pattern).test(sorted(one)));
  const missed = spec.data
    ? await missedData(user, wanted, spec.data, held)
    : spec.customisations.filter((one) => !shows(one)).map(({ name }) => name);
  const notes = [
    ...missed.map((name) => `missed: ${name}`),
    ...left.map((name) => `left: ${name}`),
    ...differing.map((name) => `differs: ${name}`),
    // A database of one pod is down while that pod is replaced, whoever deploys it.
    ...(spec.data ? [] : [...lost]).map((port) => `lost its endpoints: ${port}`),
  ];
  const isBroken = !runs || (spec.data && missed.length > 0);
  return { ...cost, notes, verdict: isBroken ? 'BROKEN' : notes.length > 0 ? 'not clean' : 'clean' };
}

console.log('| Project | Result | Flags | Renders | Time of values |\n|---|---|---|---|---|');
const names = readdirSync(cases).filter(
  (name) => existsSync(join(cases, name, 'case.yaml')) && new RegExp(only).test(name),
);
const clusters = await Promise.all([
  Cluster.start({ audit: false }).then((one) => one.runPods()),
  Cluster.start({ audit: false }),
]);
for (const name of names) {
  const folder = resolve(cases, name);
  const spec = parse(readFileSync(join(folder, 'case.yaml'), 'utf8'));
  const stop = new AbortController();
  const { verdict, notes, flags, renders, seconds } = await migrate(folder, spec, clusters, stop.signal).catch(
    (error) => ({ verdict: 'void', notes: [error.message] }),
  );
  stop.abort();
  console.log(
    `| ${[name, verdict, [...new Set(flags)].join(' '), renders, seconds && `${seconds.toFixed(1)} s`].join(' | ')} |`,
  );
  for (const note of notes) console.error(`  ${note}`);
}
await Promise.all(clusters.map((cluster) => cluster.stop()));
