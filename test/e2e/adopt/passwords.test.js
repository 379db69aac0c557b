import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { configMap, deployment, failing, reading, secret } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';
import { onBothHelms } from '../../support/serving.js';

const withData = (name, entries, more = '') =>
  `${more}apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\ndata:\n${Object.entries(entries)
    .map(([key, value]) => `  ${key}: {{ ${value} }}\n`)
    .join('')}`;
const lookup = (name, key) => `dig "data" "${key}" "" (lookup "v1" "Secret" .Release.Namespace "${name}")`;
const level = configMap('settings', {}, { level: '{{ .Values.level }}' });

async function valuesOf(user, name = 'db') {
  const { data } = await user.get(`secret/${name}`);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
}

const rotate = (user, stringData, name = 'db') =>
  ok(user.kubectl(['patch', `secret/${name}`, '-p', JSON.stringify({ stringData })]));
const levelOf = async (user) => (await user.get('configmap/settings')).data.level;
const inHelm = (user, chart, ...flags) => user.helmWithRenderer(['upgrade', 'web', chart, ...flags]);

describe('a secret value is judged by where it comes from', () => {
  it(
    'lets a rotation through, and no forgotten value',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await user.apply(secret('db', {}, { DATABASE_URL: 'pg://app:hunter2-live@db' }));
      const chart = user.chart(
        [level, withData('db', { DATABASE_URL: 'printf "pg://app:%s@db" .Values.key | b64enc' })],
        { 'values.yaml': 'key: changeme\nlevel: a\n' },
      );
      await ok(deploy(user, chart, '--set=key=hunter2-live'));
      const refused = await exits(3, deploy(user, chart, '--set=level=b'));
      expect(refused.stderr).to.include('no longer gives the value key').and.not.include('hunter2');
      expect((await exits(1, inHelm(user, chart, '--set=level=b'))).stderr).to.include('[secret-overwrite]');
      await ok(deploy(user, chart, '--set=level=b', ...pasted(refused, '--reset-then-reuse-values')));
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ DATABASE_URL: 'pg://app:hunter2-live@db' }, 'b']);
      expect(findingsOf(await ok(deploy(user, chart, '--set=key=next', '--strict')))).to.eql([]);
      await ok(user.adopt(['rollback', 'web']));
      expect((await valuesOf(user)).DATABASE_URL).to.include('hunter2-live');
    }),
  );

  it(
    'refuses a random value, and takes a new certificate and new settings @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const generated = [
        withData(
          'tls',
          { 'tls.crt': '$c.Cert | b64enc', 'tls.key': '$c.Key | b64enc' },
          '{{- $c := genSelfSignedCert "web" nil nil 30 }}\n',
        ),
        withData('config', {
          'app.yaml': 'printf "revision: %d\\nat: %s" .Release.Revision (now | toString) | b64enc',
          auth: 'htpasswd "me" "fixed" | b64enc',
        }),
      ];
      const chart = user.chart(generated);
      await user.apply((await ok(user.helm(['template', 'web', user.chart(generated[0])]))).stdout);
      for (let round = 0; round < 2; round++) expect(findingsOf(await ok(deploy(user, chart)))).to.eql([]);
      await ok(inHelm(user, chart));

      const random = user.chart([...generated, withData('db', { DATABASE_URL: 'randAlphaNum 12 | b64enc' })]);
      await ok(deploy(user, random));
      const before = await valuesOf(user);
      expect(findingsOf(await exits(3, deploy(user, random)))).to.eql(['db secret-overwrite refuse']);
      expect((await exits(1, inHelm(user, random))).stderr).to.include('at random');
      // Values on stdin cannot be given to Helm again, so the stored chart has to tell.
      await exits(1, user.helmWithRenderer(['upgrade', 'web', random, '-f', '-'], { input: 'a: 1' }));
      const renamed = user.chart([...generated, withData('db', { url: 'randAlphaNum 12 | b64enc' })]);
      await exits(3, deploy(user, renamed));
      expect(await valuesOf(user)).to.eql(before);
    }),
  );

  it(
    'keeps a value that was rotated with kubectl, until the chart is given another @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const chart = user.chart([level, withData('db', { password: '.Values.p | b64enc' })]);
      await ok(deploy(user, chart, '--set=p=first,level=a'));
      await ok(deploy(user, chart, '--set=p=first,level=b'));
      await rotate(user, { password: 'rotated' });
      expect(findingsOf(await exits(3, deploy(user, chart)))).to.eql(['db secret-overwrite refuse']);
      expect((await ok(user.adopt(['rollback', 'web']))).stderr).to.include('keeps its live value of password');
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ password: 'rotated' }, 'a']);
      await exits(3, deploy(user, chart));
      // The failed run writes the new value before it fails.
      await exits(
        1,
        deploy(
          user,
          user.chart([level, withData('db', { password: '.Values.p | b64enc' }), deployment('never-ready')]),
          '--set=p=second,level=c',
          user.atomic,
          '--timeout=2s',
        ),
      );
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ password: 'rotated' }, 'a']);
      await rotate(user, { password: 'again' });
      await ok(deploy(user, chart, '--set=p=second,level=c'));
      expect(await valuesOf(user)).to.eql({ password: 'second' });
    }),
  );

  it(
    'keeps what lookup has read through a failed atomic run and a rollback, and rolls back the rest',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await user.apply([
        secret('db', {}, { password: 'first', mode: 'a' }),
        secret('source', {}, { token: 'one1one' }),
      ]);
      const templates = [
        level,
        withData('db', {
          password: lookup('db', 'password'),
          copy: lookup('source', 'token'),
          mode: '.Values.level | b64enc',
        }),
      ];
      const chart = user.chart(templates);
      await ok(deploy(user, chart, '--set=level=a'));
      await rotate(user, { password: 'rotated' });
      await rotate(user, { token: 'two2two' }, 'source');
      const kept = { password: 'rotated', copy: 'two2two' };
      expect((await exits(1, inHelm(user, chart, user.atomic))).stderr).to.include('[not-atomic]');
      await exits(
        1,
        deploy(user, user.chart([...templates, failing]), '--set=level=b', '--allow=helm-fails', user.atomic),
      );
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ ...kept, mode: 'a' }, 'a']);
      await ok(deploy(user, chart, '--set=level=c'));
      await ok(user.adopt(['rollback', 'web', '2']));
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ ...kept, mode: 'a' }, 'a']);
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      expect((await valuesOf(user)).password).to.equal('rotated');
      await ok(user.adopt(['rollback', 'web', '2', '--allow=secret-overwrite=secret/db']));
      expect((await valuesOf(user)).password).to.equal('first');
    }),
  );

  it(
    'keeps a password in a variable that was rotated with kubectl @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const chart = (image) =>
        user.chart(deployment('web', { container: { image, env: [{ name: 'DB_PASSWORD', value: 'first1first' }] } }));
      for (const image of ['app:1', 'app:2']) await ok(deploy(user, chart(image)));
      await ok(user.kubectl(['set', 'env', 'deploy/web', 'DB_PASSWORD=rotated2rotated']));
      await ok(user.adopt(['rollback', 'web']));
      const [{ image, env }] = (await user.get('deploy/web')).spec.template.spec.containers;
      expect([image, env[0].value]).to.eql(['app:1', 'rotated2rotated']);
    }),
  );

  it(
    'raises no alarm in a dry run without lookup, as helm-diff makes one @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await user.apply(secret('db'));
      const chart = user.chart(
        withData('db', { password: `${lookup('db', 'password')} | default (randAlphaNum 9 | b64enc)` }),
      );
      await ok(user.helmWithRenderer(['template', 'web', chart, '--validate', '--take-ownership']));
      await ok(deploy(user, chart));
      await ok(user.helmWithRenderer(['template', 'web', chart, '--validate', '--is-upgrade']));
      await ok(inHelm(user, chart, '--dry-run=client'));
      const careless = user.chart(withData('db', { password: 'randAlphaNum 9 | b64enc' }));
      expect((await exits(1, inHelm(user, careless, '--dry-run=client'))).stderr).to.include('[secret-overwrite]');
    }),
  );

  it(
    'sees a key that --force would wipe, and a hook that draws a password which the pods read @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const force = helm === 3 ? ['--force'] : ['--force-replace', '--server-side=false'];
      const chart = user.chart([level, secret('db', {}, { user: 'app' })]);
      for (const name of ['a', 'b']) await ok(deploy(user, chart, `--set=level=${name}`));
      await rotate(user, { password: 'added' });
      expect(findingsOf(await exits(3, deploy(user, chart, ...force)))).to.eql(['db secret-overwrite refuse']);
      await ok(user.adopt(['rollback', 'web', ...force]));
      expect([await valuesOf(user), await levelOf(user)]).to.eql([{ user: 'app', password: 'added' }, 'a']);

      const other = await scenario({ helm });
      const drawn = secret(
        'db',
        { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } },
        { password: '{{ randAlphaNum 12 }}' },
      );
      const hooked = other.chart([drawn, deployment('web', reading('db'))]);
      await ok(deploy(other, hooked));
      expect((await exits(1, inHelm(other, hooked))).stderr).to.include('[secret-overwrite]');
    }),
  );

  it(
    'keeps the copies of a rotated password too, and rolls back the other lines of its file @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const start = `{{- $p := ${lookup('db', 'password')} | b64dec | default (randAlphaNum 12) }}\n`;
      const chart = user.chart([
        withData('db', { password: '$p | b64enc', url: 'printf "pg://app:%s@db" $p | b64enc' }, start),
        withData('file', { 'a.yaml': 'printf "level: %s\\ntoken: first\\n" .Values.level | b64enc' }),
      ]);
      await ok(deploy(user, chart, '--set=level=good'));
      await rotate(user, { password: 'rotated' });
      await ok(deploy(user, chart, '--set=level=bad'));
      await rotate(user, { 'a.yaml': 'level: bad\ntoken: second\n' }, 'file');
      await ok(user.adopt(['rollback', 'web', '1']));
      expect(await valuesOf(user)).to.eql({ password: 'rotated', url: 'pg://app:rotated@db' });
      expect(await valuesOf(user, 'file')).to.eql({ 'a.yaml': 'level: good\ntoken: second\n' });
    }),
  );
});
