import { expect } from 'chai';
import { withAdded } from '../../../src/features/export/update/insert.ts';

describe('adding to a file that a person has edited', () => {
  const rows = [
    ['a new key', 'a:   1 # one\n', [], { b: 2 }, 'a:   1 # one\n\nb: 2\n'],
    ['a key that is there', 'a: 1\n', [], { a: 2 }, 'a: 1\n'],
    ['into a nested map', 's:\n    x: 1 # x\nz: 1\n', [], { s: { w: 2 } }, 's:\n    x: 1 # x\n    w: 2\nz: 1\n'],
    ['into an empty map', 's: {} # none\n', [], { s: { w: 2 } }, 's: # none\n  w: 2\n'],
    ['into a flow map', 's: {x: 1}\n', [], { s: { w: 2 } }, 's: {"w":2, x: 1}\n'],
    ['a file of comments', '# Ours.\n', [], { a: 1 }, '# Ours.\na: 1\n'],
    ['Windows line ends', 'a: 1\r\n', [], { b: 2 }, 'a: 1\r\n\r\nb: 2\r\n'],
    ['no last line end', 'a: 1', [], { b: 2 }, 'a: 1\n\nb: 2\n'],
    ['a list in a later document', 'e: 1\n---\nr:\n- a\nk: 1\n', ['r'], ['b'], 'e: 1\n---\nr:\n- a\n- b\nk: 1\n'],
  ];
  for (const [name, text, place, addition, expected] of rows)
    it(name, () => expect(withAdded(text, 'values.yaml', place, addition)).to.equal(expected));

  it('refuses to change what an alias shares', () => {
    expect(() => withAdded('s: &s\n  x: 1\nt: *s\n', 'values.yaml', [], { s: { w: 2 } })).to.throw('cannot add to s');
  });
});
