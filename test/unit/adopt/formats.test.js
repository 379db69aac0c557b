import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { undoChange } from '../../../src/features/undo/plan.ts';
import { captureObject, parseCapture, sinceCapture } from '../../../src/features/verify/capture-file.ts';
import { helmMarks } from '../../../src/objects/marks.js';

const sample = (name) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url), 'utf8');
const release = { name: 'web', namespace: 'shop' };
const ref = { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'password' };
const LABEL = 'app.kubernetes.io/managed-by';

describe('what users have stored', () => {
  it('undoes from a record of version 1, plain and compressed', () => {
    const [plain, compressed] = JSON.parse(sample('record-v1.json')).map((record) => {
      const { labels, annotations } = helmMarks(release);
      const metadata = {
        labels,
        annotations: { ...annotations, 'helm.sh/resource-policy': 'keep', 'kubectl-adopt/record': record },
      };
      return undoChange(ref, metadata, release, 'unlisted').patch;
    });
    expect([plain.labels[LABEL], compressed.labels[LABEL]]).to.eql(['kustomize', null]);
    expect(Object.values(plain.annotations)).to.eql([null, null, null, null]);
    expect(plain.managedFields[0].manager).to.equal('kubectl-client-side-apply');
    expect(compressed.managedFields[0].fieldsV1['f:data']).to.have.property('f:key-299');
  });

  it('compares a Secret with a capture of version 1', () => {
    const { salt, objects } = parseCapture(JSON.parse(sample('capture-v1.json')), 'sample');
    const now = (password) =>
      captureObject(
        ref,
        { metadata: { uid: objects[0].uid }, type: 'Opaque', data: { password: btoa(password) } },
        salt,
      );
    expect(sinceCapture(objects[0], now('hunter2-live'))).to.deep.include({ fate: 'kept', changedFields: [] });
    expect(sinceCapture(objects[0], now('other')).changedFields).to.eql(['data.password']);
  });
});
