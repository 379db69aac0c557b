import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'chai';
import { COMMANDS } from '../../src/commands/index.ts';
import { exits } from '../support/exec.js';
import { configMap, helmMarks } from '../support/objects.js';
import { scenario, toYaml } from '../support/scenario.js';
import { ROOT, tool } from '../support/tools.js';

/** For each command: its report's definition, and a call that succeeds after those above it. */
const CALLS = {
  setup: ['SetupReport'],
  scan: ['ScanReport'],
  export: ['ExportReport', '--to', 'exported'],
  values: ['ValuesReport', 'web', 'chart-1'],
  rbac: ['RbacReport', 'web', 'chart-1', '--service-account', 'ops:adopter'],
  capture: ['Plan', 'web', 'chart-1', '--to', 'before.json'],
  diff: ['DiffReport', 'web', 'chart-1', '--fail-on', 'twin'],
  rehearse: ['RehearseReport', 'web', 'chart-1'],
  apply: ['Plan', 'web', 'chart-1'],
  undo: ['UndoReport', 'web', 'chart-1'],
  install: ['Plan', 'web', 'chart-1'],
  upgrade: ['Plan', 'web', 'chart-1', '--install', '--dry-run'],
  'post-render': ['Plan', '--release', 'web', '--dry-run'],
  verify: ['VerifyReport', 'web', 'chart-1', '--since', 'before.json'],
  lock: ['LockReport', 'web', '--dry-run'],
  unguard: ['UnguardReport', 'web', 'chart-1'],
  rollback: ['RollbackReport', 'web', '1'],
  repair: ['RepairReport', 'web'],
  rename: ['RenameReport', 'web', 'shop', 'chart-1'],
  disown: ['DisownReport', 'shop'],
};

describe('report.schema.json', () => {
  const ajv = new Ajv({ allowUnionTypes: true });
  ajv.addSchema(JSON.parse(readFileSync(join(ROOT, 'report.schema.json'), 'utf8')), 'report');
  const fits = (type, report) => ajv.validate(`report#/definitions/${type}`, report);
  const objects = [configMap('a'), configMap('new')];
  let user;

  async function reportOf(name, code, flags = [], env = {}) {
    const [type, ...args] = CALLS[name];
    const where = name === 'setup' ? [] : ['-n', user.namespace];
    const input = name === 'post-render' ? toYaml(objects) : undefined;
    user.write('report.json', 'stale');
    await exits(code, user.adopt([name, ...args, ...where, '--report', 'report.json', ...flags], { env, input }));
    const report = user.readJson('report.json');
    expect(fits(type, report), `${name}: ${ajv.errorsText()}`).to.equal(true);
    expect('error' in report, name).to.equal(code !== 0);
    return report;
  }

  before(async () => {
    user = await scenario();
    for (const name of ['etcd', 'kube-apiserver']) symlinkSync(tool(name), user.path('bin', name));
    expect(user.chart(objects)).to.equal(user.path('chart-1'));
  });

  it('is tested for every command', () => {
    expect(CALLS).to.have.all.keys(Object.keys(COMMANDS));
  });

  it('describes the report of each after a usage error, and when the cluster or Helm is out of reach', async () => {
    const KUBECONFIG = user.kubeconfig({ user: { token: 'wrong' } });
    for (const name of Object.keys(COMMANDS)) {
      if (name !== 'setup') expect((await reportOf(name, 2, ['--context', 'missing'])).cluster).to.equal(null);
      if (name !== 'verify')
        await reportOf(name, 1, [], name === 'setup' ? { HELM_BIN: 'no-such-helm' } : { KUBECONFIG });
    }
  });

  it('describes a refusal', async () => {
    await user.apply(configMap('a', helmMarks('other', 'x')));
    for (const name of ['apply', 'install', 'upgrade', 'post-render', 'rehearse']) await reportOf(name, 3);
  });

  it('describes the report of each when it succeeds, allows new fields, and no wrong ones', async () => {
    await user.apply(configMap('a', {}, { key: 'old', extra: 'live' }));
    const reports = {};
    for (const name of Object.keys(CALLS)) reports[name] = await reportOf(name, 0);
    await reportOf('verify', 1, [], { KUBECONFIG: user.kubeconfig({ user: { token: 'wrong' } }) });
    expect(reports.diff.objects[0].changes).to.have.length.above(0);
    expect(reports.verify.objects[0].since.fate).to.equal('kept');

    const plan = reports.apply;
    const [object] = plan.objects;
    expect(fits('Plan', { ...plan, added: 1, objects: [{ ...object, added: 1 }] })).to.equal(true);
    expect(fits('Plan', { ...plan, objects: [{ ...object, state: 'restored' }] })).to.equal(false);
    expect(fits('Plan', { ...plan, release: undefined })).to.equal(false);
    expect(fits('DiffReport', plan)).to.equal(false);
  });
});
