import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { configMap, crd, deployment, installCrd, roleBinding, secret, service, widget } from '../../support/objects.js';
import { afterTest, HELMS, scenario, toYaml } from '../../support/scenario.js';

const claim = (spec) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec });
const pvc = (name, spec) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: claim(spec),
});
const statefulSet = (name, spec, storage = '1Gi') => ({
  ...deployment(name, {
    serviceName: 'db',
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim({ resources: { requests: { storage } } }) }],
    ...spec,
  }),
  kind: 'StatefulSet',
});
const job = (name, image) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } } },
});
const frozen = (object) => ({ ...object, immutable: true });
const volume = (name, source) => deployment(name, { pod: { volumes: [{ name: 'v', ...source }] } });
const dns = (name, labels) => ({
  ...service(name, { ports: ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol })) }),
  metadata: { name, labels },
});

/** Live, rendered, and the field to name where Helm fails. Whether it does is left to Helm. */
const MATRIX = [
  [deployment('image'), deployment('image', { container: { image: 'app:2' } })],
  [deployment('selector'), deployment('selector', { labels: { app: 'selector', tier: 'web' } }), 'spec.selector'],
  [deployment('strategy'), deployment('strategy', { strategy: { type: 'Recreate' } }), 'spec.strategy'],
  [volume('volume', { emptyDir: {} }), volume('volume', { configMap: { name: 'x' } }), 'volumes'],
  [deployment('typo'), deployment('typo', { replicaz: 2 }), 'replicaz'],
  [statefulSet('scaled'), statefulSet('scaled', { replicas: 3 })],
  [statefulSet('grown'), statefulSet('grown', {}, '2Gi'), 'spec'],
  [service('retargeted'), service('retargeted', { selector: { app: 'retargeted', tier: 'web' } })],
  [service('headless'), service('headless', { clusterIP: 'None' }), 'spec.clusterIP'],
  [dns('dns'), dns('dns', { new: 'label' })],
  [pvc('same'), pvc('same')],
  [pvc('modes'), pvc('modes', { accessModes: ['ReadWriteMany'] }), 'spec'],
  [job('rerun', 'job:1'), job('rerun', 'job:1')],
  [job('changed', 'job:1'), job('changed', 'job:2'), 'spec.template'],
  [frozen(configMap('equal')), frozen(configMap('equal'))],
  [frozen(configMap('edited')), frozen(configMap('edited', {}, { key: 'other' })), 'data'],
  [roleBinding('subjects', 'a'), roleBinding('subjects', 'a', [{ kind: 'User', name: 'x' }])],
  [roleBinding('role', 'a'), roleBinding('role', 'b'), 'roleRef'],
  [widget('resized'), widget('resized', { size: 2 })],
  [widget('invalid'), widget('invalid', { size: -1 }), 'spec.size'],
  [widget('rezoned', { zone: 'a' }), widget('rezoned', { zone: 'b' }), 'spec.zone'],
];

for (const helm of HELMS) {
  describe(`the preflight, Helm ${helm}`, () => {
    it('blocks exactly what Helm fails on, and names the field @slow', async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply(MATRIX.map(([live]) => live));
      const audit = user.audit();
      const { objects } = await exits(3, user.report(['web', user.chart(MATRIX.map(([, rendered]) => rendered))]));
      expect(audit.everyWrite()).to.eql([]);

      const [predicted, actual] = [{}, {}];
      for (const [, rendered, field] of MATRIX) {
        const { name } = rendered.metadata;
        await ok(user.adopt([name, '--no-preflight'], { input: toYaml(rendered) }));
        const { code } = await user.helm(['upgrade', '--install', name, user.chart(rendered)]);
        [predicted[name], actual[name]] = [objects[name].state, code === 0 ? 'adoptable' : 'blocked'];
        if (objects[name].state === 'blocked') expect(objects[name].reason, name).to.include(field ?? 'no failure');
      }
      expect(predicted).to.eql(actual);
    });

    it('does not block a custom resource whose new field arrives with its CRD', async () => {
      const user = await scenario({ helm });
      const group = `${user.namespace}.test`;
      await installCrd(user, crd(group));
      await user.apply(widget('w', {}, group));
      const [next, shaped] = [crd(group), widget('w', { shape: 'round' }, group)];
      next.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.shape = { type: 'string' };
      await exits(helm === 4 ? 3 : 0, user.adopt(['web', user.chart([crd(group), shaped]), '--dry-run']));
      const { objects } = await exits(4, user.report(['diff', 'web', user.chart([next, shaped])]));
      expect(objects.w.failures).to.eql([]);
      await ok(user.adopt(['web', user.chart([next, shaped])]));
      expect((await user.get(`gadgetry.${group}/w`)).metadata.annotations).to.include({
        'meta.helm.sh/release-name': 'web',
      });
    });

    it("blocks on an admission policy, and shows nothing of a Secret's values", async () => {
      const user = await scenario({ helm });
      const name = user.namespace;
      const version =
        (await user.cluster.request('GET', '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies'))
          .status === 200
          ? 'v1'
          : 'v1beta1';
      const apiVersion = `admissionregistration.k8s.io/${version}`;
      const matchConstraints = {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps', 'secrets'] },
        ],
      };
      const validations = [
        { expression: 'object.data == oldObject.data', messageExpression: '"frozen: " + string(object.data.password)' },
      ];
      const policy = [
        { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec: { matchConstraints, validations } },
        {
          apiVersion,
          kind: 'ValidatingAdmissionPolicyBinding',
          metadata: { name },
          spec: { policyName: name, validationActions: ['Deny'] },
        },
      ];
      await user.apply([configMap('plain', {}, { password: 'a' }), secret('hidden'), ...policy]);
      afterTest(() => user.kubectl(['delete', '-f', user.manifest(policy)]));
      const file = user.manifest([
        configMap('plain', {}, { password: 'b' }),
        secret('hidden', {}, { password: 'hunter2-new' }),
      ]);
      await until('the policy', async () => (await user.kubectl(['apply', '--dry-run=server', '-f', file])).code);
      const { objects, output } = await exits(3, user.report(['web', '-f', file]));
      expect(objects.plain.reason).to.include('frozen: b');
      expect(objects.hidden.reason).to.include('ValidatingAdmissionPolicy');
      expect(output).not.to.include('hunter2').and.not.include(btoa('hunter2-new'));
    });
  });
}

describe("Helm 4's field conflicts", () => {
  const managers = ({ metadata }) => metadata.managedFields.map(({ manager }) => manager);

  it("releases kubectl's claims for this and later upgrades, and keeps an autoscaler's", async () => {
    const user = await scenario({ helm: 4 });
    const env = [{ name: 'LIVE', value: 'only' }];
    await user.apply(deployment('web', { container: { env } }));
    await ok(user.kubectl(['set', 'image', 'deployment/web', 'app=app:hotfix']));
    const path = `/apis/apps/v1/namespaces/${user.namespace}/deployments/web`;
    await user.cluster.request(
      'PATCH',
      `${path}/scale?fieldManager=autoscaler`,
      { spec: { replicas: 5 } },
      'application/merge-patch+json',
    );
    await user.cluster.request(
      'PATCH',
      `${path}/status?fieldManager=kubectl-edit`,
      { status: { replicas: 5 } },
      'application/merge-patch+json',
    );

    const { objects } = await exits(3, user.report(['web', user.chart(deployment('web', { replicas: 2 }))]));
    expect(objects.web.reason).to.include('spec.replicas').and.include('"autoscaler"');
    const audit = user.audit();
    await ok(user.adopt(['web', user.chart(deployment('web'))]));
    expect(audit.stamps()).to.have.length(1);
    expect(managers(await user.get('deployment/web'))).to.have.members(['autoscaler', 'kubectl-edit', 'kubectl-adopt']);
    await ok(user.helm(['upgrade', '--install', 'web', user.chart(deployment('web'))]));
    await ok(
      user.helm([
        'upgrade',
        'web',
        user.chart(deployment('web', { revisionHistoryLimit: 3, container: { image: 'app:3' } })),
      ]),
    );
    const { spec } = await user.get('deployment/web');
    expect(spec).to.include({ replicas: 5, revisionHistoryLimit: 3 });
    expect(spec.template.spec.containers[0]).to.deep.include({ image: 'app:3', env });
  });

  it('clears the way on an object with no managedFields', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a'));
    await ok(user.kubectl(['patch', 'configmap/a', '--type=merge', '-p', '{"metadata":{"managedFields":[{}]}}']));
    const chart = user.chart(configMap('a', {}, { key: 'new' }));
    await ok(user.adopt(['web', chart]));
    await ok(user.helm(['upgrade', '--install', 'web', chart]));
    expect((await user.get('configmap/a')).data).to.eql({ key: 'new' });
  });

  it("names another manager's label before Helm runs, unless Helm will not conflict over it", async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a', { labels: { rev: 'one' } }), ['--server-side', '--field-manager=pilot']);
    const chart = user.chart(configMap('a', { labels: { rev: 'two' } }));
    const { stderr } = await exits(1, user.helmWithRenderer(['install', 'web', chart]));
    expect(stderr).to.include('metadata.labels.rev: conflict with field manager "pilot"');
    await ok(user.adopt(['web', chart, '--dry-run', '--force-conflicts']));

    // A release that was last applied client-side stays that way.
    await ok(user.helm(['install', 'web', user.chart(configMap('first')), '--server-side=false']));
    await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
    expect((await user.get('configmap/a')).metadata.labels).to.include({ rev: 'two' });
  });
});
