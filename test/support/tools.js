import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The executable under test. */
export const ADOPT = resolve(process.env.ADOPT_BIN ?? join(ROOT, 'bin', 'kubectl-adopt'));

const { env } = process;
export const KUBERNETES = env.ADOPT_KUBERNETES_VERSION ?? '1.34.3';

/** Each tool's conda-forge package, its pinned version, its program, and the folder of that unless it is `bin`. */
const TOOLS = {
  etcd: ['etcd', '3.4.16', 'etcd'],
  'kube-apiserver': ['kubernetes-server', KUBERNETES, 'kube-apiserver'],
  'kube-controller-manager': ['kubernetes-server', KUBERNETES, 'kube-controller-manager'],
  kubectl: ['kubernetes-client', KUBERNETES, 'kubectl'],
  helm3: ['kubernetes-helm', env.ADOPT_HELM3_VERSION ?? '3.19.0', 'helm'],
  helm4: ['kubernetes-helm', env.ADOPT_HELM4_VERSION ?? '4.2.0', 'helm'],
  node: ['nodejs', env.ADOPT_NODE_VERSION, 'node'],
  krew: ['kubectl-krew', '0.5.0', 'kubectl-krew'],
  helmfile: ['helmfile', '1.5.2', 'helmfile'],
  kustomize: ['kustomize', '5.7.1', 'kustomize'],
  redis: ['redis-server', '8.6.2', 'redis-server'],
  tofu: ['opentofu', '1.11.5', 'tofu'],
  // For a provider, the path is that of a folder which serves as a filesystem mirror.
  'helm-provider': ['terraform-provider-helm', '3.1.2', 'plugins', ''],
  'kubernetes-provider': ['terraform-provider-kubernetes', '3.1.0', 'plugins', ''],
  actionlint: ['actionlint', '1.7.12', 'actionlint'],
};

/** The path of a tool: the one that its variable names (ADOPT_HELM3 for helm3), or the pinned one, installed on first use. */
export function tool(name) {
  const variable = `ADOPT_${name.toUpperCase().replaceAll('-', '_')}`;
  if (env[variable]) {
    if (!existsSync(env[variable])) throw new Error(`${variable} names ${env[variable]}, which does not exist.`);
    return resolve(env[variable]);
  }
  const [pack, version, program, folder = 'bin'] = TOOLS[name];
  if (name === 'node' && !version) return process.execPath;
  const prefix = join(env.ADOPT_TOOLS_CACHE ?? join(ROOT, '.cache', 'tools'), `${pack}-${version}`);
  const path = join(prefix, folder, program);
  if (existsSync(path)) return path;

  const installer = ['micromamba', 'mamba', 'conda'].find((candidate) => !spawnSync(candidate, ['--version']).error);
  if (!installer) {
    throw new Error(
      `${program} ${version} is needed. Install micromamba, mamba or conda, and it is taken from conda-forge ` +
        `(package ${pack}=${version}); or set ${variable} to the path of one that you have. ` +
        'docs/development.md lists every tool and its variable.',
    );
  }
  console.error(`Installing ${pack} ${version} from conda-forge`);
  const args = ['create', '--quiet', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const { status, stdout, stderr } = spawnSync(installer, [...args, `${pack}=${version}`], { encoding: 'utf8' });
  if (status !== 0 || !existsSync(path)) {
    throw new Error(
      `${installer} could not install ${pack}=${version}; set ${variable} to a ${program} of your own.\n${stdout}${stderr}`,
    );
  }
  return path;
}

/** Whether the Helm of this major version has what came with 3.`minor`. */
export function helmHas(major, minor) {
  const { stdout } = spawnSync(tool(`helm${major}`), ['version', '--short'], { encoding: 'utf8' });
  return major > 3 || Number(/^v3\.(\d+)/.exec(stdout)[1]) >= minor;
}

/** The path in this variable, for a program that is not ours to install. */
export function pathFrom(variable) {
  const path = env[variable];
  if (path && existsSync(path)) return resolve(path);
  throw new Error(
    `${variable} ${path ? `names ${path}, which does not exist` : 'is not set'}. docs/development.md says what is needed.`,
  );
}
