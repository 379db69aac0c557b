import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

// Split, so that a run loads only the code it uses: start-up is most of a run with nothing to do.
await build({
  entryPoints: { main: 'src/main.ts', index: 'src/index.ts', commands: 'src/commands/index.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // oclif looks for these only to run TypeScript sources.
  external: ['typescript', 'ts-node', 'tsx'],
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
  logLevel: 'error',
});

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
