import { appendFileSync, cpSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { apiApp, editFile, filesOf, PASSWORD, pasteAll, useHelmfile, webApp } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, reading, secret, service } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';
import { onBothHelms } from '../../support/serving.js';

const namesIn = ({ report }) => report.objects.map(({ kind, name }) => `${kind}/${name}`);
const generations = async (user, namespace) =>
  (await user.get('deployments', namespace)).items.map(({ spec }) => spec.template);
const worker = () => [deployment('worker', reading('queue')), secret('queue'), service('worker')];

describe('export --update', () => {
  it(
    'adds what is newly live, keeps every edit, and the next deploy adopts it with no pod template changed',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      await user.apply([...webApp(user.namespace), ...apiApp(), configMap('retired')]);
      await pasteAll(user, (await ok(user.adopt(['export', '--to', 'shop']))).stderr);
      editFile(user.path('shop', 'values.yaml'), 'replicas: 2', 'replicas:   2 # Never fewer.');
      appendFileSync(user.path('shop', 'templates', 'service-web.yaml'), '# Ask before you change this.\n');
      rmSync(user.path('shop', 'templates', 'configmap-retired.yaml'));
      await user.apply(worker());
      const [before, templates] = [filesOf(user.path('shop')), await generations(user)];

      await ok(user.adopt(['export', '--update', '--to', 'shop', '--dry-run']));
      expect(filesOf(user.path('shop'))).to.eql(before);
      const updated = await ok(user.report(['export', '--update', '--to', 'shop']));
      expect(namesIn(updated)).to.have.members(['Deployment/worker', 'Secret/queue', 'Service/worker']);
      expect(updated.report.edited).to.eql(['values.yaml']);
      const after = filesOf(user.path('shop'));
      const { 'values.yaml': values, '.kubectl-adopt-export.json': _, ...untouched } = before;
      expect(after).to.include(untouched);
      expect(after['values.yaml'].split('\n')).to.include.members(values.split('\n'));
      expect(Object.values(after).join()).not.to.include(PASSWORD).and.not.include(btoa(PASSWORD));

      await pasteAll(user, updated.stderr);
      expect(await generations(user)).to.eql(templates);
      expect((await user.get('secret/queue')).metadata.annotations).to.include({ 'meta.helm.sh/release-name': 'shop' });
      expect(namesIn(await ok(user.report(['export', '--update', '--to', 'shop'])))).to.eql([]);
      expect(filesOf(user.path('shop'))).to.eql(after);
    }),
  );

  it('refuses a folder that it did not write, another namespace and a broken file, and writes nothing', async () => {
    const user = await scenario();
    await user.apply(apiApp());
    await ok(user.adopt(['export', '--to', 'shop']));
    await user.apply(worker());
    const refused = async (text, ...args) =>
      expect((await exits(2, user.adopt(['export', '--update', ...args]))).stderr).to.include(text);
    await refused('holds no chart', '--to', user.chart(configMap('a')));
    await refused('was exported from the namespace', '--to', 'shop', '-n', 'default');
    await refused('holds one chart', '--to', 'shop', '--split');
    appendFileSync(user.path('shop', 'values.yaml'), 'open: [\n');
    const before = filesOf(user.path('shop'));
    await refused('values.yaml', '--to', 'shop');
    expect(filesOf(user.path('shop'))).to.eql(before);
  });

  it('keeps a byte order mark, hides the lines of a chart that gains a password, and warns of fixed replicas', async () => {
    const user = await scenario();
    await user.apply(apiApp());
    await ok(user.adopt(['export', '--split', '--to', 'all']));
    editFile(user.path('all', 'helmfile.yaml'), '# These', '\uFEFF# These');
    await ok(user.kubectl(['autoscale', 'deploy/api', '--max=3']));
    await user.apply(configMap('urls', { labels: { app: 'api' } }, { db: `pg://app:${PASSWORD}@db/shop` }));
    const { stderr } = await ok(user.adopt(['export', '--update', '--to', 'all']));
    expect(stderr).to.include('Take `replicas` out of charts/api/templates/deployment-api.yaml');
    expect(filesOf(user.path('all'))['helmfile.yaml']).to.match(/^\uFEFF.*--suppress-output-line-regex=db/s);
  });

  it('goes on from a stored record of version 1, and from an export that has none', async () => {
    const user = await scenario();
    await user.apply(apiApp());
    await ok(user.adopt(['export', '--to', 'shop']));
    cpSync(user.path('shop'), user.path('older'), { recursive: true });
    rmSync(user.path('older', '.kubectl-adopt-export.json'));
    const record = user.path('shop', '.kubectl-adopt-export.json');
    cpSync(new URL('../../fixtures/formats/export-v1.json', import.meta.url), record);
    editFile(record, 'NAMESPACE', user.namespace);
    await user.apply([...worker(), configMap('skipped')]);
    const added = async (folder) => namesIn(await ok(user.report(['export', '--update', '--to', folder])));
    expect(await added('shop')).to.have.length(3);
    expect(await added('older')).to.have.length(4);
  });
});

describe('export --split --env', () => {
  it(
    'installs each app where it runs, and takes a new object and a new app in later @slow',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      useHelmfile(user);
      await ok(user.adopt(['setup']));
      const [dev, prod] = [user.namespace, await user.addNamespace(`${user.namespace}-prod`)];
      for (const namespace of [dev, prod]) await user.apply([...webApp(namespace), ...apiApp()], ['-n', namespace]);
      await ok(user.kubectl(['set', 'image', 'deploy/api', 'app=app:stable', '-n', prod]));
      await user.apply([deployment('debug'), service('debug')]);
      const templates = () => Promise.all([dev, prod].map((namespace) => generations(user, namespace)));
      const releases = async (namespace) => (await ok(user.helm(['list', '-q', '-n', namespace]))).stdout.match(/\S+/g);
      const sync = (...flags) => user.run('helmfile', ['sync', ...flags], { cwd: user.path('all') });
      const adopts = async (...flags) => {
        const before = await templates();
        const exported = await ok(user.report(['export', ...flags, '--to', 'all']));
        for (const name of ['dev', 'prod']) await ok(sync('-e', name));
        expect(await templates()).to.eql(before);
        for (const namespace of [dev, prod])
          expect((await ok(user.report(['scan', '-n', namespace]))).report.summary).to.include({ unmanaged: 0 });
        return exported;
      };

      await adopts('--split', '--env', `dev=${dev}`, '--env', `prod=${prod}`);
      expect(await releases(dev)).to.eql(['api', 'debug', 'shared', 'web']);
      expect(await releases(prod)).to.eql(['api', 'shared', 'web']);
      expect((await exits(1, sync())).stderr).to.include('-e');

      await user.apply([...worker(), deployment('debug', { replicas: 2 })], ['-n', prod]);
      for (const namespace of [dev, prod])
        await user.apply(service('api-metrics', { selector: { app: 'api' } }), ['-n', namespace]);
      editFile(user.path('all', 'helmfile.yaml'), '\nreleases:', '\n# Ours.\nreleases:');
      const { report } = await adopts('--update');
      expect(report.objects.find(({ name }) => name === 'api-metrics').file).to.match(/^charts\/api\//);
      expect(filesOf(user.path('all'))['helmfile.yaml']).to.include('# Ours.');
      expect(await releases(dev)).not.to.include('worker');
      expect(await releases(prod)).to.include.members(['worker', 'debug-2']);
    }),
  );
});
