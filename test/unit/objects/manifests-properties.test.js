import { expect } from 'chai';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { editStream } from '../../../src/objects/manifests/edit.js';
import { readObjects } from '../../../src/objects/manifests/objects.js';

const RUNS = { seed: 20_240_601, numRuns: 400 };
const GUARD = { 'helm.sh/resource-policy': 'keep' };
const read = (text, trusted) => readObjects({ file: 'in.yaml', text }, { trusted });

const METADATA = [
  'metadata:\n  name: a\n',
  'metadata: # note\n\n    # more\n    name: a\n    namespace: b\n',
  'metadata:\n  generateName: a-\n',
  'metadata: {name: a, annotations: {x: "1"}}\n',
  'metadata: &m\n  name: a\ntemplate: *m\n',
  'metadata:\n  name: a\n  annotations: &n\n    x: z\ntemplate: {annotations: *n}\n',
  'base: &b {name: a}\nmetadata:\n  <<: *b\n',
  'metadata:\n  name: old\nmetadata:\n  name: a\n',
  '"metadata":\n  name: a\n',
  ...[
    '',
    ' null',
    ' ~ # none',
    ' {}',
    ' {x: z}',
    '\n    x: z',
    '\n  # note\n      x: |\n        annotations:',
    '\n    x: "z\nkind: Fake"',
    '\n    x: "z\nother: w"',
    '\n    x: z\n  annotations:\n    w: z',
    '\n    helm.sh/hook: test',
    '\n    helm.sh/resource-policy: keep',
    '\n    helm.sh/resource-policy: delete',
  ].flatMap((rest) => [
    `metadata:\n  name: a\n  annotations:${rest}\n`,
    `metadata:\n  annotations:${rest}\n  name: a\n`,
  ]),
];
const BODIES = [
  'mode: 0644\n',
  'flags: [yes, 12:30, 2024-01-02, 9007199254740993, 1.50]\n',
  'rules:\n- kind: Inner\n  metadata:\n    name: inner\n',
  'script: |+\n  ---\n  kind: Fake\n\n',
  'quoted:\n  text: "a\nmetadata:\n  name: fake"\n',
  'flow:\n  list: [a,\nb]\n',
  'odd: "\\u0085\\u2028\\x7f\\uFEFF"\n',
  '# kind: Fake\n',
];

const anyData = fc
  .dictionary(fc.string(), fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer(), fc.array(fc.string())), {
    maxKeys: 3,
    noNullPrototype: true,
  })
  .map((data) =>
    stringify({ data }, { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: null }).replace('"data"', 'data'),
  );
const block = fc
  .tuple(fc.constantFrom(...METADATA), fc.subarray(BODIES), anyData)
  .map(([metadata, bodies, data]) => ['apiVersion: v1\n', 'kind: Thing\n', metadata, data, ...bodies])
  .chain((parts) => fc.shuffledSubarray(parts, { minLength: parts.length }))
  .map((parts) => parts.join(''));
const plain = (name) => ({ apiVersion: 'v1', kind: 'Thing', metadata: { name } });
const list = { apiVersion: 'v1', kind: 'List', items: [plain('a'), plain('b')] };
const json = fc.constantFrom(plain('a'), list).map((value) => `${JSON.stringify(value)}\n`);
const document = fc.oneof({ arbitrary: block, weight: 6 }, json, fc.constantFrom(stringify(list), '# none\n'));
const separator = fc.constantFrom('---\n', '---\n# Source: app/templates/a.yaml\n', '...\n---\n', '--- # note\n');
const yamlStream = fc
  .tuple(fc.array(fc.tuple(separator, document), { minLength: 1, maxLength: 4 }), fc.constantFrom('\n', '\r\n'))
  .map(([parts, eol]) => parts.flat().join('').replaceAll('\n', eol));
const stream = fc.oneof(
  { arbitrary: yamlStream, weight: 9 },
  fc.array(json, { minLength: 2 }).map((all) => all.join('')),
);

describe('manifest properties', () => {
  it('the fast reader agrees with a full parse', () => {
    const facts = (objects) => objects.map(({ content, document, ...head }) => ({ ...head, start: document.start }));
    fc.assert(
      fc.property(stream, (text) => {
        expect(facts(read(text, true))).to.deep.equal(facts(read(text, false)));
      }),
      RUNS,
    );
  });

  it('adding the guard changes nothing else, and leaves other documents byte for byte', () => {
    fc.assert(
      fc.property(stream, fc.array(fc.boolean(), { minLength: 8 }), (text, picks) => {
        const objects = read(text, true);
        const chosen = objects.filter((_, at) => picks[at]);
        const output = editStream(text, objects, new Map(chosen.map((object) => [object, { annotations: GUARD }])));
        const after = read(output, false);
        expect(after).to.have.length(objects.length);
        for (const [at, object] of objects.entries()) {
          const wanted = object.content();
          if (picks[at]) {
            const metadata = { ...wanted.metadata, annotations: { ...wanted.metadata.annotations, ...GUARD } };
            expect(after[at].content()).to.deep.equal({ ...wanted, metadata });
            expect(after[at].keep).to.equal(true);
          } else expect(after[at].content()).to.deep.equal(wanted);
          if (!chosen.some(({ document }) => document === object.document)) {
            expect(after[at].document.text).to.equal(object.document.text);
          }
        }
      }),
      RUNS,
    );
  });

  it('adds only lines to a plain block layout', () => {
    const text = '# note\napiVersion: v1\nkind: Thing\nmetadata:\n  name: a\nmode: 0644 # octal\n';
    const objects = read(text, true);
    expect(editStream(text, objects, new Map([[objects[0], { annotations: GUARD }]]))).to.equal(
      text.replace('metadata:\n', 'metadata:\n  annotations:\n    helm.sh/resource-policy: keep\n'),
    );
  });
});
