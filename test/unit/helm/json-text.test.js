import { expect } from 'chai';
import fc from 'fast-check';
import { fieldOf, partsOf, withFields } from '../../../src/helm/releases/json-text.js';

const RUNS = { seed: 1809, numRuns: 300 };
const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],: \n\u2028aé😀') });
const value = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), text);
const plain = (data) => JSON.parse(JSON.stringify(data));

describe('JSON edited as text', () => {
  it('splits an array into its items, however it is spaced', () => {
    fc.assert(
      fc.property(fc.array(value), fc.nat(2), (items, space) => {
        expect(partsOf(JSON.stringify(items, null, space)).map((part) => JSON.parse(part))).to.eql(plain(items));
      }),
      RUNS,
    );
  });

  it('sets one field and keeps the text of the others', () => {
    fc.assert(
      fc.property(fc.dictionary(text, value), text, value, (object, key, field) => {
        const edited = withFields(JSON.stringify(object), { [key]: JSON.stringify(field) });
        expect(JSON.parse(edited)).to.eql(plain({ ...object, [key]: field }));
        expect(fieldOf(edited, key)).to.equal(JSON.stringify(field));
      }),
      RUNS,
    );
  });

  it('keeps what parsing would change', () => {
    const rest = '"config":{"big":18446744073709551615,"float":1.0,"2":0,"1":0,"__proto__":{},"html":"\\u003c"}';
    expect(withFields(`{"name":"old",${rest}}`, { name: '"new"' })).to.equal(`{"name":"new",${rest}}`);
  });
});
