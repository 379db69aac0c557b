import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap, helmMarks } from '../support/objects.js';
import { KEEP, scenario } from '../support/scenario.js';
import { ROOT } from '../support/tools.js';
import { VERSION, withNpm } from './support.js';

const [, EXAMPLE] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs', 'library.md'), 'utf8'));

describe('the library, from the packed tarball', () => {
  let user;
  const node = (name, source, options) => user.run('node', [user.write(name, source)], options);

  before(async () => {
    user = withNpm(await scenario({ helm: 4, installed: false }));
    const files = ['package.json', 'bin', 'dist', 'report.schema.json'].map((name) => join(ROOT, name));
    await ok(
      user.run('sh', [
        '-c',
        'mkdir built && cp -r "$@" built && cd built && npm pkg delete scripts && npm pack --pack-destination ..',
        'sh',
        ...files,
      ]),
    );
    user.write('package.json', '{}');
    await ok(user.run('npm', ['install', `./kubectl-adopt-${VERSION}.tgz`]));
  });

  it('installs only what it loads', async () => {
    expect(readdirSync(user.path('node_modules')).filter((name) => !name.startsWith('.'))).to.eql([
      'kubectl-adopt',
      'valibot',
    ]);
    const { stdout } = await ok(
      node('loads.cjs', "require('kubectl-adopt'); console.log(Object.keys(require.cache).join())"),
    );
    expect(stdout).to.include('node_modules/valibot/');
  });

  it("runs the manual's example as an ES module, to success and to a refusal", async () => {
    const example = EXAMPLE.replace('shop', user.namespace);
    await user.apply(configMap('settings', helmMarks('other', user.namespace)));
    expect((await ok(node('example.mjs', example))).output).to.match(/^settings: belongs to release "other"/);
    await user.apply(configMap('settings'));
    expect((await ok(node('example.mjs', example))).output).to.equal('adopted 1\n');
    expect((await user.get('configmap/settings')).metadata.annotations).to.include({ [KEEP]: 'keep' });
  });

  it("deploys from CommonJS with the client library's KubeConfig, and leaves the process as it was", async () => {
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a', {}, { key: '{{ .Values.key }}' }));
    symlinkSync(join(ROOT, 'node_modules', '@kubernetes', 'client-node'), user.path('client-node'));
    user.write('tmp/.keep', '');
    const script = `
      const library = require('kubectl-adopt');
      const state = () => JSON.stringify([process.env, process.eventNames().map((name) => [name, process.listenerCount(name)]), process.exitCode]);
      import('./client-node/dist/index.js').then(async ({ KubeConfig }) => {
        const kubeConfig = new KubeConfig();
        kubeConfig.loadFromFile(${JSON.stringify(user.env.KUBECONFIG)});
        const before = state();
        const options = { kubeConfig, release: 'shop', chart: ${JSON.stringify(chart)}, values: { key: 'new' } };
        const { summary: planned } = await library.diff(options);
        const { summary: deployed } = await library.upgrade({ ...options, install: true });
        const { summary: verified } = await library.verify({ kubeConfig, release: 'shop', deployed: true });
        const { summary: found } = await library.scan({ kubeConfig, release: 'shop' });
        const wrong = await library.adopt({ kubeConfig, release: 'Shop' }).catch((error) => error);
        const results = [planned.update, deployed.adopted, verified.failed, found.helm, wrong instanceof library.UsageError, state() === before];
        console.log(JSON.stringify(results));
      });`;
    const { output } = await ok(
      node('deploy.cjs', script, { env: { KUBECONFIG: undefined, TMPDIR: user.path('tmp') } }),
    );
    expect(output).to.equal('[1,1,0,1,true,true]\n');
    expect((await user.get('configmap/a')).data).to.eql({ key: 'new' });
    expect(readdirSync(user.path('tmp'))).to.eql(['.keep']);
  });

  it('has types for both kinds of module', async () => {
    const source = [
      "import { adopt, type Plan, Refusal } from 'kubectl-adopt';",
      "export const codes = async () => (await adopt({ release: 'web' })).objects.flatMap(({ findings }) => findings.map(({ code }) => code));",
      "export const old = async (): Promise<Plan> => adopt({ release: 'web', manifests: '', dryRun: true });",
      'export const report = (error: unknown) => error instanceof Refusal && error.report?.summary;',
      'export const wrong = () => adopt({ dryRun: true });',
      "export const typo = async () => (await adopt({ release: 'web' })).summary.adoptd;",
      "export const unknown = () => adopt({ release: 'web', dryrun: true });",
    ].join('\n');
    const files = [
      ...['use.mts', 'use.cts'].map((name) => user.write(name, source)),
      user.write('example.mts', EXAMPLE),
    ];
    const tsc = [
      join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc'),
      '--noEmit',
      '--strict',
      '--module',
      'nodenext',
      ...files,
    ];
    const { stdout } = await exits(2, user.run('node', tsc));
    expect(stdout.match(/^\S+\(\d+/gm)).to.have.members(
      [5, 6, 7].flatMap((line) => [`use.mts(${line}`, `use.cts(${line}`]),
    );
  });
});
