import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { paste } from '../../support/history.js';
import { imitate, looseCrd, sh, stillToDo, suspendIn } from '../../support/managers.js';
import { configMap, deployment, grant, installCrd } from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';

const KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';
const labelledBy = (prefix, name, namespace) => ({ [`${prefix}/name`]: name, [`${prefix}/namespace`]: namespace });
const inventory = (...ids) => ({ inventory: { entries: ids.map((id) => ({ id })) } });
const mark = (user, name, metadata) =>
  ok(user.kubectl(['patch', name, '--type=merge', '-p', JSON.stringify({ metadata })]));
const marksOf = async (user, name) => {
  const { labels, annotations } = (await user.get(name)).metadata;
  return { ...labels, ...annotations };
};

/** A ConfigMap whose Kustomization has its Namespace too. */
async function underKustomization(user) {
  const { namespace } = user;
  const labels = labelledBy(KUSTOMIZE, 'apps', namespace);
  const apply = await imitate(user, KUSTOMIZE, 'Kustomization');
  await apply('apps', {
    spec: { prune: true },
    status: inventory(`${namespace}_a__ConfigMap`, `_${namespace}__Namespace`),
  });
  await mark(user, `ns/${namespace}`, { labels });
  await user.apply(configMap('a', { labels }));
  return user.chart(configMap('a'));
}

describe('a manager that also holds the Namespace', () => {
  it('gets a mark on it before the stamp, and again when that is lost', async () => {
    const user = await scenario({ helm: 4 });
    const name = `ns/${user.namespace}`;
    const chart = await underKustomization(user);
    const audit = user.audit();
    expect(findingsOf(await ok(deploy(user, chart, '--from', 'flux')))).to.eql([]);
    expect(audit.stamps()).to.eql([`patch namespaces/${user.namespace}`, 'patch configmaps/a']);
    expect(await marksOf(user, name)).to.include({ [`${KUSTOMIZE}/prune`]: 'disabled' });

    await mark(user, name, { annotations: null });
    expect((await stillToDo(user)).step).to.include(`for its Namespace/${user.namespace}, set the marks`);
    await ok(deploy(user, chart));
    expect((await stillToDo(user)).step).to.equal('remove it from the source');
  });

  it('is refused where we may not mark it, until the printed command or role is used @slow', async () => {
    const user = await scenario();
    const chart = await underKustomization(user);
    const tenant = await user.serviceAccount('tenant');
    const rules = [
      { apiGroups: [''], resources: ['configmaps', 'secrets', 'events'], verbs: ['*'] },
      { apiGroups: ['', KUSTOMIZE], resources: ['namespaces', 'kustomizations'], verbs: ['get'] },
    ];
    await user.apply(grant('tenant', tenant.name, rules));
    const flags = ['--from', 'flux', '--dry-run', '--kubeconfig', tenant.kubeconfig];
    const refused = await exits(3, deploy(user, chart, ...flags));
    expect(refused.stderr).to.include(`can delete its Namespace/${user.namespace}`);
    await ok(deploy(user, chart, ...flags, ...pasted(refused, '--allow')));

    const bot = await user.serviceAccount('bot');
    const source = ['web', '-f', user.manifest(configMap('a'))];
    await user.apply((await ok(user.adopt(['rbac', ...source, '--service-account', `${user.namespace}:bot`]))).stdout);
    await ok(
      user.adopt([...source, '--from=flux', '--dry-run', '--fail-on=manager-active', '--kubeconfig', bot.kubeconfig]),
    );

    await sh(user, /^ {2}(kubectl patch namespace.*) --kubeconfig/m.exec(refused.stderr)[1]);
    await ok(deploy(user, chart, ...flags));
  });

  it("gets its own kind of mark, on a CRD too, and none if it is another app's @slow", async () => {
    const user = await scenario();
    const group = `${user.namespace}.test`;
    await installCrd(user, looseCrd(group, 'Widget'));
    const cases = [
      ['kapp', () => ({ labels: { 'kapp.k14s.io/app': '1' } }), { 'kapp.k14s.io/delete-strategy': 'orphan' }],
      [
        'argocd',
        (id) => ({ annotations: { 'argocd.argoproj.io/tracking-id': `in.A.hub:${id}` } }),
        { 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' },
      ],
    ];
    const rendered = [];
    for (const [name, marksFor] of cases) {
      const namespace = await user.addNamespace(`${user.namespace}-${name}`);
      await mark(user, `ns/${namespace}`, marksFor(`/Namespace:x/${namespace}`));
      await user.apply(configMap('a', { namespace, ...marksFor(`/ConfigMap:${namespace}/a`) }));
      rendered.push(configMap('a', { namespace }));
    }
    const widget = (metadata) => ({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w', ...metadata } });
    const ofSet = (id) => ({ labels: { 'applyset.kubernetes.io/part-of': id } });
    await user.apply(widget(ofSet('ours')));
    await mark(user, `crd/widgets.${group}`, ofSet('ours'));
    await mark(user, `ns/${user.namespace}`, ofSet('theirs'));

    const from = ['kapp', 'argocd', 'applyset'].map((name) => `--from=${name}`);
    await ok(user.adopt(['web', '-f', user.manifest([...rendered, widget()]), ...from]));
    for (const [name, , marks] of cases) expect(await marksOf(user, `ns/${user.namespace}-${name}`)).to.include(marks);
    expect(await marksOf(user, `crd/widgets.${group}`)).not.to.have.property('applyset.kubernetes.io/part-of');
    expect(await marksOf(user, `ns/${user.namespace}`)).to.include(ofSet('theirs').labels);
  });
});

describe('a manager that runs a release of our name', () => {
  for (const helm of HELMS) {
    it(`stops every route of Helm ${helm}, and once suspended leaves a guard and a step @slow`, async () => {
      const user = await scenario({ helm });
      const labels = labelledBy('helm.toolkit.fluxcd.io', 'web', user.namespace);
      for (const key of ['first', 'flux'])
        await ok(user.helm(['upgrade', '--install', 'web', user.chart(configMap('a', { labels }, { key }))]));
      const apply = await imitate(user, 'helm.toolkit.fluxcd.io', 'HelmRelease');
      await apply('web', { spec: {} });
      const chart = user.chart(configMap('a', {}, { key: 'ours' }));
      const audit = user.audit();
      const refused = await exits(3, deploy(user, chart));
      expect(findingsOf(refused)).to.eql(['a manager-active refuse']);
      for (const [code, run] of [
        [3, () => user.adopt(['web', chart])],
        [3, () => user.adopt(['rollback', 'web'])],
        [3, () => deploy(user, user.chart(configMap('other')))],
        [4, () => user.adopt(['diff', 'web', user.chart(configMap('a', { labels }, { key: 'flux' }))])],
        [1, () => user.helmWithRenderer(['upgrade', 'web', chart])],
      ])
        expect((await exits(code, run())).output).to.include('manager-active');
      expect(audit.writes()).to.eql([]);
      await ok(deploy(user, chart, '--dry-run', ...pasted(refused, '--allow')));

      await ok(paste(user, refused.stderr, /^ +kubectl patch helmrelease/));
      await ok(deploy(user, chart));
      await ok(user.adopt(['verify', 'web', '--deployed']));
      expect(await marksOf(user, 'cm/a')).to.include({ [KEEP]: 'keep' });
      const { command } = await stillToDo(user);

      // Flux's labels have left with its chart, so only the record leads to the HelmRelease now.
      await apply('web', { spec: { suspend: false } });
      await sh(user, suspendIn(await exits(3, deploy(user, chart))));
      await sh(user, command);
      expect(await stillToDo(user)).to.equal(undefined);
      await ok(deploy(user, chart, '--strict'));
    });
  }

  it('is found as a HelmChart, which marks no object @slow', async () => {
    const user = await scenario();
    const apply = await imitate(user, 'helm.cattle.io', 'HelmChart');
    const hash = '--labels=helmcharts.helm.cattle.io/configHash=1';
    await ok(user.helm(['install', 'web', user.chart(configMap('a')), hash]));
    await ok(user.helm(['install', 'old', user.chart(configMap('b'))]));
    for (const name of ['web', 'old']) await apply(name, { spec: {} });
    const chart = user.chart([configMap('a'), configMap('b')]);
    await exits(3, user.adopt(['disown', 'old']));
    const refused = await exits(3, deploy(user, chart, '--move-from', 'old'));
    expect(findingsOf(refused)).to.have.members(['a manager-active refuse', 'b manager-active refuse']);
    for (const name of ['web', 'old'])
      await ok(paste(user, refused.stderr, new RegExp(`^ +kubectl annotate helmchart\\S+/${name}`)));
    await ok(deploy(user, chart, '--move-from', 'old'));
    for (const _ of ['web', 'old']) await sh(user, (await stillToDo(user)).command);
    expect(await stillToDo(user)).to.equal(undefined);
  });
});

describe('an active manager', () => {
  it('is stopped through its ApplicationSet, or as a ResourceSet, by the printed commands @slow', async () => {
    const user = await scenario();
    const { namespace } = user;
    const spec = { syncPolicy: { automated: {} } };
    await (await imitate(user, 'argoproj.io', 'ApplicationSet'))('all', { spec: { template: { spec } } });
    const owner = { apiVersion: 'argoproj.io/v1', kind: 'ApplicationSet', name: 'all', uid: '1', controller: true };
    await (await imitate(user, 'argoproj.io', 'Application'))('shop', { metadata: { ownerReferences: [owner] }, spec });
    await (await imitate(user, 'fluxcd.controlplane.io', 'ResourceSet'))('set', {
      status: inventory(`${namespace}_b__ConfigMap`),
    });
    await user.apply([
      configMap('a', { labels: { 'argocd.argoproj.io/instance': `${namespace}_shop` } }),
      configMap('b', { labels: labelledBy('resourceset.fluxcd.controlplane.io', 'set', namespace) }),
    ]);
    const args = [user.chart([configMap('a'), configMap('b')]), '--from=argocd', '--from=resourceset'];
    const { stderr } = await exits(3, deploy(user, ...args));
    for (const kind of ['applicationset', 'resourceset'])
      await ok(paste(user, stderr, new RegExp(`^ +kubectl \\w+ ${kind}`)));
    expect(findingsOf(await ok(deploy(user, ...args)))).to.eql([]);
    expect(await marksOf(user, 'cm/b')).to.include({ 'fluxcd.controlplane.io/prune': 'disabled' });
    expect((await user.get('applicationset/all')).spec.ignoreApplicationDifferences[0].name).to.equal('shop');
  });

  it("costs a routine deploy no request where nothing bears a manager's mark", async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a'));
    await ok(deploy(user, chart));
    const audit = user.audit();
    await ok(deploy(user, chart));
    const paths = audit.requests().map(({ requestURI }) => requestURI.split('?')[0]);
    expect(paths).not.to.be.empty;
    expect(paths.filter((path) => /^\/apis|namespaces\/[^/]+$/.test(path))).to.eql([]);
  });
});

describe('what is left behind', () => {
  it("is neither another kro instance's, nor a ClusterRole that another namespace uses @slow", async () => {
    const user = await scenario();
    const other = await user.addNamespace(`${user.namespace}-other`);
    const apiGroup = 'rbac.authorization.k8s.io';
    const labels = { app: user.namespace };
    const rbac = (kind, name, fields, namespace) => ({
      apiVersion: `${apiGroup}/v1`,
      kind,
      metadata: { name: `${user.namespace}-${name}`, labels, namespace },
      ...fields,
    });
    const binds = (name, namespace) => ({
      roleRef: { apiGroup, kind: 'ClusterRole', name: `${user.namespace}-${name}` },
      subjects: [{ kind: 'ServiceAccount', name: 'web', namespace }],
    });
    const ofKro = (id) => ({ labels: { 'kro.run/owned': 'true', 'kro.run/instance-id': id } });
    await user.apply([
      deployment('web', { labels }),
      ...['ours', 'wide', 'local'].map((name) => rbac('ClusterRole', name)),
      rbac('ClusterRoleBinding', 'ours', binds('ours', user.namespace)),
      rbac('ClusterRoleBinding', 'wide', binds('wide', other)),
      rbac('RoleBinding', 'local', binds('local', other), other),
      configMap('taken', ofKro('1')),
      configMap('left', ofKro('1')),
      configMap('theirs', ofKro('2')),
    ]);
    const chart = user.chart([deployment('web', { labels }), configMap('taken')]);
    const { objects } = await ok(deploy(user, chart, '--from=kro', '--dry-run'));
    const said = (name) => objects[name].findings.find(({ code }) => code === 'left-behind').message;
    expect(said('taken')).to.include('/left').and.not.include('theirs');
    expect(said('web'))
      .to.include('2 more objects')
      .and.not.match(/-wide|-local/);
  });
});
