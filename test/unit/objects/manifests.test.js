import { expect } from 'chai';
import { decode } from '../../../src/objects/manifests/decode.js';
import { separateFiles } from '../../../src/objects/manifests/joined-files.js';
import { LIMITS } from '../../../src/objects/manifests/limits.js';
import { readObjects } from '../../../src/objects/manifests/objects.js';
import { UsageError } from '../../../src/util/errors.js';
import { afterClean, BAD, CLEAN, FORMS, OBJECTS, PASSWORD } from '../../fixtures/input-forms.js';

const read = (input, trusted = false) =>
  readObjects({ file: 'in.yaml', text: decode(Buffer.from(input), 'in.yaml') }, { trusted });

describe('reading manifests', () => {
  for (const [form, input] of Object.entries(FORMS)) {
    it(`reads ${form}`, () => {
      for (const trusted of [false, true]) {
        const objects = read(input, trusted);
        expect(objects.map(({ name }) => name)).to.deep.equal(['settings', 'flags', 'app:reader']);
        expect(objects.map((object) => object.content())).to.deep.equal(OBJECTS);
      }
    });
  }

  for (const [fault, bad] of Object.entries(BAD)) {
    it(`names the place of ${fault}, and quotes nothing`, () => {
      const { text, place } = afterClean(bad);
      expect(() => read(text))
        .to.throw(UsageError, `in.yaml, ${place}`)
        .with.property('message')
        .that.includes(bad[2])
        .and.does.not.include(PASSWORD);
    });
  }

  it('refuses bytes that are not text', () => {
    expect(() => read(Buffer.from(CLEAN, 'latin1'))).to.throw(UsageError, 'neither UTF-8 nor UTF-16');
  });

  it('leaves the body of a trusted document unread', () => {
    const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata: [\n';
    expect(read(text, true)[0].name).to.equal('a');
    expect(() => read(text)).to.throw(UsageError);
  });

  for (const [shape, opening, unit] of [
    ['one flow sequence', 'a: [', '{},'],
    ['blank lines', 'a: |\n', '\n'],
    ['escapes', 'a: "', '\\n'],
    ['nested block sequences', 'a:\n', `${'- '.repeat(100)}a\n`],
  ]) {
    it(`refuses ${shape} just under the size limit`, () => {
      const text = opening + unit.repeat((LIMITS.inputBytes - 10) / unit.length);
      expect(() => read(text)).to.throw(UsageError, /^in.yaml, line \d+: more than 5,000,000 lines and punctuation/);
    });
  }

  it('holds a document from Helm to the same limit', () => {
    const text = `{a: [${'1,'.repeat(LIMITS.marks)}]}`;
    expect(() => read(text, true)).to.throw(UsageError, 'more than 5,000,000 lines and punctuation');
  });

  it('refuses too many documents', () => {
    for (const unit of ['---\na\n', '{"a":1}']) {
      expect(() => read(unit.repeat(LIMITS.documents + 1))).to.throw(UsageError, 'more than 200,000 documents');
    }
  });

  it('refuses an object too large to store, but not a List as large', () => {
    const values = (amount) => `[${'1,'.repeat(amount)}]`;
    for (const trusted of [false, true]) {
      const contents = () => read(`${CLEAN}v: ${values(LIMITS.values)}\n`, trusted).map((each) => each.content());
      expect(contents).to.throw(UsageError, /document 3, .* more than 500,000 values/);
    }
    const item = `- {apiVersion: v1, kind: A, metadata: {name: a}, v: ${values(LIMITS.values / 2)}}\n`;
    expect(read(`kind: List\nitems:\n${item.repeat(3)}`)).to.have.length(3);
  });

  it('tells files apart that were printed with no separator', () => {
    const files = [
      'apiVersion: v1\nkind: A\nmetadata:\n  name: a\n',
      'kind: A\napiVersion: v1\nmetadata:\n  name: b\n---\nmetadata: {name: c}\nkind: A\napiVersion: v1\n',
      JSON.stringify({ apiVersion: 'v1', kind: 'A', metadata: { name: 'd' } }, null, 2),
      '# note\n"metadata":\n  name: e\nkind: A\napiVersion: v1',
      '---\napiVersion: v1\nkind: A\nmetadata:\n  name: f\n',
    ];
    expect(read(separateFiles(files.join('\n'))).map(({ name }) => name)).to.eql([...'abcdef']);
  });

  it('refuses too many merged keys', () => {
    const keys = Array.from({ length: 2000 }, (_, at) => `k${at}: 1`).join(', ');
    expect(() => read(`a: &a {${keys}}\nb:\n${'- <<: *a\n'.repeat(600)}`)).to.throw(UsageError, '1,000,000 keys');
  });

  it('keeps a very long run of digits as text', () => {
    const digits = '7'.repeat(4_000_000);
    expect(read(`${CLEAN}long: ${digits}\n`)[2].content().long === digits).to.equal(true);
  });
});
