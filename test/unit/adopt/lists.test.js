import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { CHECKS } from '../../../src/adopt/checks/index.ts';
import { MANAGERS } from '../../../src/ownership/managers/index.ts';
import { CHECK_CODES } from '../../../src/util/findings.ts';
import { ROOT } from '../../support/tools.js';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
/** The files of a folder that declare one of this type. */
const declaring = (folder, type) =>
  readdirSync(join(ROOT, 'src', folder)).filter((file) =>
    new RegExp(`^export const \\w+: ${type}[< ]`, 'm').test(read('src', folder, file)),
  );

describe('each check', () => {
  it('has a file of its name, a line in the list, and an entry in the manual with its default', () => {
    expect(declaring('adopt/checks', 'Check')).to.have.members(CHECKS.map(({ code }) => `${code}.ts`));
    const page = read('docs', 'findings.md');
    for (const { code, severity } of CHECKS) {
      const entry = page.split('\n## ').find((section) => section.startsWith(`${code}\n`));
      expect(entry, code).to.match(new RegExp(`Default: ${severity}\\b`, 's'));
    }
  });

  it('has its code in the list of codes', () => {
    expect(CHECKS.map(({ code }) => code)).to.eql([...CHECK_CODES]);
  });

  it('has a test file of its name, with its table', () => {
    const folder = 'test/unit/adopt/checks';
    expect(readdirSync(join(ROOT, folder))).to.have.members(CHECK_CODES.map((code) => `${code}.test.js`));
    for (const code of CHECK_CODES) expect(read(folder, `${code}.test.js`), code).to.include(`table('${code}', [`);
  });
});

describe('each manager', () => {
  it('has a file of its name, a line in the list, and a row of the manual', () => {
    expect(declaring('ownership/managers', 'Manager')).to.have.members(MANAGERS.map(({ name }) => `${name}.ts`));
    for (const { name } of MANAGERS) expect(read('docs', 'migrating.md')).to.match(new RegExp(`^\\| \`${name}\``, 'm'));
  });
});
