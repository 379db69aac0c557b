import { Args, Flags } from '@oclif/core';
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS } from '../helm/cluster.js';
import { parseDuration } from '../util/duration.js';

/** The flags that are no option of a command's schema: kubectl's, Helm's, and those that say how to print. */

export const list = { multiple: true, multipleNonGreedy: true } as const;

function grouped<T extends Record<string, object>>(helpGroup: string, flags: T): T {
  for (const flag of Object.values(flags)) Object.assign(flag, { helpGroup });
  return flags;
}

export const connectionFlags = grouped('CONNECTION', {
  namespace: Flags.string({ char: 'n', summary: "The release's namespace (default: the context's)" }),
  kubeconfig: Flags.string({ summary: 'Path of the kubeconfig file' }),
  context: Flags.string({ aliases: ['kube-context'], summary: 'Kubeconfig context to use' }),
  server: Flags.string({ char: 's', aliases: ['kube-apiserver'], summary: 'Address of the API server' }),
  token: Flags.string({ aliases: ['kube-token'], summary: 'Bearer token for the API server' }),
  as: Flags.string({ aliases: ['kube-as-user'], summary: 'User to impersonate' }),
  'as-group': Flags.string({ ...list, aliases: ['kube-as-group'], summary: 'Group to impersonate; repeatable' }),
  'certificate-authority': Flags.string({
    aliases: ['kube-ca-file'],
    summary: "File with the API server's certificate authority",
  }),
  'tls-server-name': Flags.string({
    aliases: ['kube-tls-server-name'],
    summary: "Name to expect in the API server's certificate",
  }),
  'insecure-skip-tls-verify': Flags.boolean({
    aliases: ['kube-insecure-skip-tls-verify'],
    summary: "Do not check the API server's certificate",
  }),
  'request-timeout': Flags.custom<number>({ parse: async (text) => parseDuration(text) })({
    summary: `Time limit for one request (default: ${DEFAULT_TIMEOUT_MS / 1000}s; 0 for none)`,
  }),
  debug: Flags.boolean({ summary: "Print requests, Helm's command line and stacks on stderr, with no secret" }),
  concurrency: Flags.integer({
    min: 1,
    max: 256,
    summary: `Requests under way at once (default: ${DEFAULT_CONCURRENCY})`,
  }),
});

export const fileFlags = {
  filename: Flags.string({
    ...list,
    char: 'f',
    summary: 'With CHART, a values file; without, a manifest file, folder or - for stdin',
  }),
  recursive: Flags.boolean({ char: 'R', summary: 'Read manifest folders recursively' }),
};

/** The flags of the groups CHART and HELM are handed to Helm as they are, unless RENAMED says otherwise. */
export const chartFlags = grouped('CHART', {
  values: Flags.string({ ...list, summary: 'Values file or URL, as -f' }),
  set: Flags.string({ ...list, summary: 'Set values' }),
  'set-string': Flags.string({ ...list, summary: 'Set string values' }),
  'set-file': Flags.string({ ...list, summary: 'Set values from files' }),
  'set-json': Flags.string({ ...list, summary: 'Set JSON values' }),
  'set-literal': Flags.string({ ...list, summary: 'Set a literal string value' }),
  'reuse-values': Flags.boolean({ summary: "Start from the release's last values" }),
  'reset-values': Flags.boolean({ summary: "Start from the chart's values" }),
  'reset-then-reuse-values': Flags.boolean({ summary: "Start from the chart's values, then the release's last" }),
  version: Flags.string({ summary: 'Chart version or constraint' }),
  devel: Flags.boolean({ summary: 'Allow development versions' }),
  repo: Flags.string({ summary: 'Chart repository URL' }),
  username: Flags.string({ summary: 'Chart repository user' }),
  password: Flags.string({ summary: 'Chart repository password' }),
  'pass-credentials': Flags.boolean({ summary: 'Send the repository credentials to all domains' }),
  'ca-file': Flags.string({ summary: "File with the chart repository's certificate authority" }),
  'cert-file': Flags.string({ summary: 'Client certificate for the chart repository' }),
  'key-file': Flags.string({ summary: 'Client key for the chart repository' }),
  'chart-insecure-skip-tls-verify': Flags.boolean({ summary: "Do not check the chart repository's certificate" }),
  'plain-http': Flags.boolean({ summary: 'Fetch an OCI chart over HTTP' }),
  verify: Flags.boolean({ summary: "Check the chart's signature" }),
  keyring: Flags.string({ summary: 'Keyring for --verify' }),
  'registry-config': Flags.string({ summary: "Helm's registry configuration file" }),
  'repository-config': Flags.string({ summary: "Helm's repository list" }),
  'repository-cache': Flags.string({ summary: "Helm's repository cache" }),
  'dependency-update': Flags.boolean({ summary: 'Fetch missing dependencies first' }),
  'enable-dns': Flags.boolean({ summary: 'Allow DNS lookups in templates' }),
  'skip-crds': Flags.boolean({ summary: "Helm will not install the chart's crds/" }),
  'no-hooks': Flags.boolean({ summary: 'Helm will run no hooks' }),
  'post-renderer': Flags.string({ summary: 'Your own post-renderer, as you will pass it to Helm' }),
  'post-renderer-args': Flags.string({ ...list, summary: 'An argument for it; repeatable' }),
  'skip-schema-validation': Flags.boolean({ summary: 'Do not check values against the schema' }),
});

/** kubectl has this name for the API server, Helm for the chart repository. */
export const RENAMED: Record<string, string> = { 'chart-insecure-skip-tls-verify': 'insecure-skip-tls-verify' };

/** How the Helm command that follows will apply, for the preflight. */
export const applyMethodFlags = grouped('HELM', {
  'server-side': Flags.string({ options: ['true', 'false', 'auto'], summary: 'As you will pass it to Helm 4' }),
  'force-conflicts': Flags.boolean({ summary: 'You will pass this to Helm 4' }),
});

/** For the `helm upgrade` that another command ends in. */
export const upgradeFlags = {
  ...chartFlags,
  ...applyMethodFlags,
  values: Flags.string({
    ...list,
    helpGroup: 'CHART',
    char: 'f',
    summary: 'Values file or URL, over the stored values',
  }),
  ...grouped('HELM', {
    wait: Flags.boolean({ summary: 'Wait until the objects are ready' }),
    atomic: Flags.boolean({ summary: 'Helm 3: roll back if the deploy fails' }),
    'rollback-on-failure': Flags.boolean({ summary: 'The same for Helm 4' }),
    timeout: Flags.string({ summary: 'How long Helm waits' }),
    'history-max': Flags.string({ summary: 'Revisions that Helm keeps (default: all)' }),
  }),
};

export const reportFlags = {
  report: Flags.string({ helpValue: 'FILE', summary: 'Also write the report to this file, as JSON' }),
  quiet: Flags.boolean({ char: 'q', summary: 'Print only what needs attention, and the last line' }),
};

/** Every command prints JSON and YAML. These formats come on top. */
export function outputFlags(...formats: ('markdown' | 'html' | 'wide')[]) {
  const options = ['json', 'yaml', ...formats];
  return { output: Flags.string({ char: 'o', options, summary: 'Print the report in this format' }), ...reportFlags };
}

/** Those of every command that takes RELEASE [CHART]. */
export const sourceFlags = { ...fileFlags, ...chartFlags, ...connectionFlags };

export const operand = (description: string, required = false) =>
  Args.string({ description, required, ignoreStdin: true });
export const releaseArg = operand('Name of the Helm release', true);
