import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { sharedCluster } from './cluster.js';
import { exec, ok } from './exec.js';
import { wholeCommand } from './findings.js';
import { ADOPT, tool } from './tools.js';

export const HELMS = [3, 4];
export const RENDERER = ['--post-renderer', 'kubectl-adopt'];
export const KEEP = 'helm.sh/resource-policy';
export const RECORD = 'kubectl-adopt/record';

const cleanUps = [];

/** Runs `action` when the current test ends. */
export function afterTest(action) {
  cleanUps.push(action);
}

export async function cleanUp() {
  for (const action of cleanUps.splice(0).reverse()) await action();
}

/** Objects, or text that is YAML already, as one stream. */
export function toYaml(objects) {
  const options = { compat: 'yaml-1.1', lineWidth: 0, aliasDuplicateObjects: false };
  return [objects]
    .flat()
    .map((object) => (typeof object === 'string' ? object : stringify(object, options)))
    .join('---\n');
}

export const lastLine = ({ stdout }) => stdout.trimEnd().split('\n').at(-1);

/**
 * One user at work: a new namespace, and a folder that is their home, with their own kubeconfig, Helm folders and PATH.
 * Nothing of the real user's is read. With `installed: false`, kubectl-adopt is not put on that PATH.
 */
export async function scenario({ helm = 3, cluster, installed = true } = {}) {
  const user = new Scenario(cluster ?? (await sharedCluster()), helm, installed);
  await user.addNamespace(user.namespace);
  return user;
}

class Scenario {
  namespace = `t${randomBytes(4).toString('hex')}`;
  #files = 0;

  constructor(cluster, major, installed) {
    this.cluster = cluster;
    this.major = major;
    this.atomic = major === 3 ? '--atomic' : '--rollback-on-failure';
    this.folder = cluster.path(this.namespace);
    mkdirSync(this.path('bin'), { recursive: true });
    const programs = {
      helm: tool(`helm${major}`),
      kubectl: tool('kubectl'),
      node: tool('node'),
      ...(installed && { 'kubectl-adopt': ADOPT }),
    };
    for (const [name, path] of Object.entries(programs)) symlinkSync(path, this.path('bin', name));
    this.env = {
      PATH: [this.path('bin'), '/usr/bin', '/bin'].join(delimiter),
      HOME: this.folder,
      KUBECONFIG: this.kubeconfig(),
      KUBECACHEDIR: this.path('kube-cache'),
      HELM_CACHE_HOME: this.path('helm', 'cache'),
      HELM_CONFIG_HOME: this.path('helm', 'config'),
      HELM_DATA_HOME: this.path('helm', 'data'),
    };
  }

  path(...parts) {
    return join(this.folder, ...parts);
  }

  write(name, content, mode = 0o600) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  readJson(name) {
    return JSON.parse(readFileSync(this.path(name), 'utf8'));
  }

  /** Writes a kubeconfig, by default for this namespace, and returns its path. */
  kubeconfig(options) {
    return this.write(
      `kubeconfig-${this.#files++}`,
      toYaml(this.cluster.kubeconfig({ namespace: this.namespace, ...options })),
    );
  }

  /** Writes a manifest file and returns its path. */
  manifest(objects) {
    return this.write(`manifest-${this.#files++}.yaml`, toYaml(objects));
  }

  /** Writes a chart with one template for each object, and any other `files`; returns its path. */
  chart(objects, files = {}) {
    const name = `chart-${this.#files++}`;
    const templates = [objects]
      .flat()
      .map((object, index) => [`templates/${String(index).padStart(3, '0')}.yaml`, toYaml(object)]);
    const all = {
      'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
      ...Object.fromEntries(templates),
      ...files,
    };
    for (const [file, content] of Object.entries(all)) this.write(join(name, file), content);
    return this.path(name);
  }

  /** Runs a program as this user. `env` adds to their environment; undefined removes a variable. */
  run(command, args, { env, ...options } = {}) {
    return exec(command, args, { cwd: this.folder, env: { ...this.env, ...env }, ...options });
  }

  /**
   * A refusal's whole command is a promise, so each is pasted. It goes as a dry run, which leaves the test its cluster. A test
   * that brings its own environment, as for a proxy with faults, is left to paste by itself.
   */
  adopt(args, { pastes = true, ...options } = {}) {
    const running = this.run('kubectl-adopt', args, options);
    const checked = running.then(async (result) => {
      const command = pastes && !options.env && wholeCommand(result);
      // A secret value is left to a variable.
      if (command && !command.includes(':?}'))
        await ok(
          this.run(
            'sh',
            ['-c', `${command.replace(/ --report[ =]\S+/, '')}${/ --dry-run\b/.test(command) ? '' : ' --dry-run'}`],
            options,
          ),
        );
      return result;
    });
    return Object.assign(checked, { child: running.child });
  }

  helm(args, options) {
    return this.run('helm', args, options);
  }

  kubectl(args, options) {
    return this.run('kubectl', args, options);
  }

  /** Runs kubectl-adopt with `-o json`: the result, with the `report` and its `objects` by name. */
  async report(args, options) {
    const result = await this.adopt([...args, '-o', 'json'], options);
    if (!result.stdout) return result;
    const report = JSON.parse(result.stdout);
    return { ...result, report, objects: Object.fromEntries(report.objects.map((object) => [object.name, object])) };
  }

  /** Runs Helm with kubectl-adopt as its post-renderer. */
  async helmWithRenderer(args, options) {
    if (this.major === 4) this.registered ??= await ok(this.adopt(['setup']));
    return this.helm([...args, ...RENDERER], options);
  }

  /** Applies objects by hand, as the user once did. */
  apply(objects, flags = []) {
    return ok(this.kubectl(['apply', '--validate=false', '-f', '-', ...flags], { input: toYaml(objects) }));
  }

  /** The live object, such as `configmap/settings`, or undefined. */
  async get(name, namespace = this.namespace) {
    const { stdout } = await ok(
      this.kubectl(['get', name, '-n', namespace, '-o', 'json', '--show-managed-fields', '--ignore-not-found']),
    );
    return stdout ? JSON.parse(stdout) : undefined;
  }

  /** The live objects for these manifests, in order. One that does not exist is left out. */
  async live(objects) {
    const args = ['get', '-f', '-', '-o', 'json', '--show-managed-fields', '--ignore-not-found'];
    const { stdout } = await ok(this.kubectl(args, { input: toYaml(objects) }));
    const found = stdout ? JSON.parse(stdout) : { items: [] };
    return found.items ?? [found];
  }

  async uids(objects) {
    return (await this.live(objects)).map(({ metadata }) => metadata.uid);
  }

  async addNamespace(name) {
    await this.cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });
    return name;
  }

  /** A service account with a real token: `{name, token, kubeconfig}`. It has no permissions yet. */
  async serviceAccount(name, namespace = this.namespace) {
    const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
    await this.cluster.request('POST', accounts, { metadata: { name } });
    const { token } = (await this.cluster.request('POST', `${accounts}/${name}/token`, { spec: {} })).body.status;
    return {
      name: `system:serviceaccount:${namespace}:${name}`,
      token,
      kubeconfig: this.kubeconfig({ user: { token } }),
    };
  }

  /**
   * Watches the server's audit log from now on. `writes()` gives what kubectl-adopt sent that could change an object,
   * as "verb resource/name": not dry runs, reviews or Events. `stamps()` gives only its patches, and so none of Helm's records.
   */
  audit() {
    const all = this.cluster.watchAudit();
    const requests = () => all().filter(({ userAgent }) => userAgent?.startsWith('kubectl-adopt/'));
    const isWrite = ({ verb, requestURI, objectRef }) =>
      !['get', 'list', 'watch'].includes(verb) &&
      !requestURI.includes('dryRun=All') &&
      !/reviews$|^events$/.test(objectRef.resource);
    const describe = ({ verb, objectRef }) => `${verb} ${objectRef.resource}/${objectRef.name}`;
    return {
      all,
      requests,
      writes: () => requests().filter(isWrite).map(describe),
      stamps: () =>
        requests()
          .filter((request) => isWrite(request) && request.verb === 'patch')
          .map(describe),
      everyWrite: () => all().filter(isWrite).map(describe),
    };
  }
}
