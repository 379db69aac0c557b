import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { EXTERNAL, ROOT } from './bundle.js';

const VERSION = '1.5.0';

/** Bun's own npm package for each platform, and its checksum. Each is large, so only a release fetches them. */
const RUNTIMES = {
  'linux-amd64': [
    'linux-x64',
    'sha512-D42dKQKqEJGGJ7ECSHkF8BV2M/nTP6ZJPr1p1ph3LHo79R4WPicLRDewd9O7yLRnExExNmr033YebWE8INHAPg==',
  ],
  'linux-arm64': [
    'linux-aarch64',
    'sha512-2wuCl4uzDRyEcce91YcO/znzgCJPHNQ4tWp8tA24hreFW0jVlOwochNZ4ikPQ7rLFuh13ZpnWj766m3JcrVYhQ==',
  ],
  'darwin-amd64': [
    'darwin-x64',
    'sha512-89GflEv5byPV6J6z+Zxu0l6HOxoNp69bY1gDezNp9Cxjb1Oy+ZHf8+9XrOfEdPxgAItKGsQBzaJTGtHdFYEJRg==',
  ],
  'darwin-arm64': [
    'darwin-aarch64',
    'sha512-4TxAYZCfVYcbjWLSCJQHnSHy6MO+XcVeyntguKYiUZfuYsQAVb3M0urLb4e6GkUosL6r3hfbZUwvjKTiG3uNNQ==',
  ],
};

export const PLATFORMS = Object.keys(RUNTIMES);
export const HOST = `${process.platform}-${process.arch.replace('x64', 'amd64')}`;

/** The runtime, as one more package that an executable holds. */
export const BUN = {
  name: 'bun',
  title: 'Bun',
  version: VERSION,
  license: 'MIT',
  notice: `The executable holds the Bun runtime. Bun links JavaScriptCore and WebKit (LGPL-2) and other libraries statically.
Their licences, their sources and the steps to relink them are in
https://github.com/oven-sh/bun/blob/bun-v${VERSION}/LICENSE.md`,
};

/** Joins a script and the runtime of `platform` into one executable. */
export function compile(script, platform, outfile) {
  const args = [
    '--compile',
    `--target=bun-${platform.replace('amd64', 'x64')}`,
    `--compile-executable-path=${runtime(platform)}`,
    // Otherwise a file in the user's working folder could set KUBECONFIG, or run code.
    '--no-compile-autoload-dotenv',
    '--no-compile-autoload-bunfig',
    '--splitting',
    '--minify-syntax',
    '--minify-whitespace',
    ...EXTERNAL.map((name) => `--external=${name}`),
    `--outfile=${outfile}`,
  ];
  execFileSync(runtime(HOST), ['build', ...args, script], {
    cwd: join(script, '..'),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

function runtime(platform) {
  if (!PLATFORMS.includes(platform)) throw new Error(`A release is built on ${PLATFORMS.join(', ')}; not ${platform}.`);
  const [name, integrity] = RUNTIMES[platform];
  const cache = join(ROOT, '.cache', 'bun');
  const path = join(cache, `bun-${VERSION}-${name}`);
  if (existsSync(path)) return path;

  mkdirSync(cache, { recursive: true });
  const cwd = mkdtempSync(join(cache, 'fetch-'));
  try {
    const spec = `@oven/bun-${name}@${VERSION}`;
    console.error(`Fetching ${spec}`);
    const tarball = execFileSync('npm', ['pack', '--loglevel=error', spec], { cwd, encoding: 'utf8' }).trim();
    const found = `sha512-${createHash('sha512')
      .update(readFileSync(join(cwd, tarball)))
      .digest('base64')}`;
    if (found !== integrity) throw new Error(`${spec} has the checksum ${found}, not ${integrity}.`);
    execFileSync('tar', ['-xzf', tarball, 'package/bin/bun'], { cwd });
    renameSync(join(cwd, 'package', 'bin', 'bun'), path);
    return path;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
