import { expect } from 'chai';
import { parseLabelSelector } from '../../../src/objects/label-selector.ts';
import { decideOwnership } from '../../../src/ownership/survey/ownership.ts';
import { summarise } from '../../../src/ownership/survey/summary.ts';
import { documentInBatches } from '../../../src/report/batches.ts';
import { asDocument } from '../../../src/report/documents.ts';
import { helmMarks } from '../../support/objects.js';

const WEB = helmMarks('web', 'shop');
const by = (...managers) => ({ managedFields: managers.map((manager) => ({ manager })) });
const withMarks = ({ labels, annotations, ...rest }) => ({
  ...rest,
  labels: { ...WEB.labels, ...labels },
  annotations: { ...WEB.annotations, ...annotations },
});
const OWNED = { ownerReferences: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', controller: true }] };
const KAPP = { labels: { 'kapp.k14s.io/app': '1' } };
const DISARMED = { ...KAPP, annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } };
const HOOK = { annotations: { 'helm.sh/hook': 'pre-install' } };

describe("scan's states", () => {
  // What it is; its metadata; the releases that list it; whether the marked one exists; its state.
  const CASES = [
    ["a child with its parent's marks", withMarks(OWNED), [], 'exists', 'generated'],
    ["a controller's child that a release lists", withMarks(OWNED), ['web'], 'exists', 'contested'],
    [
      'a release that Flux runs',
      withMarks({ labels: { 'helm.toolkit.fluxcd.io/name': 'web' } }),
      ['web'],
      'exists',
      'helm',
    ],
    ['a release that Terraform runs', withMarks(by('terraform-provider-helm_v3')), ['web'], 'exists', 'helm'],
    ["Terraform's own resource in a release", withMarks(by('helm', 'Terraform')), ['web'], 'exists', 'contested'],
    ['taken from kapp', withMarks(DISARMED), ['web'], 'exists', 'helm'],
    ['taken from kapp, and uninstalled', withMarks(DISARMED), [], 'gone', 'orphaned'],
    ["kapp's, with a release's stale marks", withMarks(KAPP), [], 'gone', 'managed'],
    ["kapp's, which would leave it behind", DISARMED, [], 'gone', 'managed'],
    ['marked for one release and listed by another', WEB, ['other'], 'gone', 'contested'],
    ['the output of helm template', { labels: WEB.labels, ...by('kubectl') }, [], 'gone', 'unmanaged'],
    ['a hook', { ...HOOK, ...by('helm') }, [], 'gone', 'generated'],
    ['a hook that kubectl applied', { ...HOOK, ...by('kubectl-client-side-apply') }, [], 'gone', 'unmanaged'],
    ['an ownerReference without controller', { ownerReferences: [{ apiVersion: 'v1' }] }, [], 'gone', 'managed'],
    ["kubeadm's", by('kubeadm'), [], 'gone', 'generated'],
  ];
  for (const [what, metadata, listedBy, existence, state] of CASES) {
    it(`${what}: ${state}`, () => {
      const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'a' };
      const listings = listedBy.map((name) => ({ release: { name, namespace: 'shop' }, missingGuard: [] }));
      expect(decideOwnership(summarise(ref, metadata), listings, () => existence).state).to.equal(state);
    });
  }
});

describe('a label selector', () => {
  it('reads as in kubectl', () => {
    const matches = (text) => parseLabelSelector(text)({ app: 'web', 'a.io/n': '3', empty: '' });
    const yes = ['app', '!x', 'app==web,empty=', 'x!=1', 'app in (a, web), x notin (1)', 'a.io/n>2', '!constructor'];
    const no = ['!app', 'app=we', 'app!=web', 'x in (1)', 'app notin (web)', 'a.io/n<3', 'x=', 'app,x'];
    expect(yes.filter(matches)).to.eql(yes);
    expect(no.filter(matches)).to.eql([]);
    for (const text of ['', 'a b', 'a=b=c', 'a in b', 'a,'])
      expect(() => matches(text)).to.throw('not a label selector');
  });
});

describe('a report that is printed in batches', () => {
  it('has the same text as one printed at once', async () => {
    for (const format of ['json', 'yaml']) {
      for (const length of [0, 1, 1000, 1001]) {
        const objects = Array.from({ length }, (_, index) => ({ name: `a\nobjects: ${index}`, findings: [] }));
        const report = { summary: { objects: length }, objects, releases: [] };
        const batches = [];
        for await (const lines of documentInBatches(report, format)) batches.push(lines);
        expect(batches.join('\n')).to.equal(await asDocument(report, format));
      }
    }
  });
});
