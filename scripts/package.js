// Builds the release: one self-contained archive a platform, which serves krew and Helm alike, and the krew manifest.
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { create } from 'tar';
import { stringify } from 'yaml';
import { BUN, compile, HOST, PLATFORMS } from './bun.js';
import { bundle, ROOT } from './bundle.js';
import { describeThirdParty } from './third-party.js';

const PLACEHOLDER = 'https://example.invalid/replace-with-base-url';
const USAGE = `Usage: npm run package -- [--base-url URL] [--homepage URL] [--platform OS-ARCH]... [--out FOLDER]
Platforms: host, ${PLATFORMS.join(', ')}`;
const EXECUTABLE = 'bin/kubectl-adopt';
const COPIED = ['plugin.yaml', 'plugin.complete', 'LICENSE', 'bin/kubectl_complete-adopt'];
const { version, description } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        'base-url': { type: 'string', default: PLACEHOLDER },
        homepage: { type: 'string' },
        platform: { type: 'string', multiple: true, default: PLATFORMS },
        out: { type: 'string', default: join(ROOT, 'release') },
      },
    });
    const platforms = [...new Set(values.platform.map((name) => (name === 'host' ? HOST : name)))];
    const unknown = platforms.find((name) => !PLATFORMS.includes(name));
    if (unknown !== undefined) throw new Error(`there is no platform "${unknown}"`);
    if (!/^https?:\/\/./.test(values['base-url'])) throw new Error('--base-url is not an HTTP or HTTPS address');
    const baseUrl = values['base-url'].replace(/\/+$/, '');
    return { platforms, baseUrl, homepage: values.homepage, out: resolve(values.out) };
  } catch (error) {
    console.error(`Error: ${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

function writeArchive(file, platform, stage, packages) {
  const cwd = join(stage, platform);
  for (const name of COPIED) cpSync(join(ROOT, name), join(cwd, name));
  describeThirdParty(cwd, [BUN, ...packages]);
  compile(join(stage, 'main.cjs'), platform, join(cwd, EXECUTABLE));
  // Helm and krew refuse a "./" entry. With no owners and no dates, the same files give the same checksum.
  return create({ file, cwd, gzip: true, portable: true, mtime: new Date(0) }, readdirSync(cwd));
}

function krewManifest(archives, { baseUrl, homepage }) {
  return {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'adopt' },
    spec: {
      version: `v${version}`,
      homepage,
      shortDescription: 'Adopt live objects into a Helm release',
      description: `${description}.\nIt runs before Helm, around Helm, or inside Helm as its post-renderer.\n`,
      caveats:
        'To use it as the post-renderer of Helm 4, run `kubectl adopt setup` once.\n' +
        'Run `kubectl adopt setup --remove` before you uninstall it.\n',
      platforms: archives.map(({ platform, name, sha256 }) => {
        const [os, arch] = platform.split('-');
        return { selector: { matchLabels: { os, arch } }, uri: `${baseUrl}/${name}`, sha256, bin: EXECUTABLE };
      }),
    },
  };
}

const options = readOptions();
const stage = mkdtempSync(join(tmpdir(), 'adopt-package-'));
try {
  mkdirSync(options.out, { recursive: true });
  const packages = await bundle(stage, { main: 'src/main.ts' });
  const archives = [];
  for (const platform of options.platforms) {
    const name = `kubectl-adopt-${version}-${platform}.tar.gz`;
    const path = join(options.out, name);
    await writeArchive(path, platform, stage, packages);
    archives.push({ platform, name, sha256: createHash('sha256').update(readFileSync(path)).digest('hex') });
    console.log(path);
  }
  writeFileSync(
    join(options.out, 'checksums.txt'),
    archives.map(({ name, sha256 }) => `${sha256}  ${name}\n`).join(''),
  );
  writeFileSync(join(options.out, 'adopt.yaml'), stringify(krewManifest(archives, options), { lineWidth: 0 }));
  console.log(join(options.out, 'adopt.yaml'));
  if (options.baseUrl === PLACEHOLDER) {
    console.error(`The addresses in adopt.yaml are placeholders (${PLACEHOLDER}). To publish it, pass --base-url.`);
  }
} finally {
  rmSync(stage, { recursive: true, force: true });
}
