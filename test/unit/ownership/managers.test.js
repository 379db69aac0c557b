import { expect } from 'chai';
import { activeManagersOf } from '../../../src/adopt/checks/manager-active.ts';
import { namespaceRef } from '../../../src/objects/kubernetes.ts';
import { holdsOnEnclosure } from '../../../src/ownership/enclosures.ts';
import { formerOf, handoversOf } from '../../../src/ownership/handover.ts';
import { managerMarksOn, parentsOf } from '../../../src/ownership/managers/marks.ts';
import { openSteps } from '../../../src/ownership/open-steps.ts';

const wording = { command: (...words) => words.join(' ') };
const [KUSTOMIZE, HELM] = ['kustomize.toolkit.fluxcd.io', 'helm.toolkit.fluxcd.io'];
const FORBIDDEN = { unreadable: 'no rights' };

const by = (prefix, name) => ({ [`${prefix}/name`]: name, [`${prefix}/namespace`]: 'shop' });
const ofRelease = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'shop' });
const inventory = (...ids) => ({ inventory: { entries: ids.map((id) => ({ id })) } });

/** A manager's resource. `above` is the resourceState of whatever its marks name as its own manager. */
function seen(apiVersion, kind, name, { metadata, above, definition, ...fields } = {}) {
  const live = { apiVersion, kind, metadata: { name, namespace: 'shop', ...metadata }, ...fields };
  return { live, parents: parentsOf(live).map((parent) => ({ ...parent, resourceState: above })), definition };
}
const kustomization = (name, ids, spec = {}) =>
  seen(`${KUSTOMIZE}/v1`, 'Kustomization', name, { spec, status: inventory(...ids) });
const helmRelease = (fields) => seen(`${HELM}/v2`, 'HelmRelease', 'web', fields);
const application = (fields, name = 'shop') => seen('argoproj.io/v1alpha1', 'Application', name, fields);

/** A ConfigMap with these marks. With `was`, an earlier run has taken it from its manager, and replaced those labels. */
function holding(marks, resourceState, { name = 'a', was, namespace, isFormer = true, isDenied } = {}) {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name };
  const formers = managerMarksOn(ref, marks).map(({ manager }) => formerOf(manager, marks));
  const record = { version: 1, by: '', at: '', release: { name: 'web', namespace: 'shop' }, guard: 'ours' };
  const stored = was && {
    'kubectl-adopt/record': JSON.stringify({ ...record, formers, labels: was, annotations: {} }),
  };
  const [handover] = handoversOf(ref, { ...marks, annotations: { ...marks.annotations, ...stored } }, formers);
  const held = { ...handover, resourceState };
  const enclosures = namespace ? holdsOnEnclosure(held, { ...namespaceRef('shop'), ...namespace }) : [];
  return { ...held, isFormer, enclosures: enclosures.map((one) => ({ ...one, isDenied })) };
}

/** The severity of each finding, and the objects that its commands write to. */
function judged(one) {
  const state = one.isRecorded || !one.isFormer ? 'owned' : 'adoptable';
  return activeManagersOf({ state, holdings: [one] }, wording).map(({ severity = 'refuse', command = '' }) =>
    [severity, ...[...command.matchAll(/kubectl \w+ (\w+)\S*(\/\S+)/g)].map(([, kind, name]) => kind + name)].join(' '),
  );
}

const FLUX = { labels: by(KUSTOMIZE, 'apps') };
const RUN = { labels: by(HELM, 'web'), annotations: ofRelease('web') };
const ARGO = { labels: { 'argocd.argoproj.io/instance': 'shop' } };
const HOLDS_A = kustomization('apps', ['shop_a__ConfigMap', '_shop__Namespace']);
const HOLDS_RELEASE = kustomization('apps', [`shop_web_${HELM}_HelmRelease`, '_shop__Namespace']);

describe('whether a manager is active', () => {
  const AUTO = { syncPolicy: { automated: {} } };
  const suspendedBy = (manager) => ({
    metadata: { ...FLUX, managedFields: [{ manager, fieldsV1: { 'f:spec': { 'f:suspend': {} } } }] },
    spec: { suspend: true },
    above: HOLDS_RELEASE,
  });
  const ofSet = (spec, set) => ({
    metadata: {
      ownerReferences: [{ apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', name: 'all', controller: true }],
    },
    spec,
    above: seen('argoproj.io/v1alpha1', 'ApplicationSet', 'all', { spec: { template: { spec: AUTO }, ...set } }),
  });
  const ignoring = (rule) => ({ ignoreApplicationDifferences: [rule] });
  const ofRoot = (spec, status, root = AUTO) => ({
    metadata: { labels: { 'argocd.argoproj.io/instance': 'root' } },
    spec,
    above: application(
      {
        spec: root,
        status: { resources: [{ group: 'argoproj.io', kind: 'Application', namespace: 'shop', name: 'shop', status }] },
      },
      'root',
    ),
  });
  const resourceSet = (annotations, id = 'shop_a__ConfigMap') =>
    seen('fluxcd.controlplane.io/v1', 'ResourceSet', 'set', { metadata: { annotations }, status: inventory(id) });
  const SET = { labels: by('resourceset.fluxcd.controlplane.io', 'set') };
  const wrote = (manager, annotations) => ({ managedFields: [{ manager }], annotations });
  const BOTH = ['refuse applicationset/all application/shop'];

  // biome-ignore format: one case a line
  for (const [title, one, expected] of [
    ['a Kustomization that our marks stop', holding(FLUX, HOLDS_A), []],
    ['a Kustomization that has come since', holding(FLUX, HOLDS_A, { isFormer: false }), ['refuse configmap/a']],
    ['labels that were only copied', holding(FLUX, kustomization('apps', []), { isFormer: false }), []],
    ['a HelmRelease of our name', holding(RUN, helmRelease({})), ['refuse helmrelease/web']],
    ['one whose inventory lacks the object', holding(RUN, helmRelease({ status: inventory() })), ['refuse helmrelease/web']],
    ['one of that name in another namespace', holding(RUN, helmRelease({ spec: { releaseName: 'web', targetNamespace: 'b' } })), []],
    ['one that is gone', holding(RUN, 'gone'), []],
    ['one that we may not read', holding(RUN, FORBIDDEN), ['refuse']],
    ['that, on a later deploy', holding(RUN, FORBIDDEN, { was: {} }), []],
    ['a failed read on a later deploy', holding(RUN, { ...FORBIDDEN, isFailure: true }, { was: {} }), ['refuse']],
    ['a suspension that lasts', holding(RUN, helmRelease(suspendedBy('flux'))), []],
    ['one that its Kustomization removes', holding(RUN, helmRelease(suspendedBy('kubectl-patch'))), ['refuse helmrelease/web helmrelease/web']],
    ['suspend: false in the source', holding(RUN, helmRelease({ metadata: FLUX, spec: { suspend: false }, above: HOLDS_RELEASE })), ['refuse helmrelease/web helmrelease/web']],
    ['an automated Application', holding(ARGO, application({ spec: AUTO })), ['refuse application/shop']],
    ['a manual one', holding(ARGO, application({})), []],
    ['a manual one in a sync', holding(ARGO, application({ operation: {} })), ['refuse']],
    ['one that we may not read, and that our marks keep from deleting', holding(ARGO, FORBIDDEN), ['warn']],
    ['one of an ApplicationSet', holding(ARGO, application(ofSet(AUTO))), BOTH],
    ['that, patched alone', holding(ARGO, application(ofSet({}))), BOTH],
    ['that, with a rule for another', holding(ARGO, application(ofSet({}, ignoring({ name: 'b', jsonPointers: ['/spec/syncPolicy'] })))), BOTH],
    ['that, with a rule for all', holding(ARGO, application(ofSet({}, ignoring({ jqPathExpressions: ['.spec.syncPolicy'] })))), []],
    ['that, with a manual template', holding(ARGO, application(ofSet({}, { template: {} }))), []],
    ['an app of apps', holding(ARGO, application(ofRoot(AUTO, 'Synced'))), ['refuse application/root application/shop']],
    ['that, patched alone', holding(ARGO, application(ofRoot({}, 'OutOfSync'))), ['refuse application/root application/shop']],
    ['that, changed in its source', holding(ARGO, application(ofRoot({}, 'Synced'))), []],
    ['that, under a manual root', holding(ARGO, application(ofRoot({}, 'OutOfSync', {}))), []],
    ['a ResourceSet', holding(SET, resourceSet()), ['refuse resourceset/set']],
    ['a suspended one', holding(SET, resourceSet({ 'fluxcd.controlplane.io/reconcile': 'disabled' })), []],
    ['one that has let go', holding(SET, resourceSet({}, 'other')), []],
    ['a manager that we cannot see', holding(wrote('Terraform')), []],
    ['that, once it has written again', holding(wrote('Terraform'), undefined, { was: {} }), ['refuse configmap/a']],
    ['that, called done', holding(wrote('Terraform', { 'kubectl-adopt/handed-over': 'terraform' }), undefined, { was: {} }), []],
    ["Terraform as Helm's caller", holding(wrote('terraform-provider-helm_v3'), undefined, { was: {} }), []],
    ['Argo CD in another cluster, once it has written again', holding({ ...ARGO, ...wrote('argocd-controller') }, 'elsewhere', { was: {} }), ['refuse configmap/a']],
  ])
    it(title, () => expect(judged(one)).to.eql(expected));
});

describe("a manager's hold on the Namespace", () => {
  const PRUNE = { annotations: { [`${KUSTOMIZE}/prune`]: 'disabled' } };
  const SUSPENDED = helmRelease({ metadata: FLUX, spec: { suspend: true }, above: HOLDS_RELEASE });
  const MOVED = { ...RUN, annotations: ofRelease('new') };
  const around = (marks, resourceState, metadata, more) =>
    holding(marks, resourceState, { namespace: { metadata }, ...more });

  // biome-ignore format: one case a line
  for (const [title, one, marks, findings] of [
    ['the same Kustomization', around(FLUX, HOLDS_A, FLUX), [PRUNE], []],
    ['another one', around(FLUX, HOLDS_A, { labels: by(KUSTOMIZE, 'tenants') }), [], []],
    ['one that is gone', around(FLUX, 'gone', FLUX), [], []],
    ["the HelmRelease's Kustomization", around(RUN, SUSPENDED, FLUX), [PRUNE], []],
    ['with the mark already', around(FLUX, HOLDS_A, { ...FLUX, ...PRUNE }), [], []],
    ['where we may not patch it', around(FLUX, HOLDS_A, FLUX, { isDenied: true }), [PRUNE], ['refuse namespace/shop']],
    ['that, if nothing is pruned', around(FLUX, kustomization('apps', ['_shop__Namespace'], { prune: false }), FLUX, { isDenied: true }), [PRUNE], []],
    ['where only the inventory shows it', around(FLUX, HOLDS_A, undefined), [undefined], ['refuse']],
    ['where nothing shows it', around(FLUX, FORBIDDEN, undefined), [undefined], ['warn']],
    ['in the chart of a resumed HelmRelease', around(MOVED, helmRelease({}), RUN), [undefined], ['refuse helmrelease/web']],
    ['that, with keep', around(MOVED, helmRelease({}), { ...RUN, annotations: { ...RUN.annotations, 'helm.sh/resource-policy': 'keep' } }), [], []],
  ])
    it(title, () => {
      expect(one.enclosures.map(({ object }) => object.lacks)).to.eql(marks);
      expect(judged(one)).to.eql(findings);
    });

  it('leaves a HelmRelease undeleted while its Kustomization would create it again', () => {
    const marks = {
      ...RUN,
      annotations: { ...RUN.annotations, ...PRUNE.annotations, [`${KUSTOMIZE}/reconcile`]: 'disabled' },
    };
    const verbs = (resourceState) => openSteps([[holding(marks, resourceState)]])[0][0].commands.map(([verb]) => verb);
    expect(verbs(SUSPENDED)).to.eql([]);
    expect(verbs(helmRelease({ metadata: FLUX, spec: { suspend: true }, above: kustomization('apps', []) }))).to.eql([
      'delete',
    ]);
  });
});

describe('the steps out of a kro instance', () => {
  const expression = (text) => `\${${text}}`;
  const node = (id, more) => ({ id, template: { kind: 'ConfigMap', metadata: { name: id } }, ...more });
  const when = (id, text) => node(id, { includeWhen: [expression(text)] });
  const out = (id) => when(id, 'schema.metadata.name != "one" || schema.metadata.namespace != "shop"');
  const reader = { id: 'c', template: { kind: 'Secret', stringData: { key: expression('a.metadata.name') } } };

  /** The steps of the adopted objects `a` and `b`, with a star for one that has a command. */
  function steps(resources, { observedGeneration = 2, metadata, labels, definition } = {}) {
    const status = { conditions: [{ type: 'Ready', status: 'True', observedGeneration }] };
    const graph = { metadata: { generation: 2, ...metadata }, spec: { resources }, status };
    const instance = seen('kro.run/v1alpha1', 'Shop', 'one', {
      metadata: { annotations: { 'kro.run/reconcile': 'suspended' } },
      spec: { on: true, off: false },
      definition: definition ?? seen('kro.run/v1alpha1', 'ResourceGraphDefinition', 'shop', graph),
    });
    const marksOf = (id) => ({ labels: { 'kro.run/owned': 'true', 'kro.run/node-id': id, ...labels } });
    return openSteps(['a', 'b'].map((name) => [holding(marksOf(name), instance, { name })])).map((open) =>
      open
        .map(
          ({ text, commands = [] }) =>
            /includeWhen|forEach|refers|is Ready|^resume|set the marks/.exec(text) + '*'.repeat(commands.length),
        )
        .join(),
    );
  }

  // biome-ignore format: one case a line
  for (const [title, found, expected] of [
    ['both are in the graph', steps([node('a'), node('b')]), ['includeWhen*', 'includeWhen*']],
    ['one is left out', steps([out('a'), node('b')]), ['', 'includeWhen*']],
    ['both are left out', steps([out('a'), out('b')]), ['resume*', 'resume*']],
    ['both have left the graph', steps([]), ['resume*', 'resume*']],
    ['one has only got another id', steps([{ ...node('a'), id: 'z' }]), ['includeWhen*', '']],
    ['fields of the instance leave them out', steps([when('a', 'schema.spec.off'), when('b', '!schema.spec.on')]), ['resume*', 'resume*']],
    ['a condition for another instance, and one that we cannot judge', steps([when('a', "schema.metadata.name != 'two'"), when('b', 'size(x) > 1')]), ['includeWhen*', 'includeWhen*']],
    ['the edit is not Ready', steps([], { observedGeneration: 1 }), ['is Ready', 'is Ready']],
    ['another resource would go with one', steps([out('a'), out('b'), reader]), ['refers', '']],
    ['one is an item of a collection', steps([node('a', { forEach: [] })]), ['forEach', '']],
    ['the graph comes from Git', steps([node('a')], { metadata: FLUX }), ['includeWhen', '']],
    ['the graph cannot be read', steps([], { definition: FORBIDDEN }), ['includeWhen', 'includeWhen']],
    ['kro could prune them again', steps([], { labels: { 'applyset.kubernetes.io/part-of': 'x' } }), ['set the marks*', 'set the marks*']],
  ])
    it(title, () => expect(found).to.eql(expected));
});
