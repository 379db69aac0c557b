import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment } from '../../support/objects.js';
import { HELMS, scenario } from '../../support/scenario.js';

/** Each password has "zq" in it, so that one search finds any of them. */
const passwordsOf = (age) => ['store', 'env', 'arg', 'url', 'file'].map((place) => `${place}-zq-${age}`);
const SPELT = ['old', 'new'].flatMap(passwordsOf).flatMap((text) => [text, btoa(text)]);
const expectNoLeak = (text, what) => {
  expect(text, what).to.not.match(/zq-|zq1/);
  for (const password of [...SPELT, btoa('zq1')]) expect(text, what).to.not.include(password);
};

function app([stored, variable, argument, url, file]) {
  const env = [
    { name: 'DB_PASSWORD', value: variable },
    { name: 'DATABASE', value: `pg://app:${url}@db/shop` },
    { name: 'COPY', value: stored },
  ];
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { login1: stored, pin: 'zq1' } },
    configMap('settings', {}, { 'app.conf': `user: app\npassword: ${file}\n`, copy: btoa(stored) }),
    deployment('web', { container: { env, args: ['--token', argument] } }),
  ];
}

async function prepared(helm) {
  const user = await scenario({ helm });
  await user.apply(app(passwordsOf('old')));
  const hook = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'once', annotations: { 'helm.sh/hook': 'post-install' } },
    stringData: { drawn: 'zq-{{ randAlphaNum 8 }}', given: '{{ .Values.given }}' },
  };
  const chart = user.chart([...app(['{{ .Values.a }}', '{{ .Values.b }}', ...passwordsOf('new').slice(2)]), hook], {
    'values.yaml': 'a: store-zq-new\nb: env-zq-new\n',
    'templates/NOTES.txt': 'Log in with {{ .Values.a }}',
  });
  return { user, chart, source: ['web', chart, '--set=given=zq1'] };
}

const ALLOW = '--allow=secret-overwrite';

for (const helm of HELMS) {
  describe(`a password, Helm ${helm}`, () => {
    it(`is not in what Helm prints for a dry run${helm === 3 ? ' @slow' : ''}`, async () => {
      const { user, source } = await prepared(helm);
      for (const flags of [['--debug'], ['-o', 'json'], ['-o', 'yaml']]) {
        const { output } = await ok(user.adopt(['upgrade', '--install', ...source, '--dry-run', ALLOW, ...flags]));
        expectNoLeak(output, String(flags));
        expect(output).to.include('pg://app:(hidden)@db/shop').and.include('Log in with (hidden)');
      }
    });

    it('is in no report, page, plan or capture, and the change still shows @slow', async () => {
      const { user, chart, source } = await prepared(helm);
      const upgrade = ['upgrade', '--install', ...source, ALLOW];
      for (const [code, ...args] of [
        ...['json', 'yaml', 'markdown', 'html'].map((format) => [4, 'diff', ...source, ALLOW, '-o', format]),
        [4, 'diff', ...source, ALLOW],
        [3, 'upgrade', '--install', ...source],
        [0, ...upgrade, '--dry-run', '-o', 'html'],
        [0, ...upgrade, '--dry-run', '--report=plan.json'],
        [0, 'values', ...source],
        [0, 'values', ...source, '-o', 'json'],
        [0, 'capture', ...source, '--to=capture.json'],
        [0, ...upgrade, '--plan=plan.json', '-o', 'json'],
        [0, 'rollback', 'web', '--as-found', ALLOW, '--dry-run', '-o', 'markdown'],
      ]) {
        // A plan is approved only for a chart that draws nothing.
        if (args.includes('--report=plan.json')) user.write(`${chart.split('/').at(-1)}/templates/003.yaml`, '');
        const { output } = await exits(code, user.adopt(args));
        expectNoLeak(output, args.join(' '));
        if (args[0] === 'diff') expect(output).to.match(/hidden, new/);
        if (args[0] === 'values') expect(output).to.include('it holds a password');
      }
      for (const file of ['plan.json', 'capture.json']) expectNoLeak(readFileSync(user.path(file), 'utf8'), file);
      expect((await user.get('configmap/settings')).data['app.conf']).to.include('file-zq-new');

      await ok(user.adopt(['capture', 'web', '--to=later.json']));
      const changed = async (file) =>
        (await user.report(['verify', 'web', `--since=${file}`])).objects.settings.since.changedFields;
      expect([await changed('capture.json'), await changed('later.json')]).to.eql([
        ['data["app.conf"]', 'data.copy'],
        [],
      ]);
    });

    it("is not quoted from the server's error @slow", async () => {
      const user = await scenario({ helm });
      const secret = {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'db' },
        stringData: { key: 'no zq-label!' },
      };
      const objects = [secret, configMap('a', { labels: { copy: 'no zq-label!' } })];
      const { code, output } = await user.adopt(['install', 'web', user.chart(objects), '--allow=helm-fails']);
      expect(code).to.not.equal(0);
      expectNoLeak(output);
      expect(output).to.include('Invalid value: "(hidden)"');
    });
  });
}
