import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { asListed, withoutUnlisted, withUnlisted } from '../../../src/adopt/as-found/listing.ts';
import { wasWrittenBy } from '../../../src/adopt/deploy/after-failure.ts';
import { fitsWithout } from '../../../src/adopt/replace/creatable.ts';
import { placeOf } from '../../../src/adopt/rollback/history-edits.ts';
import { foundDetails } from '../../../src/helm/releases/as-found.ts';
import { leaseOn } from '../../../src/helm/releases/lease.ts';
import { Revision } from '../../../src/helm/releases/revision.ts';
import { unpairedEvents } from '../../../src/objects/compare/first-deploy.ts';
import { project, withParents } from '../../../src/objects/compare/found.ts';
import { Schema } from '../../../src/objects/compare/schema.ts';
import { parseDuration } from '../../../src/util/duration.ts';

const schema = new Schema({
  properties: {
    env: { 'x-kubernetes-patch-strategy': 'merge', 'x-kubernetes-patch-merge-key': 'name' },
    selector: { 'x-kubernetes-map-type': 'atomic' },
  },
});
const variable = (name, value = '1') => ({ name, value });

describe('the fields that a revision lists', () => {
  const live = {
    image: 'old',
    replicas: 3,
    args: ['a'],
    env: [variable('A'), variable('B')],
    selector: { x: '1', y: '2' },
  };
  const cases = [
    ['what the chart sets, with its live value', { image: 'new', added: 1 }, {}, { image: 'old' }],
    ['what the chart sets alike, or a rollback would remove it', { replicas: 3 }, {}, { replicas: 3 }],
    ['what the run removes', {}, { args: undefined }, { args: ['a'] }],
    ['only the named items of a list that merges', { env: [variable('B', '2')] }, {}, { env: [variable('B')] }],
    ['an empty list where the chart has other items', { env: [variable('C')] }, {}, { env: [] }],
    ['a removed item', {}, { env: [variable('A')] }, { env: [variable('B')] }],
    ['a part of a map, for a client-side Helm', { selector: { x: '9' } }, {}, { selector: { x: '1' } }],
    [
      'all of an atomic map, for a server-side Helm',
      { selector: { x: '9' } },
      {},
      { selector: live.selector },
      'apply',
    ],
    ['all of a list in a custom resource', { env: [variable('B')] }, {}, { env: live.env }, 'json'],
  ];
  for (const [what, chart, changes, listed, strategy = 'strategic'] of cases)
    it(`are ${what}`, () => {
      const projection = { manifests: [chart], before: live, after: { ...live, ...changes }, schema, strategy };
      expect(project(live, projection)).to.eql(listed);
    });

  it('are not those that someone else has changed since, and the rest has their value', () => {
    const now = { ...live, replicas: 7, image: 'new' };
    const projection = { manifests: [{ image: 'new' }], before: now, after: now, schema, strategy: 'strategic' };
    expect(project(live, projection)).to.eql({ image: 'old' });
    expect(project(live, { ...projection, withRest: true })).to.eql({ ...live, replicas: 7 });
  });

  for (const [when, staying, next] of [
    ['nothing else is in it', {}, {}],
    ["another's item is in it", { env: [variable('B')] }, { env: [] }],
  ])
    it(`cost the chart an empty list when ${when}: ${JSON.stringify(next)}`, () => {
      const manifests = { old: { env: [variable('A')] }, next: {} };
      expect(
        withParents({ apiVersion: 'apps/v1', kind: 'Deployment' }, manifests, staying, {
          schema,
          strategy: 'strategic',
        }),
      ).to.eql(next);
    });
});

describe('a Secret as found', () => {
  const ref = { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'db', resource: { apiVersion: 'v1' } };
  const [text, binary] = [btoa('text'), btoa('\xff')];
  for (const [other, value, spelt] of [
    [{ data: { key: '' } }, text, { data: { key: text } }],
    [{ stringData: { key: '' } }, text, { stringData: { key: 'text' } }],
    [{ stringData: { key: '' }, data: { more: '' } }, text, { stringData: { key: 'text' }, data: {} }],
    [{ stringData: { key: '' } }, binary, { data: { key: binary } }],
  ])
    it(`is spelt ${JSON.stringify(spelt)} beside ${JSON.stringify(other)}`, () => {
      const counterpart = { ref, release: { name: 'web', namespace: 'shop' }, other, marks: {} };
      const { apiVersion, kind, metadata, ...body } = asListed({ data: { key: value } }, counterpart);
      expect(body).to.eql(spelt);
    });

  it('keeps no value that is left alone, and takes those from the live object again', () => {
    const whole = {
      metadata: { annotations: { copy: 'secret' } },
      data: { set: 'old', alone: 'secret', gone: 'secret' },
    };
    const stored = withoutUnlisted(ref, whole, { data: { set: 'old' } });
    expect(JSON.stringify(stored)).not.to.include('secret');
    expect(withUnlisted(ref, stored, { data: { set: 'new', alone: 'rotated' } }).data).to.eql({
      set: 'old',
      alone: 'rotated',
    });
  });
});

describe('the place of the revision that a rollback goes to', () => {
  const revision = (number, found = []) => ({ number, found });
  const adopted = [{ asFound: 'adopted' }];
  for (const [what, copy, stored, number, left] of [
    ['its own, where Helm has it', 1, [revision(3), revision(1, adopted)], 1, 3],
    ['its own again, where --history-max has removed it', 1, [revision(9), revision(8)], 1, 9],
    ['0, while that is the one before', 0, [revision(1), revision(0, adopted)], 0, 1],
    ['a new one, once 0 would mean another', 0, [revision(2), revision(1), revision(0, adopted)], 3, 4],
    ["a new one, where a chart's revision has the number", 1, [revision(2), revision(1)], 3, 4],
    ['a new one, where it is the latest', 1, [revision(1, adopted)], 2, 3],
  ])
    it(`is ${what}`, () => {
      expect(placeOf(revision(copy, adopted), { revisions: stored, latest: stored[0] })).to.include({ number, left });
    });
});

describe('a revision is that of our failed Helm', () => {
  const TIMED_OUT = 'Upgrade "web" failed: context deadline exceeded';
  for (const [said, status, description, ours] of [
    ['Error: UPGRADE FAILED: context deadline exceeded', 'failed', TIMED_OUT, true],
    ['Error: UPGRADE FAILED: release: already exists', 'failed', TIMED_OUT, false],
    ['Error: UPGRADE FAILED: context deadline exceeded', 'pending-upgrade', 'Preparing upgrade', false],
    ['Error: UPGRADE FAILED: context deadline exceeded', 'deployed', 'Upgrade complete', false],
  ])
    it(`${ours ? 'if' : 'not if'} it is ${status}, and Helm said "${said}"`, () => {
      expect(wasWrittenBy({ helm: { code: 1, said } }, { status, body: { info: { description } } })).to.equal(ours);
    });
});

describe('a quota has room for a replacement', () => {
  const refusal = (key, used, limited) =>
    `exceeded quota: limit, requested: ${key}=1,pods=0, used: ${key}=${used},pods=0, limited: ${key}=${limited},pods=9`;
  for (const [key, used, limited, type, fits] of [
    ['count/services', 1, 1, 'ClusterIP', true],
    ['count/services', 2, 1, 'ClusterIP', false],
    ['services.loadbalancers', 1, 1, 'LoadBalancer', true],
    ['services.loadbalancers', 1, 1, 'ClusterIP', false],
  ])
    it(`${fits ? 'with' : 'not with'} ${key} at ${used} of ${limited}, when the old one is a ${type}`, () => {
      expect(fitsWithout(refusal(key, used, limited), { spec: { type } })).to.equal(fits);
    });
});

describe('a hook tells an install from an upgrade', () => {
  for (const [events, unpaired] of [
    ['pre-install, pre-upgrade', []],
    ['test', []],
    ['pre-install', ['pre-install']],
    ['Post-Upgrade,pre-delete', ['post-upgrade']],
    ['post-install,pre-upgrade', ['pre-upgrade', 'post-install']],
  ])
    it(`${unpaired.length > 0 ? 'with' : 'not with'} "${events}"`, () => {
      expect(unpairedEvents({ annotations: { 'helm.sh/hook': events } })).to.eql(unpaired);
    });
});

describe("Helm's --timeout", () => {
  it('is read as Go reads it', () => {
    expect(['.5h', '1.m', '+1m30s', '1500us', '90'].map(parseDuration)).to.eql([
      1_800_000, 60_000, 90_000, 1.5, 90_000,
    ]);
  });
});

describe('a stored revision "as found" of version 1', () => {
  it('opens, with its objects, their details and its lease', () => {
    const live = JSON.parse(readFileSync(new URL('../../fixtures/formats/as-found-v1.json', import.meta.url), 'utf8'));
    const revision = new Revision({ name: 'web', namespace: 'shop' }, { kind: 'Secret', namespace: 'shop', live });
    expect([revision.isOnlyAsFound, leaseOn(live.metadata).status]).to.eql([true, 'deployed']);
    const objects = revision.found.map((copy) => [
      copy.asFound,
      copy.keep,
      copy.content().data,
      foundDetails(copy).whole.data,
    ]);
    expect(objects).to.eql([
      ['adopted', true, { key: 'old' }, { key: 'old', only: 'live' }],
      ['adopted', true, undefined, { password: btoa('hunter2-live'), only: null }],
    ]);
  });
});
