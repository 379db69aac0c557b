import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { COMMANDS } from '../../src/commands/index.ts';
import { exits, ok } from '../support/exec.js';
import { scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';

describe('the command line under kubectl', () => {
  let user;
  before(async () => {
    user = await scenario();
    symlinkSync(join(ROOT, 'bin', 'kubectl_complete-adopt'), user.path('bin', 'kubectl_complete-adopt'));
  });

  it('lists every command, and shows examples for each', async () => {
    const { stdout: root } = await ok(user.kubectl(['adopt', '--help']));
    for (const name of Object.keys(COMMANDS)) {
      expect(root).to.match(new RegExp(`^  ${name} `, 'm'));
      const { stdout } = await ok(user.adopt([name, '--help']));
      expect(stdout)
        .to.match(/USAGE\n {2}\$ kubectl adopt /)
        .and.include('EXAMPLES');
    }
  });

  for (const [args, suggestion] of [
    [['verfy', 'web'], 'Did you mean `kubectl adopt verify`?'],
    [['upgarde', 'web', './chart'], 'Did you mean `kubectl adopt upgrade`?'],
    [['web', '--dry-rnu'], 'Did you mean --dry-run?'],
    [['upgrade', 'web', './chart', '--instal'], 'Did you mean --install?'],
    [['web', '--from', 'flx'], 'Did you mean flux?'],
  ]) {
    it(`suggests a correction for \`${args.join(' ')}\``, async () => {
      expect((await exits(2, user.kubectl(['adopt', ...args]))).stderr).to.include(suggestion);
    });
  }

  it('completes commands, flags, their values and files', async () => {
    const complete = async (...words) => (await ok(user.kubectl(['__complete', 'adopt', ...words]))).stdout;
    expect(await complete('un')).to.match(/^undo\t.*\nunguard\t.*\n:4\n$/);
    expect(await complete('web', '--dry')).to.match(/^--dry-run\t.*\n:4\n$/);
    expect(await complete('upgrade', '--atom')).to.equal('--atomic\n:4\n');
    expect(await complete('web', '-o', '')).to.equal('json\nyaml\nmarkdown\nhtml\n:4\n');
    expect(await complete('re')).to.match(/^rehearse\t.*\n(?:(?:rename|repair)\t.*\n){2}:4\n$/);
    expect(await complete('web', '--context', '')).to.equal('test\n:4\n');
    expect(await complete('web', '')).to.equal(':0\n');
  });
});
