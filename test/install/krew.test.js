import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { exec, exits, ok } from '../support/exec.js';
import { RENDERER, scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';
import { ARCHIVE, adopts, git, release, unpacked, useTool, VERSION, withoutNode } from './support.js';

describe('npm run package', () => {
  it('writes a krew manifest with the true checksum, and a placeholder for the address', async () => {
    const folder = await release();
    const sha256 = createHash('sha256')
      .update(readFileSync(join(folder, ARCHIVE)))
      .digest('hex');
    const { spec } = parse(readFileSync(join(folder, 'adopt.yaml'), 'utf8'));
    expect(spec.version).to.equal(`v${VERSION}`);
    expect(spec.platforms).to.have.length(1);
    expect(spec.platforms[0]).to.include({ sha256, uri: `https://example.invalid/replace-with-base-url/${ARCHIVE}` });
    expect(readFileSync(join(folder, 'checksums.txt'), 'utf8')).to.equal(`${sha256}  ${ARCHIVE}\n`);
  });

  it('packs the licences, and no links', async () => {
    const { stdout } = await ok(exec('tar', ['-tvzf', join(await release(), ARCHIVE)]));
    for (const line of stdout.trim().split('\n')) expect(line).to.match(/^[-d]/);
    const folder = await unpacked();
    expect(readFileSync(join(folder, 'LICENSE'), 'utf8')).to.include('Apache License');
    const notices = readFileSync(join(folder, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['Bun', '@oclif/core', '@kubernetes/client-node', 'yaml'])
      expect(notices).to.match(new RegExp(`^${name} \\d`, 'm'));
  });

  it('refuses an unknown platform', async () => {
    const { stderr } = await exits(2, exec('node', [join(ROOT, 'scripts', 'package.js'), '--platform', 'plan9-386']));
    expect(stderr).to.include('no platform "plan9-386"');
  });
});

describe('krew', () => {
  it('installs the plugin and the post-renderer without Node, and set-up survives an upgrade', async () => {
    const user = withoutNode(await scenario({ helm: 3, installed: false }));
    useTool(user, 'kubectl-krew', 'krew');
    user.env.PATH = [user.path('.krew', 'bin'), user.env.PATH].join(delimiter);
    user.env.KREW_NO_UPGRADE_CHECK = '1';
    // krew wants an index even when it is given the manifest. An empty one spares the download.
    await git(user.folder, 'init', user.path('.krew', 'index', 'default'));
    const folder = await release();
    const install = (manifest) =>
      ok(user.kubectl(['krew', 'install', '--manifest', manifest, '--archive', join(folder, ARCHIVE)]));
    const helmInstall = (env) => (name, chart) => user.helm(['install', name, chart, ...RENDERER], { env });

    await install(join(folder, 'adopt.yaml'));
    await adopts(user, (name, chart) => user.kubectl(['adopt', name, chart]));
    await adopts(user, helmInstall());
    useTool(user, 'helm', 'helm4');
    await ok(user.kubectl(['adopt', 'setup']));
    await adopts(user, helmInstall());

    await ok(user.kubectl(['krew', 'uninstall', 'adopt']));
    const orphaned = await exits(1, helmInstall()('web', user.chart('kind: ConfigMap\n')));
    expect(orphaned.stderr).to.include('has moved or was uninstalled');

    const manifest = readFileSync(join(folder, 'adopt.yaml'), 'utf8');
    await install(user.write('next/adopt.yaml', manifest.replace(`version: v${VERSION}`, 'version: v99.0.0')));
    expect(existsSync(user.path('.krew', 'store', 'adopt', `v${VERSION}`))).to.equal(false);
    await adopts(user, helmInstall({ PATH: user.path('bin') }));
    await ok(user.kubectl(['krew', 'uninstall', 'adopt']));
  });
});
