import { Args, Flags, type Interfaces } from '@oclif/core';
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS } from '../helm/cluster.js';
import { helmSpelling } from '../helm/connection.js';
import { HELM_FLAGS, type HelmFlagName } from '../helm/flags.js';
import { flag, flagWords } from '../helm/pflag.js';
import { parseDuration } from '../util/duration.js';
import type { JsonMap } from '../util/json.js';

/** The flags that are no option of a command's schema: kubectl's, Helm's, and those that say how to print. */

export const list = { multiple: true, multipleNonGreedy: true } as const;

/** Each also goes by Helm's name for it. */
function forConnection<T extends Record<string, object>>(flags: T): T {
  for (const [name, definition] of Object.entries(flags))
    Object.assign(
      definition,
      { helpGroup: 'CONNECTION' },
      helmSpelling(name) !== name && { aliases: [helmSpelling(name)] },
    );
  return flags;
}

export const connectionFlags = forConnection({
  namespace: Flags.string({ char: 'n', summary: "The release's namespace (default: the context's)" }),
  kubeconfig: Flags.string({ summary: 'Path of the kubeconfig file' }),
  context: Flags.string({ summary: 'Kubeconfig context to use' }),
  server: Flags.string({ char: 's', summary: 'Address of the API server' }),
  token: Flags.string({ summary: 'Bearer token for the API server' }),
  as: Flags.string({ summary: 'User to impersonate' }),
  'as-group': Flags.string({ ...list, summary: 'Group to impersonate; repeatable' }),
  'certificate-authority': Flags.string({ summary: "File with the API server's certificate authority" }),
  'tls-server-name': Flags.string({ summary: "Name to expect in the API server's certificate" }),
  'insecure-skip-tls-verify': Flags.boolean({ summary: "Do not check the API server's certificate" }),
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

const fileFlags = {
  filename: Flags.string({
    ...list,
    char: 'f',
    summary: 'With CHART, a values file; without, a manifest file, folder or - for stdin',
  }),
  recursive: Flags.boolean({ char: 'R', summary: 'Read manifest folders recursively' }),
};

/** Flags of Helm's that a command offers as its own, by their lines in the help. `helmWords` hands them on. */
function forHelm(helpGroup: string, summaries: Partial<Record<HelmFlagName, string>>, more = {}): Interfaces.FlagInput {
  const flags = Object.entries(summaries).map(([helmFlag, summary]) => {
    const { takes } = HELM_FLAGS.get(helmFlag) ?? {};
    const common = { summary, helpGroup, ...more };
    const option = () => (takes === 'list' ? Flags.string({ ...common, ...list }) : Flags.string(common));
    const definition = takes ? option() : Flags.boolean(common);
    // kubectl has --insecure-skip-tls-verify for the API server, Helm for the chart repository.
    return [helmFlag in connectionFlags ? `chart-${helmFlag}` : helmFlag, { ...definition, helmFlag }];
  });
  return Object.fromEntries(flags);
}

/** The parsed flags that go to Helm, as its words. */
export function helmWords(definitions: Interfaces.FlagInput, flags: JsonMap): string[] {
  const given = Object.entries(definitions).flatMap(([name, definition]) => {
    const { helmFlag } = definition as { helmFlag?: string };
    if (!helmFlag) return [];
    return [flags[name] ?? []].flat().map((value) => flag(helmFlag, value === true ? undefined : String(value)));
  });
  return flagWords(given);
}

export const chartFlags = forHelm('CHART', {
  values: 'Values file or URL, as -f',
  set: 'Set values',
  'set-string': 'Set string values',
  'set-file': 'Set values from files',
  'set-json': 'Set JSON values',
  'set-literal': 'Set a literal string value',
  'reuse-values': "Start from the release's last values",
  'reset-values': "Start from the chart's values",
  'reset-then-reuse-values': "Start from the chart's values, then the release's last",
  version: 'Chart version or constraint',
  devel: 'Allow development versions',
  repo: 'Chart repository URL',
  username: 'Chart repository user',
  password: 'Chart repository password',
  'pass-credentials': 'Send the repository credentials to all domains',
  'ca-file': "File with the chart repository's certificate authority",
  'cert-file': 'Client certificate for the chart repository',
  'key-file': 'Client key for the chart repository',
  'insecure-skip-tls-verify': "Do not check the chart repository's certificate",
  'plain-http': 'Fetch an OCI chart over HTTP',
  verify: "Check the chart's signature",
  keyring: 'Keyring for --verify',
  'registry-config': "Helm's registry configuration file",
  'repository-config': "Helm's repository list",
  'repository-cache': "Helm's repository cache",
  'dependency-update': 'Fetch missing dependencies first',
  'enable-dns': 'Allow DNS lookups in templates',
  'skip-crds': "Helm will not install the chart's crds/",
  'no-hooks': 'Helm will run no hooks',
  'post-renderer': 'Your own post-renderer, as you will pass it to Helm',
  'post-renderer-args': 'An argument for it; repeatable',
  'skip-schema-validation': 'Do not check values against the schema',
});

/** For a command that takes no manifests, so that -f can only mean values. */
export const valuesFlag = (values: string) => forHelm('CHART', { values }, { char: 'f' });

/** How the Helm command that follows will apply, for the preflight. */
export const applyMethodFlags = {
  ...forHelm('HELM', { 'server-side': 'As you will pass it to Helm 4' }, { options: ['true', 'false', 'auto'] }),
  ...forHelm('HELM', { 'force-conflicts': 'You will pass this to Helm 4' }),
};

/** For the `helm upgrade` that another command ends in. */
export const upgradeFlags = {
  ...chartFlags,
  ...applyMethodFlags,
  ...valuesFlag('Values file or URL, over the stored values'),
  ...forHelm('HELM', {
    wait: 'Wait until the objects are ready',
    atomic: 'Helm 3: roll back if the deploy fails',
    'rollback-on-failure': 'The same for Helm 4',
    timeout: 'How long Helm waits',
    'history-max': 'Revisions that Helm keeps (default: all)',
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
