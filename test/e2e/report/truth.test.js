import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, failing, grant, secret, service } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';
import { hookJob, job, onBothHelms } from '../../support/serving.js';

const FORMATS = [[], ['-o', 'markdown'], ['-o', 'html']];
const file = (line) => Array.from({ length: 4000 }, (_, at) => (at === 3900 ? line : `setting${at} = on`)).join('\n');

describe('verify with no flag', () => {
  it(
    'fails after a failed upgrade, and on a deployed object that is gone',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const short = job('short', 'app:1');
      short.spec.ttlSecondsAfterFinished = 600;
      const objects = [configMap('a'), secret('db'), short];
      await ok(user.helm(['install', 'web', user.chart(objects)]));
      await ok(user.kubectl(['delete', 'job/short']));
      expect((await ok(user.report(['verify', 'web']))).report.verdict).to.equal('passed');

      await ok(user.kubectl(['delete', 'secret/db']));
      expect((await exits(4, user.report(['verify', 'web']))).objects.db.failures[0]).to.include('does not exist');

      await exits(1, user.helm(['upgrade', 'web', user.chart([...objects, failing])]));
      const { report } = await exits(4, user.report(['verify', 'web']));
      expect(report).to.deep.include({ verdict: 'failed', failures: ['its last revision, 2, is failed'] });
      for (const format of FORMATS)
        expect((await exits(4, user.adopt(['verify', 'web', ...format]))).stdout).to.include('2, is failed');
    }),
  );

  it('fails in a namespace that does not exist, and passes right after the bare command', async () => {
    const user = await scenario();
    const chart = user.chart([configMap('a')]);
    expect((await exits(2, user.adopt(['verify', 'web', chart, '-n', 'misspelt']))).stderr).to.include('misspelt');
    await ok(user.adopt(['web', chart]));
    await ok(user.adopt(['verify', 'web', chart]));
  });

  it('is incomplete where a check that was asked for may not run', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart([service('web')])]));
    const { name, kubeconfig } = await user.serviceAccount('reader');
    await user.apply(
      grant('reader', name, [{ apiGroups: [''], resources: ['services', 'secrets'], verbs: ['get', 'list'] }]),
    );
    const args = ['verify', 'web', '--kubeconfig', kubeconfig];
    await ok(user.adopt(args));
    const { report } = await exits(1, user.report([...args, '--healthy']));
    expect(report.verdict).to.equal('incomplete');
    expect(report.error).to.include('list endpointslices');
    expect((await exits(1, user.adopt([...args, '--healthy', '-o', 'markdown']))).stdout).to.match(/^### Incomplete/);
    await exits(1, user.adopt(['verify', '--all', '--healthy', '--kubeconfig', kubeconfig]));
  });
});

describe('a plan', () => {
  it(
    'names a hook, a replacement and a changed line, in every format and for every command that deploys @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const version = (line, app) => [
        configMap('conf', {}, { file: file(line) }),
        deployment('web', { labels: { app } }),
      ];
      await ok(user.helm(['install', 'web', user.chart(version('level = old', 'a'))]));
      const chart = user.chart([...version('level = new', 'b'), hookJob('pre', 'migrate:1')]);
      const flags = [chart, '--recreate', 'deploy/web'];
      for (const [code, ...command] of [
        [4, 'diff', 'web', ...flags],
        [0, 'upgrade', 'web', ...flags, '--dry-run'],
        [0, 'rename', 'web', 'shop', ...flags, '--dry-run'],
      ])
        for (const format of FORMATS) {
          const { stdout } = await exits(code, user.adopt([...command, ...format]));
          const words = ['runs it at pre-upgrade', 'replace', '+ level = new', 'setting3899 = on'];
          for (const word of words) expect(stdout.replace(/\+ +/g, '+ '), `${command[0]} ${format}`).to.include(word);
        }
      const { objects } = await exits(4, user.report(['diff', 'web', ...flags]));
      expect([objects.pre.action, objects.web.action]).to.eql(['run', 'replace']);
    }),
  );

  it('says what it is, with no value of a flag, and that a hook runs where nothing else changes', async () => {
    const user = await scenario();
    const chart = user.chart([configMap('a'), hookJob('pre', 'migrate:1')]);
    await ok(user.helm(['install', 'web', chart, '--no-hooks']));
    const { stdout } = await ok(user.adopt(['diff', 'web', chart, '--set', 'word=hunter2', '-o', 'markdown']));
    expect(stdout)
      .to.match(
        /^### Ready \(1 hook to run\).*Command:.* diff web .*Time:.* UTC.*Chart:\*\* app 1\.0\.0.*Nothing was written.*Checked:/s,
      )
      .and.not.include('hunter2');
    expect((await ok(user.adopt(['diff', 'web', chart, '--no-hooks', '-o', 'markdown']))).stdout).to.include(
      'No changes',
    );
  });

  it('has the format that was asked for, however the run fails', async () => {
    const user = await scenario();
    const chart = user.chart(configMap('a'));
    for (const name of ['web', 'other'])
      await ok(user.helm(['install', name, name === 'web' ? chart : user.chart([])]));
    const rows = [
      [3, 'Refused', 'rename', 'web', 'other', '--dry-run'],
      [2, 'Failed', 'rollback', 'absent', '--dry-run'],
      [2, 'Failed', 'repair', 'absent', '--dry-run'],
      [2, 'Failed', 'diff', 'web', './absent'],
      [2, 'Failed', 'upgrade', 'web', chart],
      [2, 'Failed', 'diff', 'web', '--bogus'],
      [2, 'Failed', 'diff', 'web', '--report', 'no/such/folder'],
      [1, 'Failed', 'install', 'web', chart, '--dry-run'],
      [1, 'Incomplete', 'verify', 'web', '--as', 'nobody'],
    ];
    for (const [code, verdict, ...args] of rows) {
      const { stdout } = await exits(code, user.adopt([...args, '-o', 'html']));
      expect(stdout).to.include(`<h1>${verdict}</h1>`).and.include('What to do');
    }
  });

  it('that is a huge list of nothing is turned away before it is parsed', async () => {
    const user = await scenario();
    const [huge, chart] = [user.write('huge.json', `[${'{},'.repeat(5_000_000)}{}]`), user.chart(configMap('a'))];
    for (const args of [
      ['upgrade', '--install', 'web', chart, '--plan', huge],
      ['verify', 'web', chart, '--since', huge],
    ])
      expect((await exits(2, user.adopt(args))).stderr).to.include('too many values');
  });
});

describe('a credential plugin', () => {
  it("runs only where kubectl's kuberc allows it", async () => {
    const user = await scenario();
    const { token } = await user.serviceAccount('reader');
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
    const plugin = user.write('bin/login', `#!/bin/sh\necho ran >&2\necho '${credential}'\n`, 0o700);
    const kubeconfig = user.kubeconfig({ user: { exec: { apiVersion, command: 'login', interactiveMode: 'Never' } } });
    const rows = [
      ['credentialPluginPolicy: DenyAll', false],
      ['credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: other}]', false],
      [`credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: ${plugin}}]`, true],
      ['credentialPluginPolicy: Allowlist\r\ncredentialPluginAllowlist: [{name: login}]', true],
      ['credentialPluginPolicy: DenyAll', true, { KUBERC: 'off' }],
      ['credentialPluginPolicy: [', false],
      ['aliases: []', true],
    ];
    for (const [policy, runs, env] of rows) {
      user.write('.kube/kuberc', `apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n${policy}\n`);
      const { stderr } = await user.adopt(['verify', 'web', '--kubeconfig', kubeconfig], { env });
      expect([/^ran$/m.test(stderr), stderr.includes('kuberc')], policy).to.eql([runs, !runs]);
    }
  });
});
