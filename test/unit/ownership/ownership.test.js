import { expect } from 'chai';
import fc from 'fast-check';
import { undoChange } from '../../../src/features/undo/plan.js';
import { classify } from '../../../src/ownership/classify.js';
import { stamp } from '../../../src/ownership/stamp.js';

const release = { name: 'web', namespace: 'shop' };
const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'a' };
const LABEL = 'app.kubernetes.io/managed-by';
const marks = (label, name, namespace) => ({
  labels: label && { [LABEL]: label },
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
});
const decide = (metadata, { fromRelease, ...policy } = {}) =>
  classify(
    { ...ref, rendered: {}, live: metadata && { metadata } },
    { release, from: [], fromReleases: fromRelease ? [fromRelease] : [], moveFrom: [], ...policy },
  );
const flux = { managedFields: [{ manager: 'kustomize-controller' }] };
const old = { name: 'old', namespace: 'shop' };

describe('classify', () => {
  const table = [
    ['no live object', undefined, {}, 'absent'],
    ['no marks', {}, {}, 'adoptable'],
    ['all three marks', marks('Helm', 'web', 'shop'), {}, 'owned'],
    ['all three marks, and what a manager left', { ...marks('Helm', 'web', 'shop'), ...flux }, {}, 'owned'],
    ['the label alone', marks('Helm'), {}, 'adoptable'],
    ['the annotations alone', marks(undefined, 'web', 'shop'), {}, 'adoptable'],
    ['our name alone', marks(undefined, 'web'), {}, 'adoptable'],
    ['empty annotations', marks('Helm', '', ''), {}, 'adoptable'],
    ['a leftover label', marks('Tiller'), {}, 'adoptable'],
    ['another name', marks('Helm', 'old', 'shop'), {}, 'conflict'],
    ['another name alone', marks(undefined, 'old'), {}, 'conflict'],
    ['our name in another namespace', marks('Helm', 'web', 'other'), {}, 'conflict'],
    ['another namespace alone', marks(undefined, undefined, 'other'), {}, 'conflict'],
    [
      'another namespace alone, and a named release there',
      marks(undefined, undefined, 'other'),
      { fromRelease: { ...old, namespace: 'other' } },
      'adoptable',
    ],
    ['the named release', marks('Helm', 'old', 'shop'), { fromRelease: old }, 'adoptable'],
    ["the named release's twin", marks('Helm', 'old', 'other'), { fromRelease: old }, 'conflict'],
    ['a manager', flux, {}, 'conflict'],
    ['the named manager', flux, { from: ['flux'] }, 'adoptable'],
    ['another manager than the named', flux, { from: ['argocd'] }, 'conflict'],
    ['two managers, one named', { ...flux, labels: { 'kapp.k14s.io/app': '1' } }, { from: ['flux'] }, 'conflict'],
    ['a manager of the status alone', { managedFields: [{ manager: 'eks', subresource: 'status' }] }, {}, 'adoptable'],
    ['a deletion under way', { deletionTimestamp: 'now' }, {}, 'blocked'],
    ['a deletion under way of what we own', { ...marks('Helm', 'web', 'shop'), deletionTimestamp: 'now' }, {}, 'owned'],
  ];
  for (const [name, metadata, policy, state] of table) {
    it(`${name}: ${state}`, () => expect(decide(metadata, policy).state).to.equal(state));
  }

  it("matches Argo CD's id of a cluster-scoped object whatever its namespace, and with colons in the name", () => {
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      namespace: '',
      name: 'system:x',
      rendered: {},
    };
    const annotations = { 'argocd.argoproj.io/tracking-id': 'app:rbac.authorization.k8s.io/ClusterRole:dest/system:x' };
    const { owners } = classify(
      { ...role, live: { metadata: { annotations } } },
      { release, from: [], fromReleases: [] },
    );
    expect(owners.marks[0].evidence).to.equal('Application app');
  });
});

describe('adopt, then undo', () => {
  const patched = (metadata, patch) => {
    const merge = (section) =>
      Object.fromEntries(
        Object.entries({ ...metadata[section], ...patch[section] }).filter(([, value]) => value !== null),
      );
    return {
      ...metadata,
      labels: merge('labels'),
      annotations: merge('annotations'),
      managedFields: patch.managedFields ?? metadata.managedFields,
    };
  };
  const map = (...keys) =>
    fc.dictionary(
      fc.constantFrom('team', 'constructor', ...keys),
      fc.oneof(fc.constantFrom('keep', 'Helm', 'Reconcile', 'web'), fc.string({ unit: 'binary' })),
      { noNullPrototype: true },
    );
  const entry = fc.record(
    {
      manager: fc.constantFrom('kubectl', 'kubectl-edit', 'helm', 'kustomize-controller', 'autoscaler'),
      operation: fc.constantFrom('Apply', 'Update'),
      fieldsV1: fc
        .integer({ min: 1, max: 600 })
        .map((size) => Object.fromEntries(Array.from({ length: size }, (_, index) => [`f:${index}`, {}]))),
    },
    { noNullPrototype: true },
  );
  const metadataOf = fc.record({
    labels: map(LABEL, 'addonmanager.kubernetes.io/mode', 'applyset.kubernetes.io/part-of', 'kapp.k14s.io/app'),
    annotations: map(
      'helm.sh/resource-policy',
      'meta.helm.sh/release-name',
      'kubectl-adopt/record',
      'kapp.k14s.io/delete-strategy',
    ),
    managedFields: fc.uniqueArray(entry, { minLength: 1, maxLength: 4, selector: ({ manager }) => manager }),
  });

  it('restores any metadata', () => {
    const property = fc.property(metadataOf, fc.boolean(), (before, guard) => {
      const fromRelease = { name: before.annotations['meta.helm.sh/release-name'], namespace: 'shop' };
      const { state, owners } = decide(before, { from: ['flux', 'kapp', 'applyset', 'addon-manager'], fromRelease });
      expect(state).to.equal('adoptable');
      const adopted = patched(
        before,
        stamp(ref, before, { release, attribution: { by: 'me', at: 'now' }, guard, owners }).patch,
      );
      expect(decide(adopted).state).to.equal('owned');
      expect(adopted.managedFields).not.to.eql([]);
      const after = patched(adopted, undoChange(ref, adopted, release, 'unlisted').patch);
      expect([after.labels, after.annotations]).to.eql([before.labels, before.annotations]);
      expect(after.managedFields).to.have.deep.members(before.managedFields);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
