import { spawn } from 'node:child_process';
import { mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { expect } from 'chai';
import { freePorts } from '../../src/features/rehearse/sandbox/control-plane.ts';
import { Cluster } from '../support/cluster.js';
import { ok, until } from '../support/exec.js';
import { configMap, deployment, service } from '../support/objects.js';
import { serve } from '../support/proxy.js';
import { scenario, toYaml } from '../support/scenario.js';
import { uidsOf } from '../support/serving.js';
import { pathFrom, tool } from '../support/tools.js';

export const loopback = async () => `127.0.0.1:${(await freePorts(1))[0]}`;

/** Gives the tests of a `describe` a cluster with pods, on which `start` has launched a manager. */
export function withManager(crds, start) {
  const world = { children: [] };
  before(async () => {
    const folder = pathFrom(crds);
    const cluster = await (await Cluster.start({ audit: false, stock: false })).runPods();
    Object.assign(world, { cluster, admin: await scenario({ cluster }) });
    await ok(world.admin.kubectl(['apply', '--server-side', '-f', folder]));
    // kubectl fails, and does not wait, on a CRD that has no conditions yet.
    const established = () => world.admin.kubectl(['wait', '--for=condition=established', 'crd', '--all']);
    await until('the CRDs', async () => (await established()).code === 0);
    // Each gets a clean environment, so that no proxy or cloud setting of the user's leads it elsewhere.
    await start((name, program, args, env) => {
      const home = cluster.path(name);
      mkdirSync(home);
      const log = openSync(cluster.path(`${name}.log`), 'a');
      // Argo CD's repo server runs scripts that it ships beside its program.
      const PATH = [dirname(tool('helm3')), dirname(program), '/usr/bin', '/bin'].join(delimiter);
      const clean = { PATH, HOME: home, TMPDIR: home, KUBECONFIG: world.admin.env.KUBECONFIG, ...env };
      world.children.push({
        name,
        child: spawn(program, args, { cwd: home, env: clean, stdio: ['ignore', log, log] }),
      });
    }, world);
  });
  afterEach(function () {
    if (this.currentTest.state !== 'failed') return;
    for (const { name } of world.children)
      console.error(`${name}:\n${readFileSync(world.cluster.path(`${name}.log`), 'utf8').slice(-1500)}`);
  });
  const kill = () => world.children.map(({ child }) => child.kill('SIGKILL'));
  process.once('exit', kill);
  after(() => kill() && world.cluster?.stop());
  return world;
}

/** A Git repository that is served on loopback until the test ends. `commit` replaces the files that it is given. */
export async function gitRepository(user) {
  const folder = user.path('repository');
  const git = (...args) =>
    ok(user.run('git', ['-C', folder, '-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args]));
  mkdirSync(folder);
  await git('init', '--initial-branch=main');
  const server = createServer((request, response) => {
    const lists = request.method === 'GET';
    const args = ['upload-pack', '--stateless-rpc', ...(lists ? ['--advertise-refs'] : []), folder];
    const child = spawn('git', args, { env: user.env, stdio: ['pipe', 'pipe', 'ignore'] });
    response.setHeader('content-type', `application/x-git-upload-pack-${lists ? 'advertisement' : 'result'}`);
    if (lists) response.write('001e# service=git-upload-pack\n0000');
    (request.headers['content-encoding'] === 'gzip' ? request.pipe(createGunzip()) : request)
      .pipe(child.stdin)
      .on('error', () => {});
    child.stdout.pipe(response);
  });
  const url = `http://127.0.0.1:${await serve(server)}/app.git`;
  const commit = async (files) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(resolve(folder, name)), { recursive: true });
      writeFileSync(resolve(folder, name), toYaml(content));
    }
    await git('add', '--all');
    await git('commit', '--message=change');
    return (await git('rev-parse', 'HEAD')).stdout.trim();
  };
  return { url, commit };
}

/** The app that changes hands. `level` tells whose version is live. */
export const app = (level) => [
  deployment('web', { replicas: 2 }),
  service('web'),
  configMap('settings', {}, { level }),
];
/** This stays with the manager, and shows that it still works. */
export const BYSTANDER = configMap('bystander');

export const chartFiles = (objects) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'chart/templates/all.yaml': objects,
});

export const levelOf = async (user) => (await user.get('configmap/settings'))?.data.level;

/** Waits until the app serves, and gives the uids of its objects and pods. */
export async function identities(user) {
  await until('the app', async () => (await user.live(app(''))).length === 3);
  await ok(user.kubectl(['rollout', 'status', 'deploy/web', '--timeout=60s']));
  const { items } = await user.get('pods');
  expect(items).to.have.length(2);
  return [...(await user.uids(app(''))), ...uidsOf(items)];
}

/** Over several of the manager's reconciliations, nobody writes to the app, and it is the one from `before`. */
export async function expectAtRest(user, before, level) {
  const versions = async () => (await user.live(app(''))).map(({ metadata }) => metadata.resourceVersion);
  const first = await versions();
  await setTimeout(5000);
  expect(await identities(user)).to.eql(before);
  expect(await versions()).to.eql(first);
  expect(await levelOf(user)).to.equal(level);
}

export const namespaceOf = ({ namespace }) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });

export async function expectNamespaceStays(user) {
  expect((await user.get(`namespace/${user.namespace}`)).status.phase).to.equal('Active');
}

export const paste = (user, command) => ok(user.run('sh', ['-c', command]));
export const pasteSuspend = (user, { stderr }) =>
  paste(user, /To suspend it, run: (kubectl .*?) \[manager-active\]/.exec(stderr)[1]);

/** What `verify` says is still to do, once that matches. */
export async function stepsLike(user, pattern) {
  let steps;
  await until(
    `a step like ${pattern}`,
    async () => {
      const { report } = await ok(user.report(['verify', 'web']));
      steps = report.objects.flatMap(({ stillToDo = [] }) => stillToDo);
      return pattern ? steps.length > 0 && steps.every(({ step }) => pattern.test(step)) : steps.length === 0;
    },
    40,
  ).catch((error) => Promise.reject(new Error(`${error.message}: ${JSON.stringify(steps)}`)));
  return steps;
}

/** The manager has let go, by our account and by the cluster's, and Helm's next change holds. */
export async function expectHandedOver(user, before) {
  await stepsLike(user, undefined);
  await expectAtRest(user, before, 'helm');
  await ok(user.adopt(['verify', 'web', '--deployed', '--healthy']));
  await ok(user.adopt(['scan', '--fail-on', 'unfinished,contested']));
  await ok(user.adopt(['upgrade', 'web', user.chart(app('later')), '--strict']));
  await expectAtRest(user, before, 'later');
}

/** A release that adopted the app from kubectl. */
export async function adoptedRelease(cluster, helm) {
  const user = await scenario({ cluster, helm });
  await user.apply(app('helm'));
  const before = await identities(user);
  await ok(user.adopt(['upgrade', '--install', 'web', user.chart(app('helm'))]));
  return { user, before };
}

/** The first YAML block after this heading in the manual, in the user's namespace. */
export function recipe(user, heading) {
  const page = readFileSync(new URL('../../docs/gitops.md', import.meta.url), 'utf8');
  return /```yaml\n(.*?)```/s.exec(page.slice(page.indexOf(`\n## ${heading}\n`)))[1].replaceAll('shop', user.namespace);
}
