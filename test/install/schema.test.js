import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap, helmMarks } from '../support/objects.js';
import { RENDERER, scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';

describe('report.schema.json', () => {
  const ajv = new Ajv({ allowUnionTypes: true });
  ajv.addSchema(JSON.parse(readFileSync(join(ROOT, 'report.schema.json'), 'utf8')), 'report');
  const fits = (type, report) => ajv.validate(`report#/definitions/${type}`, report);

  it('describes the real report of every command, on success, refusal and failure', async () => {
    const user = await scenario();
    const check = (type, what) => {
      const report = user.readJson('report.json');
      expect(fits(type, report), `${what}: ${ajv.errorsText()}`).to.equal(true);
      return report;
    };
    const run = async (type, code, ...args) => {
      await exits(code, user.adopt([...args, '--report', 'report.json']));
      return check(type, args[0]);
    };
    await user.apply([configMap('a', {}, { key: 'old', extra: 'live' }), configMap('b', helmMarks('other', 'x'))]);
    const chart = user.chart([configMap('a'), configMap('new')]);

    await run('Plan', 0, 'capture', 'web', chart, '--to', 'before.json');
    const diff = await run('DiffReport', 4, 'diff', 'web', chart);
    expect(diff.objects[0].changes).to.have.length.above(0);
    const plan = await run('Plan', 0, 'apply', 'web', chart);
    await run('UndoReport', 0, 'undo', 'web', chart);
    await run('Plan', 0, 'install', 'web', chart);
    await run('Plan', 0, 'upgrade', 'web', chart);
    await ok(user.helm(['upgrade', 'web', chart, ...RENDERER, '--post-renderer-args=--report=rendered.json']));
    expect(fits('Plan', user.readJson('rendered.json')), ajv.errorsText()).to.equal(true);
    const verified = await run('VerifyReport', 0, 'verify', 'web', '--since', 'before.json');
    expect(verified.objects[0].since.fate).to.equal('kept');
    await run('UnguardReport', 0, 'unguard', 'web');
    expect((await run('Plan', 3, 'apply', 'web', '-f', user.manifest(configMap('b')))).summary.conflict).to.equal(1);
    expect((await run('Plan', 2, 'apply', 'web', chart, '--context', 'missing')).cluster).to.equal(null);

    const [object] = plan.objects;
    expect(fits('Plan', { ...plan, added: 1, objects: [{ ...object, added: 1 }] })).to.equal(true);
    expect(fits('Plan', { ...plan, objects: [{ ...object, state: 'restored' }] })).to.equal(false);
    expect(fits('Plan', { ...plan, release: undefined })).to.equal(false);
    expect(fits('DiffReport', plan)).to.equal(false);
  });
});
