import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ok } from '../support/exec.js';
import { scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';
import { adopts } from './support.js';

describe('precompiled code', () => {
  const BUNDLES = ['main.cjs', 'vendor/oclif-core.cjs'];

  /** A copy of the build, run by the Node that made it. */
  async function build() {
    const user = await scenario();
    for (const name of ['bin', 'dist']) cpSync(join(ROOT, name), user.path('copy', name), { recursive: true });
    const dist = user.path('copy', 'dist');
    const caches = readdirSync(dist, { recursive: true }).filter((name) => name.endsWith('.cache'));
    expect(caches).to.have.length(BUNDLES.length);
    const probe = `${JSON.stringify(BUNDLES)}.filter((name) => require('./code-cache.cjs').precompiled(name)).length`;
    return {
      user,
      dist,
      caches: caches.map((name) => join(dist, name)),
      accepted: async () => Number((await ok(user.run(process.execPath, ['-p', probe], { cwd: dist }))).stdout),
      run: (args, env) => user.run(process.execPath, [user.path('copy', 'bin', 'kubectl-adopt'), ...args], { env }),
    };
  }

  it('fits the Node that built it, wherever the build is moved', async () => {
    const { accepted } = await build();
    expect(await accepted()).to.equal(BUNDLES.length);
  });

  const damages = {
    missing: (file) => rmSync(file),
    empty: (file) => writeFileSync(file, ''),
    damaged: (file) => writeFileSync(file, readFileSync(file).fill(0xff, 5000, 6000)),
  };
  for (const [state, damage] of Object.entries(damages)) {
    it(`is passed over when it is ${state}`, async () => {
      const { user, caches, accepted, run } = await build();
      for (const file of caches) damage(file);
      expect(await accepted()).to.equal(0);
      await adopts(user, (name, chart) => run([name, chart]));
    });
  }

  it('is passed over when Node runs with other V8 flags', async () => {
    const { user, run } = await build();
    await adopts(user, (name, chart) => run([name, chart], { NODE_OPTIONS: '--max-old-space-size=200' }));
  });

  it('never hides an edit of the bundle, even one that keeps its length', async () => {
    const { dist, run } = await build();
    const main = join(dist, 'main.cjs');
    writeFileSync(main, readFileSync(main, 'utf8').replace('for its flags.', 'FOR ITS FLAGS.'));
    expect((await ok(run(['--help']))).stdout).to.include('FOR ITS FLAGS.');
  });
});

describe('a container whose user id has no account', () => {
  it('adopts, and shows help', async () => {
    const user = await scenario();
    const preload = user.write('no-account.cjs', "require('node:os').userInfo = () => { throw new Error('ENOENT'); };");
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` };
    await adopts(user, (name, chart) => user.adopt([name, chart], { env }));
    expect((await ok(user.adopt(['--help'], { env }))).stdout).to.include('USAGE');
  });
});
