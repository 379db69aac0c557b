import { execFileSync } from 'node:child_process';
import { cpSync, createReadStream, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { expect } from 'chai';
import { HOST } from '../../scripts/bun.js';
import { exec, ok } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { serve } from '../support/proxy.js';
import { RECORD } from '../support/scenario.js';
import { ROOT, tool } from '../support/tools.js';

export const { version: VERSION } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
export const ARCHIVE = `kubectl-adopt-${VERSION}-${HOST}.tar.gz`;

/** Fills a throwaway folder on first use, and keeps it for the test run. */
function sharedFolder(fill) {
  let ready;
  return () => {
    ready ??= (async () => {
      const folder = mkdtempSync(join(tmpdir(), 'adopt-install-'));
      process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
      await fill(folder);
      return folder;
    })();
    return ready;
  };
}

export const release = sharedFolder((out) =>
  ok(exec('npm', ['run', 'package', '--', '--platform', 'host', '--out', out], { cwd: ROOT })),
);

export const unpacked = sharedFolder(async (folder) =>
  ok(exec('tar', ['-xzf', join(await release(), ARCHIVE), '-C', folder])),
);

export const releasedExecutable = async () => join(await unpacked(), 'bin', 'kubectl-adopt');

export function git(cwd, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  return ok(exec('git', [...identity, ...args], { cwd, env: { PATH: process.env.PATH } }));
}

/** A new git repository with the checkout's sources as they are now, and nothing built or installed. */
export async function repository(user) {
  const folder = user.path('kubectl-adopt');
  const left = ['.git', '.cache', 'node_modules', 'dist', 'release'];
  cpSync(ROOT, folder, { recursive: true, filter: (path) => !left.includes(relative(ROOT, path)) });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await git(folder, ...args);
  return folder;
}

/** Serves the files of a folder on loopback, and returns its address. */
export async function serveFolder(folder) {
  const server = createServer((request, response) => {
    const path = join(folder, new URL(request.url, 'http://host').pathname);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404).end();
    response.setHeader('content-type', path.endsWith('.gz') ? 'application/gzip' : 'text/plain');
    createReadStream(path).pipe(response);
  });
  return `http://127.0.0.1:${await serve(server)}`;
}

const which = (name) => execFileSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).trim();

/** Leaves the user a shell and a few utilities. */
export function withoutNode(user) {
  rmSync(user.path('bin', 'node'));
  for (const name of ['sh', 'rm', 'git']) symlinkSync(which(name), user.path('bin', name));
  user.env.PATH = user.path('bin');
  return user;
}

/** Gives the user npm, with this machine's way to the registry and its download cache, and their own global folder. */
export function withNpm(user) {
  const config = (key) => execFileSync('npm', ['config', 'get', key], { encoding: 'utf8' }).trim();
  const network = /^(?:(?:https?|no)_proxy|node_extra_ca_certs|ssl_cert_file|npm_config_(?:registry|cafile))$/i;
  symlinkSync(which('npm'), user.path('bin', 'npm'));
  mkdirSync(user.path('global', 'lib'), { recursive: true });
  Object.assign(user.env, Object.fromEntries(Object.entries(process.env).filter(([name]) => network.test(name))), {
    PATH: [user.path('global', 'bin'), user.env.PATH].join(delimiter),
    npm_config_cache: config('cache'),
    npm_config_userconfig: config('userconfig'),
    npm_config_globalconfig: config('globalconfig'),
    npm_config_prefix: user.path('global'),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  });
  return user;
}

/** Puts a tool on the user's PATH under this name, in place of any other. */
export function useTool(user, name, which) {
  rmSync(user.path('bin', name), { force: true });
  symlinkSync(tool(which), user.path('bin', name));
}

let releases = 0;

/** Makes a live ConfigMap, and proves that `run(release, chart)` adopts that very object. Returns the release's name. */
export async function adopts(user, run, namespace = user.namespace) {
  const name = `web-${releases++}`;
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  const before = await user.cluster.request('POST', path, configMap(name));
  await ok(run(name, user.chart(configMap(name))));
  const { metadata } = (await user.cluster.request('GET', `${path}/${name}`)).body;
  expect(metadata.uid).to.equal(before.body.metadata.uid);
  expect(metadata.annotations)
    .to.include({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace })
    .and.to.have.property(RECORD);
  return name;
}
