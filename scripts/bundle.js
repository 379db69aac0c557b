import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const NOTICES = 'THIRD-PARTY-NOTICES.txt';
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
 * Bundles the program into `outdir`, with the licences of the packages that went into it. It is CommonJS because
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
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = new Set([...new Set(folders)].map((folder) => noticeOf(join(ROOT, folder))));
  writeFileSync(join(outdir, NOTICES), [...notices].sort().join(''));
}

export function notice(title, text) {
  return `${title}\n${'='.repeat(title.length)}\n\n${text.trim()}\n\n\n`;
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  const fallback = `The package holds no licence text. Its author: ${author?.name ?? author ?? 'not stated'}.`;
  return notice(`${name} ${version}${license ? ` (${license})` : ''}`, texts.join('\n') || fallback);
}
