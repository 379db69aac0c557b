import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.js';

process.chdir(ROOT);
rmSync('dist', { recursive: true, force: true });
await bundle('dist', {
  main: 'src/main.ts',
  index: 'src/index.ts',
  commands: 'src/commands/index.ts',
  'code-cache': 'src/system/code-cache.ts',
});

const require = createRequire(import.meta.url);
const { precompile } = require('../dist/code-cache.cjs');
for (const name of ['main.cjs', 'vendor/oclif-core.cjs']) await precompile(join(ROOT, 'dist', name));

const tsc = require.resolve('typescript/bin/tsc');
const declarations = [
  '--ignoreConfig',
  '--declaration',
  '--emitDeclarationOnly',
  '--module',
  'nodenext',
  '--skipLibCheck',
];
execFileSync(process.execPath, [tsc, ...declarations, '--outDir', 'dist/types', 'src/index.ts'], { stdio: 'inherit' });
