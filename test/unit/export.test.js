import { expect } from 'chai';
import fc from 'fast-check';
import { manifestOf } from '../../src/authored/manifest.ts';
import { checkIntegers } from '../../src/features/export/plan/caveats.ts';
import { buildChart } from '../../src/features/export/plan/chart.ts';
import { toTemplate } from '../../src/features/export/plan/template.ts';
import { parseYaml } from '../../src/manifests/parse.ts';
import { awkwardText } from '../fixtures/awkward-text.js';
import { deployment } from '../support/objects.js';

const refOf = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, namespace: 'shop', name: metadata.name });
const cleaned = (live) => manifestOf({ ...refOf(live), live, autoscaled: false });

describe('an exported chart', () => {
  it('renders any key and value as it was', () => {
    // What Helm does to a template that holds only raw strings.
    const render = (template) =>
      template
        .replace(/\{\{(?:`([^`]*)`\}\})?/g, (_, raw) => raw ?? expect.fail(`an action in ${template}`))
        .replaceAll('<no value>', '')
        .trim();
    const property = fc.property(awkwardText, awkwardText, (key, value) => {
      const object = { list: [value], data: { [key]: value } };
      expect(parseYaml(render(toTemplate(object)))).to.eql(object);
    });
    fc.assert(property, { seed: 14, numRuns: 3000 });
  });

  it('gives objects whose names collide their own files and values', () => {
    const names = ['web-api', 'web.api', 'secrets', '3scale'];
    const objects = [...names.map((name) => deployment(name)), { ...deployment('web-api'), kind: 'DaemonSet' }];
    const roles = ['a:b', 'a-b'].map((name) => ({ apiVersion: 'x/v1', kind: 'Role', metadata: { name } }));
    const exported = [...objects, ...roles].map((manifest) => ({ ...refOf(manifest), manifest }));
    const { files } = buildChart(exported, { name: 'c', namespace: 'shop', includeSecrets: false });
    expect(new Set(files.map(({ path }) => path)).size).to.equal(exported.length + 2);
    const keys = Object.keys(parseYaml(files[1].text));
    expect(keys).to.eql(['webApi', 'webApiDeployment', 'secretsDeployment', '_3scale', 'webApiDaemonSet']);
  });

  it('drops a pull policy only where the image implies it', () => {
    const policyOf = (image, imagePullPolicy) =>
      cleaned(deployment('web', { container: { image, imagePullPolicy } })).spec.template.spec.containers[0]
        .imagePullPolicy;
    for (const image of ['a', 'a:latest', 'host:5000/a'])
      expect([policyOf(image, 'Always'), policyOf(image, 'IfNotPresent')]).to.eql([undefined, 'IfNotPresent']);
    for (const image of ['a:1', 'host:5000/a:1', 'a@sha256:00'])
      expect([policyOf(image, 'Always'), policyOf(image, 'IfNotPresent')]).to.eql(['Always', undefined]);
  });

  it("drops what a controller wrote into a claim or a webhook, and keeps a person's choice", () => {
    const entry = (manager, fieldsV1) => ({ manager, fieldsV1 });
    const claim = (manager) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: {
        name: 'data',
        annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
        finalizers: ['kubernetes.io/pvc-protection'],
        managedFields: [entry(manager, { 'f:spec': { 'f:volumeName': {} } })],
      },
      spec: { storageClassName: 'fast', volumeName: 'pv-1' },
    });
    expect(cleaned(claim('kube-controller-manager'))).to.deep.include({
      metadata: { name: 'data', namespace: 'shop' },
      spec: { storageClassName: 'fast' },
    });
    expect(cleaned(claim('kubectl-create')).spec.volumeName).to.equal('pv-1');

    const sets = (manager, field) =>
      entry(manager, { 'f:webhooks': { 'k:{"name":"a"}': { 'f:clientConfig': { [`f:${field}`]: {} } } } });
    const bundleOf = (manager) =>
      cleaned({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'a', managedFields: [sets('kubectl', 'url'), sets(manager, 'caBundle')] },
        webhooks: [{ name: 'a', clientConfig: { url: 'u', caBundle: 'ca' } }],
      }).webhooks[0].clientConfig.caBundle;
    expect([bundleOf('cainjector'), bundleOf('kubectl')]).to.eql([undefined, 'ca']);
  });

  it('is refused an integer that would be rounded', () => {
    const ref = refOf(deployment('web'));
    expect(() => checkIntegers(ref, { spec: { id: 2 ** 60 } })).to.throw('spec.id is an integer beyond 2^53');
    expect(() => checkIntegers(ref, { spec: { id: 2 ** 53 - 1, float: 1e30 } })).to.not.throw();
  });
});
