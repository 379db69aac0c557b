import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.js';
import { describeThirdParty } from './third-party.js';

process.chdir(ROOT);
rmSync('dist', { recursive: true, force: true });
const packages = await bundle(
  'dist',
  { main: 'src/main.ts', commands: 'src/commands/index.ts', 'code-cache': 'src/code-cache.ts' },
  { index: 'src/index.ts' },
);
describeThirdParty('dist', packages);

const require = createRequire(import.meta.url);
const { precompile } = require('../dist/code-cache.cjs');
for (const name of ['main.cjs', 'vendor/oclif-core.cjs']) await precompile(join(ROOT, 'dist', name));

// Checking the types takes longer than all the rest, and is `npm run typecheck`'s job.
const declarations = [
  '--noEmit',
  'false',
  '--noCheck',
  '--declaration',
  '--emitDeclarationOnly',
  '--stripInternal',
  '--rootDir',
  'src',
  '--outDir',
  'dist/types',
];
execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...declarations], { stdio: 'inherit' });
// The library is CommonJS, which both `import` and `require` can load.
writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
