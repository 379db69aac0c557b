import { cpSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect } from 'chai';
import { COMMANDS } from '../../../src/commands/index.ts';
import { exits, ok } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { liveMap, NAME, paste } from '../../support/history.js';
import { configMap, deployment, helmMarks, secret } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { KEEP, scenario } from '../../support/scenario.js';

const ownerOf = async (user, name) => (await liveMap(user, name)).metadata.annotations?.[NAME];

/** A live ConfigMap `a`, and a chart of it in the folder `name`. */
async function beside(name) {
  const user = await scenario();
  await user.apply(configMap('a'));
  cpSync(user.chart(configMap('a')), user.path(name), { recursive: true });
  return user;
}

describe("a command's name", () => {
  it('is never taken for a release, and the error names apply', async () => {
    const user = await beside('shop');
    const audit = user.audit();
    const calls = [...Object.keys(COMMANDS), 'version'].map((name) => [name, './shop']);
    for (const args of [...calls, ['scan', 'shop'], ['scan', '-f', 'shop/templates']])
      expect((await exits(2, user.adopt(args))).stderr).to.include(`kubectl adopt apply ${args[0]}`);
    expect(audit.everyWrite()).to.eql([]);
    await ok(paste(user, (await user.adopt(['scan', './shop'])).stderr, / apply /));
    expect(await ownerOf(user, 'a')).to.equal('scan');
  });
});

describe("the library's options", () => {
  const library = createRequire(import.meta.url)('../../../dist/index.cjs');
  const optionsOf = (user) => ({ release: 'web', env: user.env });
  const failureOf = (call) =>
    call.then(
      () => expect.fail('the call resolved'),
      (error) => error,
    );

  it('are checked before any request, for every function', async () => {
    const user = await scenario();
    const { env, requests } = await faultProxy(user, () => false);
    const base = { release: 'web', env: { ...user.env, ...env } };
    const functions = Object.entries(library).filter(([name]) => /^[a-z]/.test(name));
    expect(functions).to.have.length.above(15);
    for (const [name, call] of functions) {
      const error = await failureOf(call({ env: base.env, dryrun: true }));
      expect([error instanceof library.UsageError, error.exit, error.message], name).to.eql([
        true,
        2,
        'unknown option "dryrun"',
      ]);
      expect((await failureOf(call('web'))).exit, name).to.equal(2);
    }
    for (const [name, options, message] of [
      ['disown', { object: ['cm/a'] }, 'Did you mean objects?'],
      ['disown', { objects: [] }, 'objects is empty'],
      ['adopt', { dryRun: 'false' }, 'dryRun must be boolean'],
      ['adopt', { from: ['flx'] }, 'from cannot be "flx"'],
      ['adopt', { allow: ['all'] }, 'names no finding'],
      ['adopt', { reason: 'x'.repeat(600) }, 'reason is longer'],
      ['upgrade', {}, 'chart is missing'],
      ['upgrade', { chart: 'x', values: 'hunter2' }, 'values must be an object'],
    ]) {
      const error = await failureOf(library[name]({ ...base, ...options }));
      expect(`${error.exit} ${error.message} ${error.remedy}`)
        .to.match(/^2 /)
        .and.include(message)
        .and.not.include('hunter2');
    }
    expect(requests).to.eql([]);
  });

  it("make a dry run of a call that has Helm's --dry-run", async () => {
    const user = await beside('web');
    const audit = user.audit();
    const dry = { ...optionsOf(user), helmArgs: ['--dry-run'] };
    for (const source of [{ chart: user.path('web') }, { files: [user.path('web', 'templates')] }])
      expect(await library.adopt({ ...dry, ...source })).to.include({ dryRun: true });
    expect(audit.writes()).to.eql([]);
    await library.install({ ...optionsOf(user), chart: user.path('web') });
    const later = user.audit();
    for (const name of ['undo', 'unguard']) expect(await library[name](dry)).to.include({ dryRun: true });
    expect(later.writes()).to.eql([]);
  });

  it('let onWarning hear what the command would print about the run', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
    const heard = [];
    const { warnings } = await library.lock({ ...optionsOf(user), onWarning: (text) => heard.push(text) });
    expect(heard)
      .to.eql(warnings)
      .and.match(/^nothing is locked/);
  });
});

describe('what every command takes alike', () => {
  it('a list of codes, with commas', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart([configMap('a'), configMap('b')])]));
    const chart = user.chart(configMap('a'));
    await exits(4, user.adopt(['diff', 'web', chart, '--fail-on', 'twin,delete']));
    const refused = await exits(3, deploy(user, chart, '--fail-on', 'twin,delete'));
    await ok(deploy(user, chart, '--fail-on', 'twin,delete', '--allow', 'twin,delete=cm/b', '--dry-run'));
    await ok(paste(user, refused.stderr, /annotate/));
    await ok(deploy(user, chart, '--fail-on', 'twin,delete'));
    expect(await liveMap(user, 'b')).to.be.an('object');
  });

  it('a message that shows "=" for --exact TYPE/NAME', async () => {
    const user = await scenario();
    const chart = user.chart(deployment('x'));
    for (const args of [
      ['web'],
      ['web', chart],
      ['diff', 'web', chart],
      ['upgrade', 'web', chart],
      ['rename', 'web', 'new', chart],
    ])
      expect((await exits(2, user.adopt([...args, '--exact', 'deploy/x']))).stderr).to.include('--exact=deploy/x');
  });

  it("a release's objects as TYPE/NAME", async () => {
    const user = await scenario();
    const objects = ['a', 'b', 'c', 'd'].map((name) => configMap(name));
    await user.apply(objects);
    await ok(deploy(user, user.chart(objects)));
    await ok(deploy(user, user.chart(objects.slice(0, 3))));
    for (const command of ['diff', 'verify'])
      expect((await ok(user.report([command, 'web', 'cm/a']))).objects).to.have.keys('a');
    await ok(user.adopt(['unguard', 'web', 'cm/a']));
    await ok(user.adopt(['unguard', 'web', 'configmap/b', `ConfigMap/${user.namespace}/d`]));
    expect((await user.live(objects)).map(({ metadata }) => metadata.annotations[KEEP])).to.eql([
      undefined,
      undefined,
      'keep',
      undefined,
    ]);
    expect((await exits(2, user.adopt(['unguard', 'web', 'cm/x']))).stderr).to.include(
      'cm/x is no object of release "web"',
    );
  });
});

describe('one rule for', () => {
  it('what diff calls a difference: an identical object of another release is one', async () => {
    const user = await scenario();
    await user.apply(configMap('a', helmMarks('other', user.namespace)));
    expect((await exits(4, user.report(['diff', 'web', user.chart(configMap('a'))]))).objects.a).to.include({
      state: 'conflict',
      action: 'none',
    });
  });

  it("a Secret's value in an annotation: seven characters are withheld", async () => {
    const user = await scenario();
    await user.apply(secret('db', { annotations: { note: 'it is hunter2' } }, { password: 'hunter2' }));
    await ok(user.adopt(['export', '--to', 'chart']));
    expect(readFileSync(user.path('chart', 'templates', 'secret-db.yaml'), 'utf8')).not.to.include('hunter2');
  });
});
