import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { encodeRecord } from '../../../src/helm/releases/codec.js';
import { historyOf, DRIVERS as RECORDS } from '../../../src/helm/releases/history.js';
import { Revision } from '../../../src/helm/releases/revision.js';
import { removeFromHistory } from '../../../src/plan/history.js';
import { ok } from '../../support/exec.js';
import { bodyOf, DRIVERS, records, userOf } from '../../support/history.js';
import { configMap, secret } from '../../support/objects.js';
import { HELMS } from '../../support/scenario.js';

const RUNS = { seed: 9648, numRuns: 40 };
const BIG = '9007199254740993';
const hook = (name) => configMap(name, { annotations: { 'helm.sh/hook': 'post-delete' } });

const objectsIn = (manifest = '') =>
  parseAllDocuments(manifest)
    .map((document) => document.toJS())
    .flatMap((object) => object?.items ?? object ?? []);
/** The body's text without its manifest and hooks, which Helm writes between the values and the version. */
const outside = (text) => text.replace(/\},"manifest":"(?:---|").*\],"version"/, '');

/** Three revisions as Helm wrote them, with a field that no Helm knows yet. */
async function writtenByHelm(helm, driver) {
  const user = await userOf(helm, driver);
  const other = await user.addNamespace(`${user.namespace}-other`);
  const objects = [
    configMap('a', {}, { text: '<&>"\\é😀\n---x\n', mode: '0644' }),
    configMap('a', { namespace: other }),
    secret('a'),
    { apiVersion: 'v1', kind: 'List', items: [configMap('b'), configMap('c')] },
    `${JSON.stringify(configMap('d'))}\n`,
    hook('e'),
    hook('f'),
  ];
  const values = ['--set', `big=${BIG},manifest=x`, '--set-json', 'odd={"hooks":["\\"}],"],"2":1,"1":1.5}'];
  await ok(user.helm(['install', 'web', user.chart(objects), ...values, '--labels', 'team=shop']));
  await ok(user.helm(['upgrade', 'web', user.chart([...objects.slice(2, 5), configMap('g'), hook('a')]), ...values]));
  await ok(user.helm(['rollback', 'web', '1']));
  const revisions = (await records(user, 'web')).map(({ record, text }) => {
    // Helm itself rounds the integer whenever it rewrites a revision.
    const exact = text.replace(/"big":\d+/, `"big":${BIG}`);
    const packed = gzipSync(exact.replace(/}$/, `,"future":{"id":${BIG}}}`)).toString('base64');
    const live = { ...record, data: { release: driver === 'secret' ? btoa(packed) : packed, more: 'eA==' } };
    return new Revision({ name: 'web', namespace: user.namespace }, { ...RECORDS[driver], ...record.metadata, live });
  });
  const ref = (name, kind = 'ConfigMap', namespace = user.namespace) => ({ apiVersion: 'v1', kind, namespace, name });
  const refs = [...[...'abcdefgz'].map((name) => ref(name)), ref('a', 'Secret'), ref('a', 'ConfigMap', other)];
  return { user, refs, history: historyOf(driver, revisions) };
}

describe('editing the revisions that Helm wrote', () => {
  for (const [helm, driver] of HELMS.flatMap((major) => DRIVERS.map((storage) => [major, storage]))) {
    it(`changes nothing but the named documents, or the name: Helm ${helm}, ${driver}s`, async () => {
      const { user, refs, history } = await writtenByHelm(helm, driver);
      fc.assert(
        fc.property(fc.subarray(refs), (named) => {
          const stays = ({ kind, metadata: { name, namespace = user.namespace } }) =>
            !named.some((ref) => ref.kind === kind && ref.name === name && ref.namespace === namespace);
          const writes = removeFromHistory(history, named).flatMap(({ actions }) => actions);
          const order = writes.map(({ body }) => Number(body.metadata.labels.version));
          expect(order).to.eql(order.toSorted().reverse());
          for (const { record, body: before, json } of history.revisions) {
            const write = writes.find(({ target }) => target.name === record.name);
            const hooks = before.hooks.filter(({ manifest }) => objectsIn(manifest).every(stays));
            const objects = objectsIn(before.manifest);
            expect(Boolean(write)).to.equal(hooks.length < before.hooks.length || !objects.every(stays));
            if (!write) continue;
            const text = bodyOf(write.body);
            const after = JSON.parse(text);
            expect([objectsIn(after.manifest), after.hooks]).to.eql([objects.filter(stays), hooks]);
            const untouched = before.manifest.split(/^---\n/m).filter((part) => objectsIn(part).every(stays));
            for (const document of untouched) expect(after.manifest).to.include(document);
            expect(outside(text)).to.equal(outside(json.toString())).and.to.include(`"big":${BIG}`);
            const { uid, resourceVersion, labels } = record.live.metadata;
            expect([write.precondition, write.body.metadata.labels, write.body.data.more]).to.eql([
              { uid, resourceVersion },
              labels,
              'eA==',
            ]);
          }
        }),
        RUNS,
      );
      fc.assert(
        fc.property(
          fc.constantFrom(...history.revisions),
          fc.stringMatching(/^[a-z][a-z\d.-]{0,40}$/),
          (revision, name) => {
            const copy = encodeRecord(revision, { release: { name, namespace: user.namespace } });
            expect(bodyOf(copy)).to.equal(revision.json.toString().replace('"name":"web"', `"name":"${name}"`));
            expect(copy.metadata.labels).to.include({ name, team: 'shop' });
          },
        ),
        RUNS,
      );
    });
  }
});
