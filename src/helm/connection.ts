import type { ConnectionFlags } from '../kube/connection.js';
import { withoutPassword } from '../util/text.js';
import type { HelmArguments } from './arguments.js';
import { flagsWith, type HelmFlagName } from './flags.js';
import { isTrue } from './pflag.js';

/** Each connection setting under kubectl's flag, Helm's flag and Helm's variable. */
const SETTINGS = [
  ['context', 'kube-context', 'HELM_KUBECONTEXT'],
  ['namespace', 'namespace', 'HELM_NAMESPACE'],
  ['server', 'kube-apiserver', 'HELM_KUBEAPISERVER'],
  ['token', 'kube-token', 'HELM_KUBETOKEN'],
  ['as', 'kube-as-user', 'HELM_KUBEASUSER'],
  ['as-group', 'kube-as-group', 'HELM_KUBEASGROUPS'],
  ['certificate-authority', 'kube-ca-file', 'HELM_KUBECAFILE'],
  ['insecure-skip-tls-verify', 'kube-insecure-skip-tls-verify', 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY'],
  ['tls-server-name', 'kube-tls-server-name', 'HELM_KUBETLS_SERVER_NAME'],
] as const satisfies [keyof ConnectionFlags, HelmFlagName, string][];

export const HELM_CONNECTION_FLAGS = flagsWith('connects');
export const HELM_CONNECTION_VARIABLES = SETTINGS.map(([, , variable]) => variable);
export const CONNECTION_SETTINGS = ['kubeconfig', ...SETTINGS.map(([name]) => name)] as const;

/** Helm's name for a flag of kubectl's. */
export function helmSpelling(name: string): string {
  return SETTINGS.find(([kubectls]) => kubectls === name)?.[1] ?? name;
}

/** How a Helm with this environment, and these arguments if any, connects. */
export function helmConnection(env: NodeJS.ProcessEnv, args?: HelmArguments): ConnectionFlags {
  const flags: ConnectionFlags = { kubeconfig: args?.value('kubeconfig') || undefined };
  for (const [name, flag, variable] of SETTINGS) {
    const value = args?.value(flag) ?? env[variable];
    if (!value) continue;
    if (name === 'as-group') flags[name] = args?.value(flag) ? args.all(flag) : value.split(',').filter(Boolean);
    else if (name === 'insecure-skip-tls-verify') flags[name] = isTrue(value) || undefined;
    else flags[name] = value;
  }
  return flags;
}

/** `preferred` where it says anything, else `fallback`. */
export function mergeConnections(preferred: ConnectionFlags, fallback: ConnectionFlags): ConnectionFlags {
  return Object.fromEntries(CONNECTION_SETTINGS.map((name) => [name, preferred[name] ?? fallback[name]]));
}

/**
 * What makes a child Helm connect exactly as we do. It travels in the environment, where `ps` does not show a token;
 * only groups go as flags, since their names may hold commas.
 */
export function childConnection(flags: ConnectionFlags) {
  const variables = Object.fromEntries(
    SETTINGS.map(([name, , variable]) => [variable, name === 'as-group' ? undefined : flags[name]?.toString()]),
  );
  return {
    variables,
    flags: [
      ...(flags.kubeconfig ? [{ name: 'kubeconfig', value: flags.kubeconfig }] : []),
      ...(flags['as-group'] ?? []).map((value) => ({ name: 'kube-as-group', value })),
    ],
  };
}

/** The flags that aim a pasted command at the same cluster. Credentials are left out. */
export function connectionArgs(flags: ConnectionFlags, tool: 'kubectl' | 'helm'): string[] {
  return (['kubeconfig', 'context', 'server'] as const).flatMap((name) => {
    const value = flags[name];
    return value ? [`--${tool === 'helm' ? helmSpelling(name) : name}`, withoutPassword(value)] : [];
  });
}
