import { delimiter } from 'node:path';
import { onPath } from '../../../system/files.js';
import { Failure } from '../../../util/errors.js';

export interface Programs {
  etcd: string;
  apiserver: string;
  controllerManager: string | undefined;
}

/** KUBEBUILDER_ASSETS is where controller-runtime's envtest keeps them. `version` is that of the real server. */
export function findPrograms(env: NodeJS.ProcessEnv, version: string): Programs {
  const PATH = [env.KUBEBUILDER_ASSETS, env.PATH].filter(Boolean).join(delimiter);
  const [etcd, apiserver, controllerManager] = ['etcd', 'kube-apiserver', 'kube-controller-manager'].map(
    (name) => onPath(name, { PATH })[0],
  );
  if (etcd && apiserver) return { etcd, apiserver, controllerManager };
  const missing = [!etcd && 'etcd', !apiserver && 'kube-apiserver'].filter(Boolean).join(' and ');
  throw new Failure(
    `a scratch cluster needs ${missing}, in KUBEBUILDER_ASSETS or on PATH`,
    `Install them from conda-forge:\n  ${installCommand(version)}\nOr rehearse on a cluster of your own, such as kind, with --on CONTEXT.`,
  );
}

/** `1.34` of `v1.34.3-eks-1`. */
export function minorVersion(version: string): string {
  return /\d+\.\d+/.exec(version)?.[0] ?? version;
}

export function installCommand(version: string): string {
  const minor = minorVersion(version);
  const prefix = `"$HOME/.cache/kubectl-adopt/kubernetes-${minor}"`;
  const create = `micromamba create -y -p ${prefix} -c conda-forge etcd kubernetes-server=${minor}`;
  return `${create} && export KUBEBUILDER_ASSETS=${prefix}/bin`;
}
