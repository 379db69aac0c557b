import { Args, Flags } from '@oclif/core';
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS } from '../cluster/cluster.js';
import { MANAGERS } from '../managers/index.js';
import { UsageError } from '../model/errors.js';
import { FINDING_CODES } from '../model/finding-codes.js';

export const list = { multiple: true, multipleNonGreedy: true } as const;

function grouped<T extends Record<string, object>>(helpGroup: string, flags: T): T {
  for (const flag of Object.values(flags)) Object.assign(flag, { helpGroup });
  return flags;
}

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const MAX_TIMER_MS = 2 ** 31 - 1;

/** As kubectl reads it: a bare number is seconds. */
export function parseDuration(text: string): number {
  const part = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;
  const spelled = /^\d+$/.test(text) ? `${text}s` : text;
  if (spelled === '' || spelled.replace(part, '') !== '') {
    throw new UsageError(`${JSON.stringify(text)} is not a duration`, 'Give it as 500ms, 30s or 2m; 0 waits for ever.');
  }
  const total = [...spelled.matchAll(part)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0),
    0,
  );
  return Math.min(total, MAX_TIMER_MS);
}

export const releaseArgs = {
  release: Args.string({ description: 'Name of the Helm release', required: true, ignoreStdin: true }),
  chart: Args.string({ description: 'Chart folder, archive, repo/name or OCI reference', ignoreStdin: true }),
};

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

/** Handed to Helm as they are, unless RENAMED says otherwise. */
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

export const checkFlags = grouped('ADOPTION', {
  from: Flags.string({
    ...list,
    options: MANAGERS.map(({ name }) => name),
    helpValue: 'MANAGER',
    summary: `Take objects from this manager; repeatable. One of: ${MANAGERS.map(({ name }) => name).join(', ')}`,
  }),
  'from-release': Flags.string({
    ...list,
    helpValue: '[NS/]NAME',
    summary: 'Take objects from this release; repeatable',
  }),
  'move-from': Flags.string({
    ...list,
    helpValue: '[NS/]NAME',
    summary: "The same, and take them out of that release's history",
  }),
  allow: Flags.string({
    ...list,
    helpValue: 'CODE[=TYPE/NAME]',
    summary: 'Go on despite this finding, for all objects or for one',
  }),
  'fail-on': Flags.string({
    ...list,
    options: FINDING_CODES,
    helpValue: 'CODE',
    summary: `Refuse on this finding too; on diff, exit 4 only for it. One of: ${FINDING_CODES.join(', ')}`,
  }),
  skip: Flags.string({ ...list, helpValue: 'TYPE/NAME', summary: 'Leave this object out of the release, untouched' }),
  exact: Flags.string({
    ...list,
    helpValue: '[TYPE/NAME]',
    summary:
      'Drop the fields that the former applier set and the chart does not: with =TYPE/NAME of one object, alone of all that are adopted',
  }),
});

export const recreateFlag = grouped('ADOPTION', {
  recreate: Flags.string({
    ...list,
    helpValue: 'TYPE/NAME',
    summary: 'Replace this workload if its immutable fields differ, and keep its pods',
  }),
});

export const quietFlag = {
  quiet: Flags.boolean({ char: 'q', summary: 'Print only what needs attention, and the last line' }),
};

const MAX_REASON = 500;
export const reasonFlag = {
  reason: Flags.string({
    summary: 'Why, for the record and the Event',
    parse: async (text) => {
      if (Buffer.byteLength(JSON.stringify(text)) <= MAX_REASON) return text;
      throw new UsageError(`--reason is longer than ${MAX_REASON} bytes`, 'Shorten it: it is stored on every object.');
    },
  }),
};

export const adoptFlags = {
  ...checkFlags,
  ...reasonFlag,
  'no-guard': Flags.boolean({ summary: 'Do not keep Helm from deleting what is adopted' }),
  'no-preflight': Flags.boolean({ summary: "Do not send Helm's writes to the server as dry runs first" }),
};

export const dryRunFlag = {
  'dry-run': Flags.boolean({ default: false, summary: 'Decide and check, but write nothing' }),
};
export const reportFlag = {
  report: Flags.string({ helpValue: 'FILE', summary: 'Also write the report to this file, as JSON' }),
};
export const outputFlag = {
  output: Flags.option({ options: ['json', 'yaml'] as const })({ char: 'o', summary: 'Print JSON or YAML' }),
};
export const markdownOutputFlag = {
  output: Flags.option({ options: ['json', 'yaml', 'markdown'] as const })({
    char: 'o',
    summary: 'Print JSON, YAML or Markdown',
  }),
};

/** Those of every command that takes RELEASE [CHART]. */
export const sourceFlags = { ...fileFlags, ...outputFlag, ...chartFlags, ...connectionFlags };
export const reportingFlags = { ...sourceFlags, ...reportFlag, ...quietFlag };
