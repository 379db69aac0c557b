import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundle, ROOT } from './bundle.js';

process.chdir(ROOT);
rmSync('dist', { recursive: true, force: true });
await bundle('dist', { main: 'src/main.ts', index: 'src/index.ts', commands: 'src/commands/index.ts' });

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const declarations = [
  '--ignoreConfig',
  '--declaration',
  '--emitDeclarationOnly',
  '--module',
  'nodenext',
  '--skipLibCheck',
];
execFileSync(process.execPath, [tsc, ...declarations, '--outDir', 'dist/types', 'src/index.ts'], { stdio: 'inherit' });
