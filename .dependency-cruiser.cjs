/** Top to bottom: each may import only those after it, so there is no cycle between folders. */
const LAYERS = 'commands cli features adopt task report plan ownership helm kube system objects util'.split(' ');
const inFolders = (names) => `^src/(${names.join('|')})/`;
/** A feature's `plan.ts`, or the files in its `plan/` folder. */
const FEATURE_PLANS = '^src/features/.+/plan(\\.ts$|/)';
const PLANS = [
  inFolders(['plan', 'checks', 'as-found', 'replace', 'guard'].map((name) => `adopt/${name}`)),
  FEATURE_PLANS,
];
const PURE = [inFolders(['objects', 'util', 'ownership/managers']), ...PLANS];

const rules = [
  ...LAYERS.map((name, index) => ({
    name: `${name}-imports-upward`,
    from: { path: inFolders([name]) },
    to: { path: ['^src/[^/]+$', inFolders(LAYERS.slice(0, index))] },
  })),
  { name: 'folder-without-layer', from: {}, to: { path: '^src/[^/]+/', pathNot: inFolders(LAYERS) } },
  { name: 'cycle', from: {}, to: { circular: true } },
  // These three rules let a feature be deleted with its commands and its line in the library.
  {
    name: 'feature-imports-feature',
    from: { path: '^src/features/([^/]+)/' },
    to: { path: '^src/features/', pathNot: '^src/features/$1/' },
  },
  {
    name: 'feature-used-outside-its-commands',
    from: { path: '^src/', pathNot: ['^src/(features|commands)/', '^src/index\\.ts$'] },
    to: { path: '^src/features/' },
  },
  {
    name: 'library-bypasses-feature-index',
    from: { path: '^src/index\\.ts$' },
    to: { path: '^src/features/', pathNot: '^src/features/[^/]+/index\\.ts$' },
  },
  {
    name: 'io-in-pure-code',
    from: { path: PURE },
    to: { dependencyTypes: ['core'], pathNot: '^(node:)?(buffer|crypto|util|zlib)$' },
  },
  {
    name: 'io-in-plan',
    from: { path: PLANS },
    to: {
      path: inFolders([
        'adopt/read',
        'adopt/apply',
        'adopt/deploy',
        'adopt/rollback',
        'plan/runner',
        'helm',
        'kube',
        'system',
      ]),
      // These only describe what the server or Helm has said, or what to tell Helm.
      pathNot: [
        '^src/helm/releases/(?!storage)',
        '^src/helm/(arguments|flags|verbs|pflag|helm-diff)',
        '^src/kube/(api-error|dry-run-reply)',
      ],
      dependencyTypesNot: ['type-only'],
    },
  },
];

module.exports = {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
