import { mkdirSync, symlinkSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { apiApp, editFile, PASSWORD, useHelmfile, webApp } from '../support/estate.js';
import { exits, ok } from '../support/exec.js';
import { configMap, crd, deployment, installCrd, secret, service, widget } from '../support/objects.js';
import { HELMS, scenario, toYaml } from '../support/scenario.js';
import { runningApp, uidsOf } from '../support/serving.js';
import { pathFrom } from '../support/tools.js';

/** Gives the user helmfile and the real helm-diff. Returns a function that runs helmfile in the folder `all`. */
async function withHelmfile(user) {
  useHelmfile(user);
  await ok(user.adopt(['setup']));
  mkdirSync(user.path('helm', 'data', 'plugins'), { recursive: true });
  symlinkSync(pathFrom('ADOPT_HELM_DIFF'), user.path('helm', 'data', 'plugins', 'diff'));
  return (...args) => user.run('helmfile', args, { cwd: user.path('all') });
}

const records = async (user, namespace) =>
  ((await user.get('secrets', namespace))?.items ?? [])
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.startsWith('sh.helm.'));

/** The first run shows the adoption and makes it. The second shows nothing, and makes no revision. */
async function expectAdoption(user, helmfile, flags = [], namespace = user.namespace) {
  const before = await records(user, namespace);
  const shown = await exits(2, helmfile('diff', '--detailed-exitcode', ...flags));
  expect(await records(user, namespace)).to.eql(before);
  const applied = await ok(helmfile('apply', ...flags));
  const revisions = await records(user, namespace);
  await ok(helmfile('diff', '--detailed-exitcode', ...flags));
  await ok(helmfile('apply', ...flags));
  expect(await records(user, namespace)).to.eql(revisions);
  expect(shown.output + applied.output)
    .not.to.include(PASSWORD)
    .and.not.include(btoa(PASSWORD));
  expect((await ok(user.report(['scan', '-n', namespace]))).report.summary).to.include({ unmanaged: 0, missing: 0 });
  await ok(user.adopt(['verify', '--all', '-n', namespace]));
  await ok(user.adopt(['diff', '--all', '-n', namespace]));
}

for (const helm of HELMS)
  describe(`helmfile with helm-diff, on Helm ${helm}`, () => {
    it('adopts what export wrote, with no pod replaced, and then follows each change once', async () => {
      const { user, app } = await runningApp(helm, apiApp());
      const env = [{ name: 'DATABASE_URL', value: `pg://app:${PASSWORD}-db@db/shop` }];
      await installCrd(user, crd(`${user.namespace}.test`));
      const custom = widget('w', { size: 1 }, `${user.namespace}.test`);
      await user.apply([...webApp(user.namespace), deployment('db-client', { container: { env } }), custom]);
      const pods = uidsOf(await app.rolledOut());
      const helmfile = await withHelmfile(user);
      await ok(user.adopt(['export', '--split', '--to', 'all']));
      await expectAdoption(user, helmfile);
      expect(uidsOf(await app.rolledOut())).to.eql(pods);

      editFile(user.path('all', 'charts', 'web', 'values.yaml'), 'password: null', `password: ${PASSWORD}-new`);
      await expectAdoption(user, helmfile);
      expect((await user.get('secret/login')).data.password).to.equal(btoa(`${PASSWORD}-new`));

      editFile(user.path('all', 'charts', 'db-client', 'values.yaml'), '@db/shop', '@db2/shop');
      await expectAdoption(user, helmfile);

      await ok(user.kubectl(['patch', 'secret/login', '-p', '{"stringData":{"password":"by-hand"}}']));
      await ok(helmfile('apply'));
      await ok(helmfile('diff', '--detailed-exitcode'));
      expect((await user.get('secret/login')).data.password).to.equal(btoa('by-hand'));

      await ok(user.kubectl(['set', 'image', 'deploy/api', 'app=app:hotfix']));
      await ok(helmfile('apply', ...(helm === 4 ? ['--sync-args=--force-conflicts'] : [])));
      expect((await user.get('deploy/api')).spec.template.spec.containers[0].image).to.equal('app:1');
      await ok(helmfile('sync'));

      await user.apply(service('api-metrics', { selector: { app: 'api' } }));
      await ok(user.adopt(['export', '--update', '--to', 'all']));
      await expectAdoption(user, helmfile);
    });

    it('adopts each environment', async () => {
      const user = await scenario({ helm });
      const helmfile = await withHelmfile(user);
      const spaces = { dev: user.namespace, prod: await user.addNamespace(`${user.namespace}-prod`) };
      await user.apply([...webApp(spaces.dev), ...apiApp()]);
      await user.apply([...apiApp(), deployment('only-here')], ['-n', spaces.prod]);
      const flags = Object.entries(spaces).map(([name, namespace]) => `--env=${name}=${namespace}`);
      await ok(user.adopt(['export', '--split', ...flags, '--to', 'all']));
      for (const [name, namespace] of Object.entries(spaces))
        await expectAdoption(user, helmfile, ['-e', name], namespace);
    });

    it('names the lines that a helmfile written by hand lacks, and adopts with those', async () => {
      const user = await scenario({ helm });
      const helmfile = await withHelmfile(user);
      const objects = [configMap('settings'), secret('login'), deployment('web')];
      await user.apply(objects);
      const releases = [{ name: 'web', namespace: user.namespace, chart: user.chart(objects) }];
      const write = (more) =>
        user.write('all/helmfile.yaml', toYaml({ helmDefaults: { postRenderer: 'kubectl-adopt', ...more }, releases }));
      write();
      const { stderr } = await exits(1, helmfile('apply'));
      write(parse(/diffArgs: \[.*?\]/.exec(stderr)[0]));
      await expectAdoption(user, helmfile);
    });
  });
