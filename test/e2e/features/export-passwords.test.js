import { expect } from 'chai';
import { editFile, filesOf, pasteAll } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';

/** Each password has "zq" in it, so that one search finds any of them. */
function app() {
  const env = Object.entries({
    DB_PASSWORD: 'zq "a" <b> \\ $1 { c }',
    DATABASE: 'pg://app:zq@1@db/shop',
    COPY: 'from-zq-secret',
    TOKEN_TTL: '60',
  }).map(([name, value]) => ({ name, value }));
  const args = ['--token', 'zq2', '--api-key=zq3', '-v'];
  const web = deployment('web', { container: { env, args, envFrom: [{ configMapRef: { name: 'settings' } }] } });
  web.spec.template.metadata.annotations = { 'example.com/feed': 'https://me:zq4@feed' };
  const file = 'main:\n  password: zq5\nreplica:\n  password: zq6\nlevel: info\n';
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  return [web, configMap('settings', {}, { file }), secret('login', {}, { key: 'from-zq-secret' }), claim];
}

const contents = async (user) => (await user.live(app())).map(({ spec, data }) => spec ?? data);

for (const helm of HELMS) {
  describe(`an exported password, Helm ${helm} @slow`, () => {
    it('is not in the chart, stays live through edits and a rotation, and outlasts an uninstall', async () => {
      const user = await scenario({ helm });
      await user.apply([...app(), configMap('plain')]);
      const before = await contents(user);
      const { stderr, output } = await ok(user.adopt(['export', '--to', 'shop']));
      expect(Object.values(filesOf(user.path('shop'))).join() + output).to.not.include('zq');
      await ok(user.helm(['lint', '--strict', 'shop']));

      const input = (await ok(user.helm(['template', 'shop', 'shop']))).stdout;
      const applied = await exits(1, user.kubectl(['apply', '-f', '-', '--dry-run=server'], { input }));
      expect(applied.stderr.match(/is invalid: \[?metadata.generateName/g)).to.have.length(2);
      await ok(user.adopt(['diff', 'shop'], { input }));
      await ok(user.adopt(['install', 'shop', './shop', '--dry-run']));
      await pasteAll(user, stderr);
      expect(await contents(user)).to.eql(before);

      await ok(user.kubectl(['set', 'env', 'deploy/web', 'DB_PASSWORD=rotated']));
      editFile(user.path('shop', 'values.yaml'), '@db/shop', '@other/shop');
      editFile(user.path('shop', 'values.yaml'), 'level: info', 'level: debug');
      for (let round = 0; round < 2; round++) await ok(user.helm(['upgrade', 'shop', './shop']));
      const [{ template }, { file }] = await contents(user);
      const values = template.spec.containers[0].env.map(({ value }) => value);
      expect(values).to.eql(['rotated', 'pg://app:zq@1@other/shop', 'from-zq-secret', '60']);
      expect(file).to.equal(before[1].file.replace('info', 'debug'));

      await ok(user.helm(['upgrade', 'shop', './shop', '--set=passwords.configSettings.password=given']));
      const [rolled, changed] = await contents(user);
      expect(changed.file).to.include('password: given').and.include('password: zq6');
      expect(rolled.template.metadata.annotations).to.not.eql(template.metadata.annotations);

      await ok(user.helm(['uninstall', 'shop']));
      const left = await user.live([...app(), configMap('plain')]);
      expect(left.map(({ metadata }) => metadata.deletionTimestamp ?? metadata.name)).to.eql([
        'web',
        'settings',
        'login',
        'data',
      ]);
    });

    it('is required by a fresh install, and is written only with --include-secrets', async () => {
      const [user, other] = [await scenario({ helm }), await scenario({ helm })];
      await user.apply(app());
      await ok(user.adopt(['export', '--to', 'shop']));
      const given = ['-f', other.write('given.yaml', toYaml({ secrets: { login: { key: 'k' } } }))];
      const install = ['install', 'shop', user.path('shop'), '--dry-run=server', ...given];
      // Each error's remedy is taken, until none is left.
      for (let result = await exits(1, other.helm(install)); result.code !== 0; result = await other.helm(install)) {
        const [, remedy] = /pass --set-string '(passwords\.\S+)'/.exec(result.stderr) ?? expect.fail(result.stderr);
        expect(install).to.not.include(`--set-string=${remedy}`);
        install.push(`--set-string=${remedy}`);
      }
      expect(install.filter((word) => word.startsWith('--set-string'))).to.have.length(8);

      await ok(user.adopt(['export', '--to', 'whole', '--include-secrets']));
      await ok(other.helm(['install', 'shop', user.path('whole')]));
      expect(await contents(other)).to.eql(await contents(user));
    });

    it('is read in each environment from its own object, and no environment is the default', async () => {
      const user = await scenario({ helm });
      const flags = [];
      for (const name of ['dev', 'prod']) {
        const namespace = await user.addNamespace(`${user.namespace}-${name}`);
        const url = `pg://${name}:zq-${name}@${name}.db/shop`;
        await user.apply(configMap('settings', {}, { url, ...(name === 'prod' && { token: 'zq' }) }), [
          '-n',
          namespace,
        ]);
        flags.push(`--env=${name}=${namespace}`);
      }
      const { stderr } = await ok(user.adopt(['export', ...flags, '--to', 'shop']));
      expect(Object.values(filesOf(user.path('shop'))).join()).to.not.include('zq');
      const forgot = await exits(2, user.adopt(['install', 'shop', './shop', '-n', `${user.namespace}-prod`]));
      expect(forgot.stderr).to.include('have no default: config.url').and.include('values-prod.yaml');
      expect(await pasteAll(user, stderr)).to.have.length(4);
      expect((await user.get('cm/settings', `${user.namespace}-prod`)).data).to.eql({
        url: 'pg://prod:zq-prod@prod.db/shop',
        token: 'zq',
      });
    });
  });
}
