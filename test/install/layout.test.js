import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { exec, ok } from '../support/exec.js';
import { afterTest } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';

describe('the source', () => {
  // The import rules keep features apart, so what holds without all of them holds without any one.
  it('compiles without its features, their commands and their lines in the library', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'adopt-layout-'));
    afterTest(() => rmSync(folder, { recursive: true }));
    for (const name of ['src', 'package.json', 'tsconfig.json'])
      cpSync(join(ROOT, name), join(folder, name), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const src = (...path) => join(folder, 'src', ...path);
    const dropLines = (file, pattern) =>
      writeFileSync(
        file,
        readFileSync(file, 'utf8')
          .split('\n')
          .filter((line) => !pattern.test(line))
          .join('\n'),
      );

    rmSync(src('features'), { recursive: true });
    dropLines(src('index.ts'), /features\//);
    for (const file of readdirSync(src('commands'))) {
      if (!readFileSync(src('commands', file), 'utf8').includes('/features/')) continue;
      rmSync(src('commands', file));
      dropLines(src('commands', 'index.ts'), new RegExp(`^(?:import|  )\\W*${basename(file, '.ts')}\\b`, 'i'));
    }
    await ok(exec(join(ROOT, 'node_modules', '.bin', 'tsc'), ['--noEmit'], { cwd: folder }));
  });
});
