import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../support/tools.js';
import { unpacked, VERSION } from './support.js';

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** The packages that the source imports, other than for their types. */
function imported() {
  const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((name) => name.endsWith('.ts'));
  const source = files.map((name) => readFileSync(join(ROOT, 'src', name), 'utf8')).join('\n');
  const imports = source.matchAll(/(?:^import (?!type )[^;']*|await import\()'((?:@[\w-]+\/)?[\w-]+)'/gm);
  return [...new Set([...imports].map(([, name]) => name))];
}

describe('the SBOM', () => {
  for (const [place, folder, runtimes] of [
    ['the npm package', async () => join(ROOT, 'dist'), []],
    ['a release archive', unpacked, ['bun']],
  ]) {
    it(`of ${place} names what is bundled, and nothing else`, async () => {
      const { bomFormat, metadata, components } = readJson(await folder(), 'kubectl-adopt.cdx.json');
      expect([bomFormat, metadata.component.purl]).to.eql(['CycloneDX', `pkg:npm/kubectl-adopt@${VERSION}`]);

      const names = components.map(({ name }) => name);
      expect(imported()).to.include.members(['@oclif/core', 'js-yaml', 'tar']);
      // ora is loaded by require, and the other two only by other packages.
      expect(names).to.include.members([...imported(), 'ora', 'ws', 'yocto-queue']);
      for (const tool of ['esbuild', 'mocha', 'typescript']) expect(names).not.to.include(tool);

      const locked = Object.entries(readJson(ROOT, 'package-lock.json').packages).map(
        ([path, { version }]) => `pkg:npm/${path.split('node_modules/').at(-1).replace('@', '%40')}@${version}`,
      );
      const purls = components.map(({ purl }) => purl);
      expect(new Set(purls).size).to.equal(purls.length);
      expect(components.filter(({ purl }) => !locked.includes(purl)).map(({ name }) => name)).to.eql(runtimes);
    });
  }
});
