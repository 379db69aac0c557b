import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, grant, helmMarks, rbacObject, secret, service } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { lastLine, scenario } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

const FLUX = { 'kustomize.toolkit.fluxcd.io/name': 'apps' };
const statesOf = ({ objects }) =>
  Object.fromEntries(
    objects.map(({ name, state, findings }) => [
      name,
      [...new Set([state, ...findings.map(({ code }) => code)])].join(' '),
    ]),
  );

/** Runs the command that scan printed for a problem. */
function follow(user, { stdout }, code, subject) {
  const [, command] = new RegExp(`^${code} .*${subject}.*\\n.*?: ((?:kubectl|helm) .*)`, 'm').exec(stdout);
  return ok(user.run('sh', ['-c', command]));
}

describe('scan', () => {
  it('tells every state apart, reads only metadata, and prints commands that mend what it finds @slow', async () => {
    const user = await scenario({ helm: 3 });
    const helm4 = await scenario({ helm: 4 });
    const { namespace, cluster } = user;
    const api = (method, path, body) =>
      cluster.request(
        method,
        `/api/v1/namespaces/${namespace}/${path}`,
        body,
        method === 'PATCH' ? 'application/merge-patch+json' : undefined,
      );
    const role = `role-${namespace}`;
    const hook = configMap('hook', { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } });
    const plain = ['fine', 'shared', 'synced', 'stripped', 'half-guarded'].map((name) => configMap(name));
    const chart = user.chart([
      ...plain,
      configMap('deleted', { labels: { app: 'x' } }),
      hook,
      rbacObject('ClusterRole', role),
    ]);
    await user.apply([
      configMap('half-guarded'),
      deployment('by-hand'),
      secret('private', { labels: { app: 'x' } }),
      configMap('of-flux', { labels: FLUX }),
      configMap('of-two', { labels: { ...FLUX, 'kapp.k14s.io/app': '1' } }),
      configMap('dropped', helmMarks('web', namespace)),
      configMap('abandoned', helmMarks('gone', namespace)),
      configMap('guest', helmMarks('visitor', helm4.namespace)),
    ]);
    await ok(user.adopt(['apply', 'web', chart]));
    await ok(user.helm(['upgrade', '--install', 'web', chart]));
    await ok(helm4.helm(['install', 'visitor', helm4.chart(configMap('guest', { namespace }))]));
    const rival = helm4.chart(configMap('shared'));
    await ok(
      helm4.helm(['install', 'rival', rival, '-n', namespace, '--take-ownership'], {
        env: { HELM_DRIVER: 'configmap' },
      }),
    );
    await ok(user.helm(['install', 'killed', user.chart([])]));
    await api('PATCH', 'secrets/sh.helm.release.v1.killed.v1', { metadata: { labels: { status: 'pending-install' } } });
    await api('DELETE', 'configmaps/deleted');
    await api('PATCH', 'configmaps/synced', { metadata: { labels: FLUX } });
    await api('PATCH', 'configmaps/stripped', { metadata: { labels: null, annotations: null } });
    await api('POST', 'events', { metadata: { name: 'happened' }, involvedObject: { namespace } });

    const proxy = await faultProxy(user, () => false);
    const { report, objects } = await ok(user.report(['scan'], { env: proxy.env }));
    expect(statesOf(report)).to.eql({
      fine: 'helm',
      guest: 'helm',
      [role]: 'helm',
      'half-guarded': 'helm unguarded',
      stripped: 'helm unmarked',
      'of-flux': 'managed',
      'by-hand': 'unmanaged',
      private: 'unmanaged',
      dropped: 'orphaned',
      abandoned: 'orphaned',
      shared: 'contested',
      synced: 'contested',
      'of-two': 'contested',
      deleted: 'missing',
    });
    expect(objects.shared.owner).to.match(/"rival".* and .*"web"/);
    expect(
      report.releases.map(({ name, findings }) => [name, ...findings.map(({ code }) => code)].join(' ')),
    ).to.have.members(['killed stuck', 'rival', 'web', 'visitor']);
    expect(proxy.requests.filter(({ method }) => method !== 'GET')).to.eql([]);
    const whole = proxy.requests.filter(
      ({ phase, headers }) => phase !== 'discovery' && !headers.accept.includes('PartialObjectMetadata'),
    );
    for (const { url } of whole)
      expect(url).to.match(/\/sh\.helm\.release\.v1\.|labelSelector=owner(%3Dhelm|\S*helm%2Ckubectl-adopt)/);

    const library = await import(join(ROOT, 'dist', 'index.cjs'));
    const scan = (options) => library.scan({ env: user.env, ...options });
    expect(await scan()).to.eql({ ...report, cluster: { server: cluster.server, context: 'test' } });
    const hidden = (await scan({ all: true })).objects.filter(({ name }) => ['happened', 'hook'].includes(name));
    expect(hidden.map(({ apiVersion, kind, state }) => `${apiVersion} ${kind} ${state}`)).to.eql([
      'v1 ConfigMap generated',
      'v1 Event generated',
    ]);
    expect(statesOf(await scan({ selector: 'app in (x)' }))).to.eql({ deleted: 'missing', private: 'unmanaged' });
    expect(statesOf(await scan({ release: 'gone' }))).to.eql({ abandoned: 'orphaned' });
    expect(statesOf(await scan({ release: `${namespace}/rival`, allNamespaces: true }))).to.eql({
      shared: 'contested',
    });
    expect((await exits(2, user.adopt(['scan', '--release', 'nope']))).stderr).to.include('there is no release "nope"');
    expect((await exits(2, user.adopt(['scan', '-n', 'nope']))).stderr).to.include('there is no namespace "nope"');

    const page = readFileSync(join(ROOT, 'docs', 'scan.md'), 'utf8');
    const [overview, status, nightly] = /```sh\n(.*?)\n```/s
      .exec(page)[1]
      .replaceAll('-n shop', `-n ${namespace}`)
      .split('\n');
    const screen = await ok(user.run('sh', ['-c', overview]));
    expect(screen.stdout.split('\n')[2]).to.match(/^stuck +release "killed"/);
    expect(screen.stdout.split('\n')).to.have.length.below(40);
    expect(lastLine(screen)).to.match(
      /^helm=5 managed=1 unmanaged=2 orphaned=2 contested=3 missing=1 generated=\d+ stuck=1 unreadable=0$/,
    );
    expect((await ok(user.run('sh', ['-c', status]))).stdout)
      .to.include('deployed, revision 2, chart app-1.0.0')
      .and.not.include('by-hand');
    expect((await exits(4, user.run('sh', ['-c', nightly]))).stdout).to.include(
      '| unmanaged | - | x | 1 | Secret/private |',
    );

    const wide = await ok(user.adopt(['scan', '-o', 'wide']));
    const problems = [
      ['stuck', 'killed'],
      ['contested', 'shared'],
      ['contested', 'synced'],
      ['contested', 'of-two'],
      ['unmarked', 'stripped'],
      ['missing', 'deleted'],
      ['orphaned', 'dropped'],
      ['orphaned', 'abandoned'],
    ];
    for (const [code, subject] of problems) await follow(user, wide, code, subject);
    const mended = await ok(user.report(['scan', '--fail-on', 'orphaned,missing', '--fail-on', 'stuck']));
    expect(statesOf(mended.report)).to.include({
      shared: 'helm',
      stripped: 'helm',
      synced: 'managed',
      deleted: 'helm',
      dropped: 'unmanaged',
      abandoned: 'unmanaged',
    });
  });

  it('finds what only older revisions show: an erased guard, and a rollback that would take an object back', async () => {
    const user = await scenario({ helm: 3 });
    await user.apply(configMap('adopted'));
    await ok(user.adopt(['install', 'old', user.chart([configMap('adopted'), configMap('moved')])]));
    await ok(user.helm(['upgrade', 'old', user.chart(configMap('adopted')), '--force']));
    await ok(user.helm(['install', 'new', user.chart(configMap('moved'))]));
    const { report, objects } = await exits(4, user.report(['scan', '--release', 'old', '--fail-on', 'unguarded']));
    expect(statesOf(report)).to.eql({ adopted: 'helm unguarded', moved: 'helm contested' });
    expect(objects.moved.findings[0].message).to.include('an older revision of release "old"');
  });

  it('lists what it cannot read, and calls nothing orphaned or missing for want of it', async () => {
    const user = await scenario();
    const { namespace } = user;
    await ok(user.helm(['install', 'web', user.chart([configMap('settings'), deployment('web'), service('svc')])]));
    await user.apply(configMap('abandoned', helmMarks('gone', namespace)));

    const account = await user.serviceAccount('viewer');
    await user.apply(grant('viewer', account.name, [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list'] }]));
    const env = { KUBECONFIG: account.kubeconfig };
    const limited = await exits(4, user.report(['scan', '--fail-on', 'unreadable'], { env }));
    expect(statesOf(limited.report)).to.eql({ abandoned: 'helm unverified', settings: 'helm unverified' });
    expect(limited.report.unreadable.map(({ kind }) => kind)).to.include.members(['Secret', 'Deployment']);

    let expired = false;
    const proxy = await faultProxy(user, ({ url, status, html }) => {
      if (url.startsWith('/apis/apps/')) return status(503, { 'retry-after': '0' });
      if (url.includes('/services')) return html(404);
      if (expired || !url.includes('/configmaps?')) return false;
      expired = true;
      return status(410);
    });
    const broken = await ok(user.report(['scan', '--fail-on', 'missing'], { env: proxy.env }));
    expect(statesOf(broken.report))
      .to.include({ abandoned: 'orphaned', settings: 'helm' })
      .and.not.have.any.keys('web', 'svc');
    expect(broken.report.unreadable.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`)).to.eql([
      'apps/v1 null',
      'v1 Service',
    ]);

    await ok(user.kubectl(['patch', 'secret', 'sh.helm.release.v1.web.v1', '-p', '{"data":{"release":"eA=="}}']));
    const damaged = await ok(user.report(['scan', '--release', 'web']));
    expect(Object.values(statesOf(damaged.report))).to.eql(Array(3).fill('helm unverified'));
    expect(damaged.report.unreadable[0].reason).to.include('is damaged');
  });
});
