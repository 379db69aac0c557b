import { expect } from 'chai';
import fc from 'fast-check';
import { checkIntegers } from '../../../src/features/export/plan/caveats.ts';
import { buildChart } from '../../../src/features/export/plan/chart.ts';
import { helmfileOf } from '../../../src/features/export/plan/helmfile.ts';
import { patternFor } from '../../../src/features/export/plan/password-pattern.ts';
import { holdsState } from '../../../src/features/export/plan/state.ts';
import { toTemplate } from '../../../src/features/export/plan/template.ts';
import { manifestOf } from '../../../src/objects/authored/manifest.ts';
import { parseYaml } from '../../../src/objects/manifests/parse.ts';
import { passwordsInText } from '../../../src/objects/secrets/password-text.ts';
import { Secrecy } from '../../../src/objects/secrets/secrecy.ts';
import { awkwardText } from '../../fixtures/awkward-text.js';
import { deployment } from '../../support/objects.js';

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
    const { files } = buildChart(exported, {
      name: 'c',
      namespace: 'shop',
      includeSecrets: false,
      secrecy: new Secrecy(),
    });
    expect(new Set(files.map(({ path }) => path)).size).to.equal(exported.length + 3);
    const keys = Object.keys(parseYaml(files[1].text)).filter((key) => key !== 'image');
    expect(keys).to.eql(['webApi', 'webApiDeployment', 'secretsDeployment', '_3scale', 'webApiDaemonSet']);
  });

  for (const [exported, later, password] of [
    ['pg://app:old@db/shop', 'pg://app:n@w@other:5432/shop?a=b', 'n@w'],
    ['a: 1\npassword: old', 'password: two words\nb: 2\n', 'two words'],
    ['run --password=old', 'exec run -v --password=new --more', 'new'],
    ['db?password=old', 'db?password=new&ssl=true', 'new'],
    ['{"password": "old"}', '{"password": "a\\"b", "c": "d"}', 'a\\"b'],
    ['a:\n  password: first\nb:\n  password: old', 'b:\n  password: new\na:\n  password: other', 'new'],
  ])
    it(`finds the password of ${JSON.stringify(exported)} after edits and a rotation`, () => {
      const spans = passwordsInText(exported);
      const pattern = patternFor(exported, spans, spans.at(-1));
      expect(pattern).to.not.match(/old|first/);
      expect([...later.matchAll(new RegExp(pattern, 'g'))].map(([, found]) => found)).to.eql([password]);
    });

  it('has no default environment, even where one only has more than another', () => {
    const environments = ['dev', 'prod'].map((name) => ({ name, namespace: 'shop' }));
    const objects = [{ a: '1' }, { a: '1', b: '2' }].map((data, environment) => {
      const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data };
      return { ...refOf(manifest), manifest, environment };
    });
    const { files } = buildChart(objects, { name: 'c', namespace: 'shop', environments, secrecy: new Secrecy() });
    const text = (end) => files.find(({ path }) => path.endsWith(end)).text;
    expect(text('required-values.yaml')).to.include('"invalid" .Values.environment');
    expect(parseYaml(text('values-prod.yaml'))).to.eql({ config: { b: '2' }, environment: 'prod' });
  });

  it('keeps what holds state', () => {
    const deleting = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
    for (const [keeps, apiVersion, kind, spec] of [
      [true, 'v1', 'Namespace'],
      [true, 'v1', 'PersistentVolume'],
      [true, 'apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
      [true, 'postgresql.cnpg.io/v1', 'Cluster'],
      [true, 'apps/v1', 'StatefulSet', deleting],
      [false, 'apps/v1', 'StatefulSet'],
      [false, 'monitoring.coreos.com/v1', 'ServiceMonitor'],
      [false, 'gateway.networking.k8s.io/v1', 'HTTPRoute'],
    ])
      expect(holdsState({ apiVersion, kind, manifest: { spec } }), kind).to.equal(keeps);
  });

  it('names a context in its helmfile, and one that does not exist if it knows none', () => {
    const contextFor = (context) =>
      parseYaml(helmfileOf([], { server: 'https://a', context })).helmDefaults.kubeContext;
    expect([contextFor('prod'), contextFor(null)]).to.eql(['prod', 'set-kubeContext-in-helmfile.yaml']);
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
