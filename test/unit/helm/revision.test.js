import { expect } from 'chai';
import { pack } from '../../../src/helm/releases/codec.js';
import { Revision } from '../../../src/helm/releases/revision.js';

function revisionWith(manifest) {
  const data = { release: pack('Secret', JSON.stringify({ name: 'web', manifest })) };
  return new Revision({ name: 'web', namespace: 'shop' }, { kind: 'Secret', live: { metadata: {}, data } });
}

const object = (kind) => `apiVersion: v1\nkind: ${kind}\nmetadata: {name: a}\ndata: {password: aHVudGVyMg==}\n`;

describe('the Secrets of a stored manifest', () => {
  for (const [form, text, amount] of [
    ['plain', object('Secret'), 1],
    ['quoted', object('"Secret"'), 1],
    ['with an escape', object('"\\x53ecret"'), 1],
    ['with a joined line', object('"Sec\\\n  ret"'), 1],
    ['as JSON', '{"apiVersion":"v1","kind":"S\\u0065cret","metadata":{"name":"a"}}\n', 1],
    ['in a List', 'kind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]\n', 1],
    ['in a typed list', 'apiVersion: v1\nkind: SecretList\nitems: [{metadata: {name: a}}]\n', 1],
    ['only in a comment', `# Secret\n${object('ConfigMap')}`, 0],
  ]) {
    it(`are those of a whole read: ${form}`, () => {
      const revision = revisionWith(`---\n${object('ConfigMap')}---\n${text}`);
      const contents = (objects) => objects.map((one) => one.content());
      expect(revision.secrets).to.have.length(amount);
      expect(contents(revision.secrets)).to.eql(contents(revision.objects.filter(({ kind }) => kind === 'Secret')));
    });
  }

  it('are found without reading the other documents', () => {
    expect(revisionWith(`[broken\n---\n${object('Secret')}`).secrets).to.have.length(1);
  });
});
