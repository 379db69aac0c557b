import { expect } from 'chai';
import fc from 'fast-check';
import { inWaves, serviceRanges } from '../../../src/features/rehearse/plan/copy.ts';
import { effectsOf, surprisesIn } from '../../../src/features/rehearse/plan/effects.ts';
import { gapFor, playableDocuments } from '../../../src/features/rehearse/plan/playable.ts';
import { StandIns } from '../../../src/features/rehearse/plan/stand-ins.ts';
import { saySurprise } from '../../../src/features/rehearse/sentences.ts';
import { keyOf } from '../../../src/objects/kubernetes.ts';
import { readObjects } from '../../../src/objects/manifests/objects.ts';
import { configMap, crd, helmMarks, secret } from '../../support/objects.js';
import { toYaml } from '../../support/scenario.js';
import { SCHEMA } from '../../support/schema.js';

const standIns = (key = 'key') => new StandIns(Buffer.from(key));
const base64 = (text) => Buffer.from(text).toString('base64');
const limits = (pods = 'stored') => ({ standIns: standIns(), aggregatedGroups: new Set(['metrics.k8s.io']), pods });
const read = (text) => readObjects({ file: 'test', text }, { trusted: false });

describe('stand-ins', () => {
  it('are equal exactly where the values are, in data, stringData and values, and can be taken back', () => {
    const text = fc.string({ minLength: 1, maxLength: 3, unit: 'grapheme' });
    const property = fc.property(text, text, (a, b) => {
      const masks = standIns();
      const masked = masks.secret({ data: { a: base64(a), b: base64(b) }, stringData: { a } });
      expect(masked.data.a === masked.data.b).to.equal(a === b);
      expect([masked.stringData.a, masks.values({ deep: [a] }).deep[0]].map(base64)).to.eql([
        masked.data.a,
        masked.data.a,
      ]);
      expect(masked.stringData.a).to.not.equal(standIns('another key').values(a));
      expect(masks.reveal(masked).data).to.eql({ a: base64(a), b: base64(b) });
    });
    fc.assert(property, { seed: 15 });
  });

  it('leave what the server checks as valid, or as invalid, as it was', () => {
    const wrapped = base64('x'.repeat(300_000)).replace(/.{76}/g, '$&\n');
    const { data } = standIns().secret({
      data: { json: base64('{"auths":{}}'), empty: '', broken: 'not base64!', wrapped },
    });
    expect(JSON.parse(atob(data.json)))
      .to.be.an('object')
      .and.not.have.property('auths');
    expect(data).to.include({ empty: '', broken: 'not base64!' });
    expect(atob(data.wrapped)).to.match(/^stand-in-/);
  });

  it("reach the copies in annotations, and spare the owner's marks", () => {
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(secret('db', {}, { password: 'older-one' })),
      'objectset.rio.cattle.io/applied': 'H4sIpacked',
      note: 'it is postgres',
      'meta.helm.sh/release-name': 'postgres',
      plain: 'true',
    };
    const masked = standIns().secret(secret('db', { annotations }, { user: 'postgres', tls: 'true' })).metadata
      .annotations;
    const same = Object.keys(annotations).filter((key) => masked[key] === annotations[key]);
    expect(same).to.eql(['meta.helm.sh/release-name', 'plain']);
    expect(JSON.stringify(masked)).to.not.include('older-one');
  });
});

describe('what a scratch cluster is given', () => {
  const cases = [
    ['admissionregistration.k8s.io/v1 MutatingWebhookConfiguration', 'run', 'admission-webhooks'],
    ['admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy', 'stored', undefined],
    ['apiregistration.k8s.io/v1 APIService', 'stored', 'aggregated-apis'],
    ['metrics.k8s.io/v1beta1 PodMetrics', 'stored', 'aggregated-apis'],
    ['batch/v1 Job hook', 'forbidden', 'pod-hooks'],
    ['batch/v1 Job hook', 'run', undefined],
    ['v1 Secret hook', 'stored', undefined],
    ['v1 Pod', 'stored', undefined],
    ['v1 Pod', 'forbidden', 'pods'],
    ['v1 PersistentVolume', 'stored', undefined],
    ['v1 PersistentVolume', 'run', 'volumes'],
  ];
  for (const [type, pods, gap] of cases) {
    it(`${gap ? 'lacks' : 'has'} ${type} where pods are ${pods}`, () => {
      const [apiVersion, kind, hook] = type.split(' ');
      expect(gapFor({ apiVersion, kind, hook: Boolean(hook) }, limits(pods))).to.equal(gap);
    });
  }

  it('has no conversion webhook and no secret in a List, and the text of all else', () => {
    const converted = crd('a.test');
    converted.spec.conversion = { strategy: 'Webhook' };
    const service = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name: 'v1.a' } };
    const plain = `# as it was\n${toYaml(configMap('plain'))}`;
    const list = { apiVersion: 'v1', kind: 'List', items: [secret('db'), service, configMap('listed')] };
    const documents = playableDocuments(read(toYaml([plain, converted, list, service])), limits());
    expect(documents[0]).to.equal(plain);
    expect(read(documents.join('---\n')).map(({ name }) => name)).to.eql(['plain', 'gadgetry.a.test', 'db', 'listed']);
    expect(documents.join('')).to.not.match(/Webhook|hunter2/);
  });

  it('comes owners first, also when they go round in a circle', () => {
    const owned = (uid, owner) => ({ live: { metadata: { uid, ownerReferences: [{ uid: owner }] } } });
    const waves = inWaves([owned('c', 'b'), owned('x', 'y'), owned('b', 'a'), owned('a', 'gone'), owned('y', 'x')]);
    expect(waves.map((wave) => wave.map(({ live }) => live.metadata.uid).join(''))).to.eql(['a', 'b', 'c', 'xy']);
  });

  it("fits the source's service addresses and ports", () => {
    const service = { apiVersion: 'v1', kind: 'Service', live: { spec: { ports: [{ nodePort: 443 }, {}] } } };
    expect(serviceRanges([service], new Set(['None', '172.20.0.10']))).to.eql({
      'service-cluster-ip-range': '172.16.0.0/12',
      'service-node-port-range': '443-32767',
    });
  });
});

describe('judging a step', () => {
  const [web, old] = ['web', 'old'].map((name) => ({ name, namespace: 'shop' }));
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'a' };
  const home = { apiVersion: 'v1', kind: 'Namespace', namespace: '', name: 'shop' };
  const seen = (metadata, data, of = ref) => ({ ...of, live: { metadata: { uid: '1', ...metadata }, data } });
  const snapshot = (objects) => new Map(objects.map((object) => [keyOf(object), object]));
  const rights = (maker, recreated = []) => ({
    release: web,
    copied: new Map([[keyOf(ref), maker]]),
    tracked: new Set([ref, home].map(keyOf)),
    hooks: new Set(),
    recreated: new Set(recreated.map(keyOf)),
  });
  const effects = (step, before, after, given) =>
    effectsOf(step, { before: snapshot(before), after: snapshot(after), deleted: [] }, given);
  const [webs, olds] = [web, old].map(({ name }) => helmMarks(name, 'shop'));

  it("name a port as the plan's schema does", () => {
    const aimed = (targetPort) => ({
      ...ref,
      live: { metadata: { uid: '1' }, spec: { ports: [{ name: 'http', port: 80, targetPort }] } },
    });
    const evidence = {
      before: snapshot([aimed(80)]),
      after: snapshot([aimed(81)]),
      deleted: [],
      schemas: new Map([[keyOf(ref), SCHEMA]]),
    };
    expect(effectsOf({ name: 'adopt', release: web }, evidence, rights(web))[0].changedFields).to.eql([
      'spec.ports[port=80].targetPort',
    ]);
  });

  // The step and its release; who made the object; its marks before; what is there after; lost?
  const cases = [
    ['its own release uninstalls it', 'uninstall', web, web, webs, [], false],
    ['it was adopted', 'uninstall', web, undefined, webs, [], true],
    ['it was moved here', 'uninstall', web, old, webs, [], true],
    ['its former release takes it along', 'uninstall-former', old, old, webs, [], true],
    ['it stayed with the former release', 'uninstall-former', old, old, olds, [], false],
    ['a failed upgrade deletes it', 'failed-upgrade', web, web, webs, [], true],
    ['it comes back with another uid', 'adopt', web, web, webs, [seen({ uid: '2' })], true],
    ['a finalizer holds it', 'rollback', web, undefined, webs, [seen({ deletionTimestamp: 'now' })], true],
    [
      'its namespace is ending',
      'rollback',
      web,
      undefined,
      webs,
      [seen(), seen({ deletionTimestamp: 'now' }, {}, home)],
      true,
    ],
    ['it is a hook', 'redeploy', web, undefined, { annotations: { 'helm.sh/hook': 'pre-upgrade' } }, [], false],
  ];
  for (const [title, name, release, maker, marks, after, lost] of cases) {
    it(`finds an object ${lost ? 'lost' : 'not lost'} when ${title}`, () => {
      expect(effects({ name, release }, [seen(marks)], after, rights(maker))[0].lost).to.equal(lost);
    });
  }

  it('lets only the adoption replace what --recreate names', () => {
    const lost = (name) =>
      effects({ name, release: web }, [seen()], [seen({ uid: '2' })], rights(undefined, [ref]))[0].lost;
    expect(['adopt', 'rollback'].map(lost)).to.eql([false, true]);
  });

  it('says where the plan was wrong', () => {
    const wrong = (after, action, fields) => {
      const found = effects({ name: 'adopt', release: web }, [seen({}, { a: '1', b: '1' })], after, rights());
      return surprisesIn(found, [{ ...ref, action, fields }], rights()).map(saySurprise);
    };
    const changed = [seen({}, { a: '2', b: '1' })];
    expect(wrong(changed, 'update', ['data.a'])).to.eql([]);
    expect(wrong(changed, 'update', ['data.b'])).to.eql([
      'changed unforeseen: data.a; was to change, and did not: data.b',
    ]);
    expect(wrong(changed, 'delete', [])).to.eql(['was to be deleted, but stayed']);
    expect(wrong([], 'none', [])).to.eql(['was to stay as it is, but was deleted']);
  });
});
