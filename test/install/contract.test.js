import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';

import { exec, ok } from '../support/exec.js';
import { ADOPT, ROOT, tool } from '../support/tools.js';

const SNAPSHOT = join(ROOT, 'test', 'fixtures', 'commands.json');
const read = (...path) => readFileSync(join(...path), 'utf8');

describe('the contract', () => {
  let folder;
  let commands;
  before(async () => {
    folder = mkdtempSync(join(tmpdir(), 'adopt-contract-'));
    for (const name of ['package.json', 'plugin.yaml', 'dist'])
      cpSync(join(ROOT, name), join(folder, name), { recursive: true });
    const env = { PATH: process.env.PATH, HOME: folder, OCLIF_SKIP_NEW_VERSION_CHECK: 'true' };
    await ok(exec(join(ROOT, 'node_modules', '.bin', 'oclif'), ['manifest'], { cwd: folder, env }));
    commands = Object.values(JSON.parse(read(folder, 'oclif.manifest.json')).commands);
  });
  after(() => rmSync(folder, { recursive: true }));

  /** One line for each fact that a script may rely on, so that an addition changes no line. */
  function facts({ args, flags }) {
    const need = ({ required }) => (required ? 'required' : 'optional');
    return [
      ...Object.values(args).map((arg, index) => `argument ${index + 1} ${arg.name} ${need(arg)}`),
      ...Object.values(flags).flatMap((flag) =>
        [
          `${flag.type} ${need(flag)}`,
          flag.multiple && 'repeats',
          flag.char && `short -${flag.char}`,
          flag.default && `default ${flag.default}`,
          ...(flag.aliases ?? []).map((alias) => `alias --${alias}`),
          ...(flag.options ?? []).map((option) => `takes ${option}`),
        ]
          .filter(Boolean)
          .map((fact) => `--${flag.name} ${fact}`),
      ),
    ];
  }

  it('keeps every argument and flag of the snapshot (UPDATE_SNAPSHOT=1 records new ones)', () => {
    const now = Object.fromEntries(commands.map((command) => [command.id, facts(command)]));
    const snapshot = JSON.parse(read(SNAPSHOT));
    for (const [id, recorded] of Object.entries(snapshot)) {
      expect(now[id], id).to.include.members(recorded);
      const demands = now[id].filter((fact) => fact.endsWith(' required'));
      expect(recorded, `newly required by ${id}`).to.include.members(demands);
    }
    if (process.env.UPDATE_SNAPSHOT) writeFileSync(SNAPSHOT, `${JSON.stringify(now, null, 2)}\n`);
    else expect(now).to.have.all.keys(Object.keys(snapshot));
  });

  it('takes every version from package.json', async () => {
    const pjson = JSON.parse(read(ROOT, 'package.json'));
    expect(parse(read(ROOT, 'plugin.yaml')).version).to.equal(pjson.version);
    expect((await ok(exec(ADOPT, ['--version']))).stdout).to.equal(`kubectl-adopt ${pjson.version}\n`);

    writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...pjson, version: '99.0.0' }));
    await ok(exec('node', [join(ROOT, 'scripts', 'sync-version.js')], { cwd: folder }));
    expect(parse(read(folder, 'plugin.yaml'))).to.eql({ ...parse(read(ROOT, 'plugin.yaml')), version: '99.0.0' });
  });

  it('has workflows that actionlint accepts', async () => {
    const files = ['ci.yaml', 'release.yaml'].map((name) => join(ROOT, '.github', 'workflows', name));
    expect((await ok(exec(tool('actionlint'), files))).output).to.equal('');
  });
});
