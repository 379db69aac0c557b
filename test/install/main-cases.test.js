import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exec } from '../support/exec.js';
import { ROOT } from '../support/tools.js';
import { release, releasedExecutable } from './support.js';

/** The start of a title in each file. To run every case, set ADOPT_BIN to the executable and run test/e2e. */
const CASES = {
  'adopt/adopt': 'ends the incident',
  'adopt/deploy': "makes the chart's values live",
  'features/diff': 'shows changes, restarts',
  'adopt/guard': 'holds through a failed atomic upgrade',
  'cli/input': 'reads every form',
  'adopt/post-renderer': 'stops Helm at a conflict',
  'features/undo': 'restores labels',
};

describe('the main e2e cases', () => {
  it('pass against the compiled executable, which is what krew installs', async () => {
    const output = join(await release(), 'mocha.json');
    const files = Object.keys(CASES).map((name) => `test/e2e/${name}.test.js`);
    const reporter = ['--reporter', 'json', '--reporter-option', `output=${output}`];
    const args = ['mocha', ...files, '--no-parallel', '--grep', Object.values(CASES).join('|'), ...reporter];
    await exec('npx', args, { cwd: ROOT, env: { ...process.env, ADOPT_BIN: await releasedExecutable() } });

    const { passes, failures } = JSON.parse(readFileSync(output, 'utf8'));
    expect(failures.map(({ fullTitle, err }) => `${fullTitle}: ${err.message}`)).to.eql([]);
    const neverRan = Object.values(CASES).filter((start) => !passes.some(({ title }) => title.startsWith(start)));
    expect(neverRan).to.eql([]);
  });
});
