import { fileURLToPath } from 'node:url';
import { ok } from '../test/support/exec.js';
import { helmMarks } from '../test/support/objects.js';
import { scenario, toYaml } from '../test/support/scenario.js';
import {
  CONCURRENCY,
  configMaps,
  crd,
  createApplied,
  expectOwned,
  RELEASE,
  remove,
  says,
  secrets,
  times,
} from './objects.js';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const pairs = (map) => Object.entries(map).map(([key, value]) => `${key}=${value}`);
const withCommas = (amount) => amount.toLocaleString('en-US');

function lazy(make) {
  let made;
  return () => {
    made ??= make();
    return made;
  };
}

/** Everything that is timed, by name. `scale` multiplies every amount; `rounds` caps the rounds of a slow one. */
export function contenders(cluster, scale) {
  const scaled = (amount) => Math.max(1, Math.round(amount * scale));
  const [sample, usual, many, crowd] = [10, 1000, 10_000, 20_000].map(scaled);
  const newUser = () => scenario({ cluster, helm: 4 });
  const adopt = (user, file, env, flags = []) => ok(user.adopt([RELEASE, '-f', file, ...flags], { env }));

  async function applied(amount) {
    const user = await newUser();
    const objects = configMaps(amount);
    await createApplied(user, objects);
    return { user, objects, file: user.manifest(objects), marks: helmMarks(RELEASE, user.namespace) };
  }

  /** A run that stamps gets new objects each time, and the server is asked afterwards whether it did. */
  const stamping = (label, amount, run, more) => ({
    label,
    ...more,
    async prepare() {
      const site = await applied(amount);
      return {
        user: site.user,
        run: (env, server) => run(site, env, server),
        check: () => expectOwned(site.user, amount),
      };
    },
  });

  /** A run that writes nothing uses the same objects each time. */
  const reading = (label, site, run, check, more) => ({
    label,
    ...more,
    async prepare() {
      const ready = await site();
      return { user: ready.user, run: (env, server) => run(ready, env, server), check };
    },
  });

  const unowned = lazy(async () => {
    const site = await applied(usual);
    return { ...site, chart: site.user.chart(toYaml(site.objects)) };
  });
  const owned = lazy(async () => {
    const site = await applied(usual);
    await ok(site.user.adopt(['install', RELEASE, site.user.chart(toYaml(site.objects))]));
    return site;
  });
  const withCrds = lazy(async () => {
    const user = await newUser();
    const sectionBytes = toYaml(crd(0, 2)).length - toYaml(crd(0, 1)).length;
    const objects = [...times(10, (index) => crd(index, Math.ceil(scaled(500_000) / sectionBytes))), ...configMaps(40)];
    await ok(user.helm(['install', RELEASE, user.chart(objects), '--server-side=false']));
    const { stdout } = await ok(user.helm(['get', 'manifest', RELEASE]));
    return { user, file: user.write('render.yaml', stdout) };
  });

  function three(label, neighbours) {
    const objects = [...configMaps(2), { ...secrets(1)[0], metadata: { name: 'wanted' } }];
    const site = lazy(async () => {
      const user = await newUser();
      await createApplied(user, [...secrets(neighbours), ...objects]);
      return user;
    });
    return {
      label,
      quick: true,
      async prepare() {
        const user = await site();
        await remove(user, objects);
        await createApplied(user, objects);
        const file = user.manifest(objects);
        return { user, run: (env) => adopt(user, file, env), check: says('adopted=3 ') };
      },
    };
  }

  function shellLoop({ user, objects, marks }, env) {
    const script = `for name; do
      kubectl get configmap "$name"
      kubectl annotate configmap "$name" ${pairs(marks.annotations).join(' ')}
      kubectl label configmap "$name" ${pairs(marks.labels).join(' ')}
    done`;
    return ok(user.run('sh', ['-ec', script, 'sh', ...objects.map(({ metadata }) => metadata.name)], { env }));
  }

  async function batched({ user, file, marks }, env) {
    for (const args of [['get'], ['annotate', ...pairs(marks.annotations)], ['label', ...pairs(marks.labels)]]) {
      await ok(user.kubectl([...args, '-f', file], { env }));
    }
  }

  function floorSettings({ user, marks }, server) {
    const { caFile, token } = cluster;
    const settings = { server, caFile, token, namespace: user.namespace, marks, concurrency: CONCURRENCY };
    return { BENCH_FLOOR: JSON.stringify(settings) };
  }

  const floor = (site, env, server) =>
    ok(site.user.run('node', [here('floor.js')], { env: { ...env, ...floorSettings(site, server) } }));

  /** Node runs the script `upgrade` under the name `helm`, so that its command line is exactly Helm's. */
  async function postRender({ user, file }, { NODE_OPTIONS, ...env }, renderer) {
    user.write('upgrade', `import(${JSON.stringify(new URL('helm-parent.js', import.meta.url))});\n`);
    // A chart that is not a folder would be fetched and rendered again for its hooks, by a Helm that is not real here.
    user.write('chart/Chart.yaml', 'name: bench\n');
    const args = ['upgrade', RELEASE, 'chart', '--post-renderer', 'kubectl-adopt'];
    const settings = {
      ...env,
      BENCH_RENDER: file,
      BENCH_RENDERER: JSON.stringify(renderer),
      BENCH_NODE_OPTIONS: NODE_OPTIONS,
    };
    const result = await ok(user.run('node', args, { argv0: 'helm', env: settings }));
    return { ...result, seconds: Number(result.stdout) };
  }

  const adopting =
    (flags) =>
    ({ user, file }, env) =>
      adopt(user, file, env, flags);
  const dryRun = ({ user, chart }, env) =>
    ok(user.helm(['install', RELEASE, chart, '--take-ownership', '--dry-run=server'], { env }));
  const get = ({ user, file }, env) => ok(user.kubectl(['get', '-f', file], { env }));
  const bareNode = ({ user }, env) => ok(user.run('node', ['-e', '0'], { env }));
  const quick = { quick: true };
  // Either of these varies by a third between rounds, so three rounds would leave the verdict to chance.
  const close = { rounds: 21 };

  return {
    adopt: stamping(`Adopt ${withCommas(usual)} objects, all checks on`, usual, adopting()),
    'no-preflight': stamping('The same with `--no-preflight`', usual, adopting(['--no-preflight']), close),
    loop: stamping(`(a) Shell loop, extrapolated from ${sample}`, sample, shellLoop, {
      factor: usual / sample,
      rounds: 1,
    }),
    batched: stamping('(b) kubectl get, annotate and label with `-f`', usual, batched),
    helm: reading('(c) `helm install --take-ownership --dry-run=server`', unowned, dryRun, says('STATUS'), {
      rounds: 1,
    }),
    floor: stamping('(d) Bare keep-alive client', usual, floor, close),
    owned: reading(`${withCommas(usual)} objects, all owned`, owned, adopting(), says(` owned=${usual} `)),
    get: reading('`kubectl get -f`', owned, get, says(`cm-${usual - 1}`)),
    'post-render': reading(
      `50 owned objects with ${5 * scale} MB of CRDs, as post-renderer`,
      withCrds,
      (site, env) => postRender(site, env, ['kubectl-adopt']),
      says('owned=50'),
      quick,
    ),
    'render-floor': reading(
      '(e) Bare post-renderer',
      withCrds,
      (site, env, server) =>
        postRender(site, { ...env, ...floorSettings(site, server) }, ['node', here('render-floor.js')]),
      says('listed=50'),
      quick,
    ),
    node: reading('`node -e 0`', withCrds, bareNode, undefined, quick),
    many: stamping(`Adopt ${withCommas(many)} objects`, many, adopting(), { rounds: 1 }),
    crowded: three(`3 objects in a namespace of ${withCommas(crowd)} Secrets`, crowd),
    empty: three('3 objects in an empty namespace', 0),
  };
}
