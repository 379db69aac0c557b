import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, helmMarks } from '../../support/objects.js';
import { HELMS, scenario } from '../../support/scenario.js';

const FLUX = {
  labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux-system' },
};
const owner = (apiVersion, kind, controller) => ({
  ownerReferences: [{ apiVersion, kind, name: 'boss', uid: '1', controller }],
});

const DETACH = { 'client.lifecycle.config.k8s.io/deletion': 'detach' };

/** For each manager: the marks of its object, its field manager, and the marks that --from must set. */
const cases = (namespace) => ({
  flux: [FLUX, 'kustomize-controller', { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' }],
  argocd: [
    {
      annotations: {
        'argocd.argoproj.io/tracking-id': `shop:/ConfigMap:${namespace}/argocd`,
        'argocd.argoproj.io/sync-options': 'Prune=confirm,Validate=false',
      },
    },
    'kubectl',
    { 'argocd.argoproj.io/sync-options': 'Validate=false,Prune=false,Delete=false' },
  ],
  resourceset: [
    { labels: { 'resourceset.fluxcd.controlplane.io/name': 'absent' } },
    'flux-operator',
    { 'fluxcd.controlplane.io/prune': 'disabled' },
  ],
  k3s: [{ labels: { 'helmcharts.helm.cattle.io/chart': 'absent' } }, 'helm_v3', {}],
  kro: [
    { labels: { 'kro.run/owned': 'true', 'applyset.kubernetes.io/part-of': 'applyset-x-v1' } },
    'kro.run/applyset',
    {},
  ],
  applyset: [
    { labels: { 'applyset.kubernetes.io/part-of': 'applyset-x-v1' } },
    'kubectl',
    { 'applyset.kubernetes.io/part-of': undefined },
  ],
  kapp: [{ labels: { 'kapp.k14s.io/app': '1' } }, 'kapp', { 'kapp.k14s.io/delete-strategy': 'orphan' }],
  rancher: [
    { labels: { 'objectset.rio.cattle.io/hash': 'a' } },
    'rancher',
    { 'objectset.rio.cattle.io/prune': 'false' },
  ],
  'addon-manager': [
    { labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' } },
    'kubectl',
    { 'addonmanager.kubernetes.io/mode': 'EnsureExists' },
  ],
  'config-sync': [
    {
      annotations: {
        'configmanagement.gke.io/managed': 'enabled',
        'configsync.gke.io/resource-id': `_configmap_${namespace}_config-sync`,
        'config.k8s.io/owning-inventory': 'config-management-system_root-sync',
      },
    },
    'configsync.gke.io',
    DETACH,
  ],
  kpt: [{ annotations: { 'config.k8s.io/owning-inventory': 'shop-1' } }, 'kubectl', DETACH],
  crossplane: [{}, 'provider-kubernetes/settings', {}],
  kyverno: [{ labels: { 'generate.kyverno.io/policy-name': 'defaults' } }, 'background-controller', {}],
  eks: [{}, 'eks', {}],
  olm: [owner('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', false), 'olm', {}],
  terraform: [{}, 'Terraform', {}],
  pulumi: [{}, 'pulumi-kubernetes-1a2b3c4d', {}],
  controller: [owner('example.com/v1', 'Operator', true), 'operator', {}],
});

const applyAs = (user, objects, manager) => user.apply(objects, ['--server-side', `--field-manager=${manager}`]);

describe('other managers', () => {
  it('refuses the objects of each, and --from accepts that one manager only', async () => {
    const user = await scenario();
    const table = Object.entries(cases(user.namespace));
    for (const [name, [marks, manager]] of table) await applyAs(user, configMap(name, marks), manager);
    const rendered = table.map(([name]) => configMap(name));
    const args = ['web', '-f', user.manifest(rendered)];
    const audit = user.audit();
    const { stderr } = await exits(3, user.adopt(args));
    for (const [name] of table) {
      expect(stderr).to.include(`--from ${name}`);
      const { report } = await exits(3, user.report([...args, '--from', name, '--no-preflight']));
      expect(report.objects.filter(({ state }) => state !== 'conflict').map((object) => object.name)).to.eql([name]);
    }
    expect(audit.writes()).to.eql([]);

    await ok(user.adopt([...args, ...table.flatMap(([name]) => ['--from', name])]));
    for (const [index, { metadata }] of (await user.live(rendered)).entries()) {
      const marks = { ...metadata.labels, ...metadata.annotations };
      for (const [key, value] of Object.entries({ ...table[index][1][2], 'meta.helm.sh/release-name': 'web' }))
        expect(marks[key], key).to.equal(value);
    }
    expect((await ok(user.report(args))).report.summary.owned).to.equal(table.length);
  });

  it('raises no alarm over common labels, copied ids or plain owner references', async () => {
    const user = await scenario();
    const objects = [
      configMap('instance', {
        labels: { 'app.kubernetes.io/instance': 'shop', 'addonmanager.kubernetes.io/mode': 'EnsureExists' },
      }),
      configMap('copied', {
        annotations: { 'argocd.argoproj.io/tracking-id': `shop:apps/Deployment:${user.namespace}/web` },
      }),
      configMap('copied-too', {
        annotations: {
          'configmanagement.gke.io/managed': 'enabled',
          'configsync.gke.io/resource-id': 'apps_deployment_a_b',
        },
      }),
      configMap('referenced', owner('v1', 'ConfigMap', false)),
      configMap('leftover', { labels: { 'app.kubernetes.io/managed-by': 'kustomize' } }),
    ];
    await user.apply(objects);
    const result = await ok(user.report(['web', '-f', user.manifest(objects)]));
    expect(result.report.summary.adopted).to.equal(5);
    expect(result.objects.referenced.warnings.join()).to.include('ConfigMap/boss').and.include('--cascade=orphan');
    expect(result.objects.instance.warnings).to.eql([]);
    expect(result.objects.leftover.warnings[0]).to.include('kustomize');
  });

  it("takes Argo CD's own instance label for its mark", async () => {
    const user = await scenario();
    await user.apply(configMap('a', { labels: { 'argocd.argoproj.io/instance': 'shop' } }));
    expect((await exits(3, user.adopt(['web', '-f', user.manifest(configMap('a'))]))).stderr).to.include(
      '--from argocd',
    );
  });

  it("needs both consents for the object of another release's HelmRelease", async () => {
    const user = await scenario();
    const marks = helmMarks('old', user.namespace);
    await user.apply(configMap('a', { ...marks, labels: { ...marks.labels, 'helm.toolkit.fluxcd.io/name': 'old' } }));
    const args = ['web', '-f', user.manifest(configMap('a'))];
    await exits(3, user.adopt([...args, '--from', 'flux']));
    await exits(3, user.adopt([...args, '--from-release', 'old']));
    await ok(user.adopt([...args, '--from', 'flux', '--from-release', 'old']));
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ 'meta.helm.sh/release-name': 'web' });
  });

  for (const helm of HELMS) {
    it(`releases the named manager's claims, so that Helm ${helm} can change its fields`, async () => {
      const user = await scenario({ helm });
      await applyAs(user, configMap('a', FLUX, { key: 'flux', extra: 'live' }), 'kustomize-controller');
      await ok(
        user.helmWithRenderer([
          'install',
          'web',
          user.chart(configMap('a', {}, { key: 'helm' })),
          '--post-renderer-args=--from=flux',
        ]),
      );
      expect((await user.get('configmap/a')).data).to.eql({ key: 'helm', extra: 'live' });
    });
  }
});
