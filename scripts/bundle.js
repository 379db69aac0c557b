import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const NOTICES = 'THIRD-PARTY-NOTICES.txt';
/** oclif looks for these only to run TypeScript sources. */
export const EXTERNAL = ['typescript', 'ts-node', 'tsx'];

/** Bundles the program into `outdir`, with the licences of the packages that went into it. */
export async function bundle(outdir, entryPoints) {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    // Split, so that a run loads only the code it uses: start-up is most of a run with nothing to do.
    splitting: true,
    minify: true,
    metafile: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    external: EXTERNAL,
    banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
    logLevel: 'error',
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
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
