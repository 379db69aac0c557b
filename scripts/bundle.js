import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { packagesIn } from './third-party.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
/** oclif looks for the first three only to run TypeScript sources; system-ca for the others only where we do not call it. */
export const EXTERNAL = [
  'typescript',
  'ts-node',
  'tsx',
  'macos-export-certificate-and-key',
  '@mongodb-js/macos-export-certificate-and-key',
  'win-export-certificate-and-key',
];

/** Large libraries get a file each, read only when a run needs it. The text is that file's source. */
const VENDORS = {
  '@oclif/core': "module.exports = require('@oclif/core');",
  '@kubernetes/client-node': "export { KubeConfig } from '@kubernetes/client-node';",
  ora: "module.exports = require('ora').default;",
  'wrap-ansi': "module.exports = require('wrap-ansi').default;",
  yaml: "module.exports = require('yaml');",
  tar: "export { extract } from 'tar';",
};
const vendorFile = (name) => `./vendor/${name.replace('@', '').replace('/', '-')}.cjs`;

const vendorsApart = {
  name: 'vendors-apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      Object.hasOwn(VENDORS, path) ? { path: vendorFile(path), external: true } : undefined,
    ),
};

/**
 * Bundles the program into `outdir`, and returns the npm packages that went into it. It is CommonJS because
 * start-up is most of a run with nothing to do, and Node loads that faster than ES modules.
 */
export async function bundle(outdir, entryPoints, libraries = {}) {
  const common = {
    absWorkingDir: ROOT,
    bundle: true,
    minify: true,
    metafile: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    supported: { 'dynamic-import': false },
    external: EXTERNAL,
    logLevel: 'error',
  };
  // Names stay, so that a stack under --debug says something.
  const ours = {
    ...common,
    outdir,
    minify: false,
    minifyWhitespace: true,
    lineLimit: 200,
    minifySyntax: true,
    outExtension: { '.js': '.cjs' },
    plugins: [vendorsApart],
  };
  const results = await Promise.all([
    build({ ...ours, entryPoints }),
    // The library's types come from valibot, so that is installed beside it anyway.
    build({ ...ours, entryPoints: libraries, external: [...EXTERNAL, 'valibot'] }),
    ...Object.entries(VENDORS).map(([name, contents]) =>
      build({ ...common, stdin: { contents, resolveDir: ROOT }, outfile: join(outdir, vendorFile(name)) }),
    ),
  ]);
  const outputs = results.flatMap(({ metafile }) => Object.values(metafile.outputs));
  // A file that esbuild only read, and of which it kept nothing, is not shipped.
  const inputs = outputs.flatMap((output) =>
    Object.entries(output.inputs).filter(([, kept]) => kept.bytesInOutput > 0),
  );
  return packagesIn(inputs.map(([path]) => join(ROOT, path)));
}
