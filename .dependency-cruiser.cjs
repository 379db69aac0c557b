/** Top to bottom: each may import only those after it, so there is no cycle between folders. */
const LAYERS = ['library', 'commands', 'cli', 'operations', 'engine', 'sandbox', 'helm', 'kube', 'system'];
const PURE = ['plan', 'compare', 'ownership', 'releases', 'manifests', 'model'];
const ALL = [...LAYERS, ...PURE];
const inFolders = (names) => `^src/(${names.join('|')})/`;

module.exports = {
  forbidden: [
    ...ALL.map((name, index) => ({
      name: `${name}-imports-upward`,
      severity: 'error',
      from: { path: inFolders([name]) },
      to: { path: ['^src/[^/]+$', inFolders(ALL.slice(0, index))] },
    })),
    { name: 'folder-without-layer', severity: 'error', from: {}, to: { path: '^src/[^/]+/', pathNot: inFolders(ALL) } },
    {
      name: 'cycle',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'io-in-pure-code',
      severity: 'error',
      from: { path: inFolders(PURE) },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(buffer|crypto|util|zlib)$' },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
