/** Every flag of Helm 3.14 to 4.2 that install, upgrade, rollback or template takes. All lists of them come from here. */

export type Verb = 'install' | 'upgrade' | 'rollback' | 'template';

/** What a flag is to us. */
export type Role =
  | 'values' // It gives the chart values.
  | 'secret' // Its value may be one.
  | 'base' // It says which values an upgrade starts from.
  | 'reuses' // Those are the release's last.
  | 'locates' // It says where the chart is, and how to trust it.
  | 'dependencies' // `helm package` needs it to fetch them.
  | 'renders' // It changes how templates and values are evaluated.
  | 'post-renders' // It names a post-renderer, or an argument for it.
  | 'skips' // It leaves out a part of the chart.
  | 'method' // It chooses between a patch, a server-side apply and a replacement.
  | 'replaces' // It chooses the replacement.
  | 'writes' // It changes in another way what Helm sends to the cluster.
  | 'waits' // It says whether Helm waits, and how long.
  | 'atomic' // Helm rolls back when it fails.
  | 'history' // It says which revisions Helm starts from, or keeps.
  | 'inherited' // An atomic upgrade hands it on to its rollback.
  | 'connects'; // It says which cluster, and as whom.

export interface HelmFlag {
  /** Without this it is a switch, which takes a value only after "=". A list may be repeated. */
  takes?: 'text' | 'list';
  letter?: string;
  verbs: readonly Verb[];
  roles?: readonly Role[];
}

const ALL = ['install', 'upgrade', 'rollback', 'template'] as const;
const RENDERING = ['install', 'upgrade', 'template'] as const;

const TABLE = {
  values: { takes: 'list', letter: 'f', verbs: RENDERING, roles: ['values'] },
  set: { takes: 'list', verbs: RENDERING, roles: ['values', 'secret'] },
  'set-string': { takes: 'list', verbs: RENDERING, roles: ['values', 'secret'] },
  'set-file': { takes: 'list', verbs: RENDERING, roles: ['values'] },
  'set-json': { takes: 'list', verbs: RENDERING, roles: ['values', 'secret'] },
  'set-literal': { takes: 'list', verbs: RENDERING, roles: ['values', 'secret'] },
  'reuse-values': { verbs: ['upgrade'], roles: ['base', 'reuses'] },
  'reset-values': { verbs: ['upgrade'], roles: ['base'] },
  'reset-then-reuse-values': { verbs: ['upgrade'], roles: ['base', 'reuses'] },

  version: { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  devel: { verbs: RENDERING, roles: ['locates'] },
  repo: { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  username: { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  password: { takes: 'text', verbs: RENDERING, roles: ['locates', 'secret'] },
  'pass-credentials': { verbs: RENDERING, roles: ['locates'] },
  'ca-file': { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  'cert-file': { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  'key-file': { takes: 'text', verbs: RENDERING, roles: ['locates'] },
  'insecure-skip-tls-verify': { verbs: RENDERING, roles: ['locates'] },
  'plain-http': { verbs: RENDERING, roles: ['locates'] },
  verify: { verbs: RENDERING, roles: ['locates'] },
  keyring: { takes: 'text', verbs: RENDERING, roles: ['locates', 'dependencies'] },
  'registry-config': { takes: 'text', verbs: ALL, roles: ['locates', 'dependencies'] },
  'repository-config': { takes: 'text', verbs: ALL, roles: ['locates', 'dependencies'] },
  'repository-cache': { takes: 'text', verbs: ALL, roles: ['locates', 'dependencies'] },
  'dependency-update': { verbs: RENDERING, roles: ['dependencies'] },
  'content-cache': { takes: 'text', verbs: ALL },

  'enable-dns': { verbs: RENDERING, roles: ['renders'] },
  'skip-schema-validation': { verbs: RENDERING, roles: ['renders'] },
  'post-renderer': { takes: 'text', verbs: RENDERING, roles: ['post-renders'] },
  'post-renderer-args': { takes: 'list', verbs: RENDERING, roles: ['post-renders'] },
  'skip-crds': { verbs: RENDERING, roles: ['skips'] },
  'no-hooks': { verbs: ALL, roles: ['skips', 'writes', 'inherited'] },

  'server-side': { takes: 'text', verbs: ALL, roles: ['method'] },
  'force-conflicts': { verbs: ALL, roles: ['method', 'inherited'] },
  force: { verbs: ALL, roles: ['method', 'replaces', 'inherited'] },
  'force-replace': { verbs: ALL, roles: ['method', 'replaces', 'inherited'] },
  'cleanup-on-fail': { verbs: ['upgrade', 'rollback'], roles: ['writes'] },
  'create-namespace': { verbs: RENDERING, roles: ['writes'] },
  'disable-openapi-validation': { verbs: RENDERING, roles: ['writes'] },
  labels: { takes: 'list', letter: 'l', verbs: RENDERING, roles: ['writes'] },
  'take-ownership': { verbs: RENDERING, roles: ['writes'] },
  'recreate-pods': { verbs: ['upgrade', 'rollback'] },
  'dry-run': { verbs: ALL },

  wait: { verbs: ALL, roles: ['waits', 'inherited'] },
  'wait-for-jobs': { verbs: ALL, roles: ['waits', 'inherited'] },
  timeout: { takes: 'text', verbs: ALL, roles: ['waits', 'inherited'] },
  atomic: { verbs: RENDERING, roles: ['waits', 'atomic'] },
  'rollback-on-failure': { verbs: RENDERING, roles: ['waits', 'atomic'] },

  install: { letter: 'i', verbs: ['upgrade'], roles: ['history'] },
  replace: { verbs: ['install', 'template'], roles: ['history'] },
  'history-max': { takes: 'text', verbs: ['upgrade', 'rollback'], roles: ['history', 'inherited'] },
  description: { takes: 'text', verbs: RENDERING },
  'generate-name': { letter: 'g', verbs: ['install', 'template'] },
  'name-template': { takes: 'text', verbs: ['install', 'template'] },

  'api-versions': { takes: 'list', letter: 'a', verbs: ['template'] },
  'include-crds': { verbs: ['template'] },
  'is-upgrade': { verbs: ['template'] },
  'kube-version': { takes: 'text', verbs: ['template'] },
  'output-dir': { takes: 'text', verbs: ['template'] },
  'release-name': { verbs: ['template'] },
  'show-only': { takes: 'list', letter: 's', verbs: ['template'] },
  'skip-tests': { verbs: ['template'] },
  validate: { verbs: ['template'] },

  kubeconfig: { takes: 'text', verbs: ALL, roles: ['connects'] },
  namespace: { takes: 'text', letter: 'n', verbs: ALL, roles: ['connects'] },
  'kube-context': { takes: 'text', verbs: ALL, roles: ['connects'] },
  'kube-apiserver': { takes: 'text', verbs: ALL, roles: ['connects'] },
  'kube-token': { takes: 'text', verbs: ALL, roles: ['connects', 'secret'] },
  'kube-as-user': { takes: 'text', verbs: ALL, roles: ['connects'] },
  'kube-as-group': { takes: 'list', verbs: ALL, roles: ['connects'] },
  'kube-ca-file': { takes: 'text', verbs: ALL, roles: ['connects'] },
  'kube-insecure-skip-tls-verify': { verbs: ALL, roles: ['connects'] },
  'kube-tls-server-name': { takes: 'text', verbs: ALL, roles: ['connects'] },
  'burst-limit': { takes: 'text', verbs: ALL },
  qps: { takes: 'text', verbs: ALL },

  output: { takes: 'text', letter: 'o', verbs: ['install', 'upgrade'] },
  'hide-secret': { verbs: ['install', 'upgrade'] },
  'hide-notes': { verbs: RENDERING },
  'render-subchart-notes': { verbs: RENDERING },
  color: { takes: 'text', verbs: ALL },
  colour: { takes: 'text', verbs: ALL },
  debug: { verbs: ALL },
  help: { letter: 'h', verbs: ALL },

  // Those of klog, which Helm's help hides. We know them only to read a command line right.
  'add-dir-header': { verbs: [] },
  alsologtostderr: { verbs: [] },
  'log-backtrace-at': { takes: 'text', verbs: [] },
  'log-dir': { takes: 'text', verbs: [] },
  'log-file': { takes: 'text', verbs: [] },
  'log-file-max-size': { takes: 'text', verbs: [] },
  logtostderr: { verbs: [] },
  'one-output': { verbs: [] },
  'skip-headers': { verbs: [] },
  'skip-log-headers': { verbs: [] },
  stderrthreshold: { takes: 'text', verbs: [] },
  v: { takes: 'text', letter: 'v', verbs: [] },
  vmodule: { takes: 'text', verbs: [] },
} satisfies Record<string, HelmFlag>;

export type HelmFlagName = keyof typeof TABLE;

export const HELM_FLAGS: ReadonlyMap<string, HelmFlag> = new Map(Object.entries(TABLE));

const namesWhere = (test: (flag: HelmFlag) => boolean | undefined) =>
  [...HELM_FLAGS].filter(([, flag]) => test(flag)).map(([name]) => name);

/** The flags that have any of these roles. */
export const flagsWith = (...wanted: Role[]) => namesWhere(({ roles }) => roles?.some((role) => wanted.includes(role)));

/** The flags that a verb takes, less those that `unlike` takes too. */
export const flagsOfVerb = (verb: Verb, unlike?: Verb) =>
  namesWhere(({ verbs }) => verbs.includes(verb) && !(unlike && verbs.includes(unlike)));

export const nameOfLetter = (wanted: string) => namesWhere(({ letter }) => letter === wanted)[0];
