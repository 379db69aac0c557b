import { expect } from 'chai';
import { Failure } from '../../../src/util/errors.ts';
import { all, each, orFailure, remembered, Unread } from '../../../src/util/unread.ts';

const raise = (reason) => {
  throw reason;
};
function thrownBy(rule) {
  try {
    rule();
  } catch (reason) {
    return reason;
  }
}

describe('rules that ask for facts', () => {
  const [one, two] = [async () => {}, async () => {}];

  it('give their results in order', () => {
    expect(each([1, 2], (number) => number * 2)).to.eql([2, 4]);
    expect(
      all(
        () => 1,
        () => 'a',
      ),
    ).to.eql([1, 'a']);
  });

  it('lack at once all that any of them lacks', () => {
    const stop = thrownBy(() =>
      all(
        () => each([one, two], (read) => raise(new Unread([read]))),
        () => 1,
      ),
    );
    expect(stop).to.be.instanceOf(Unread);
    expect(stop.reads).to.eql([one, two]);
  });

  it('end at a failure, whatever else is unread', () => {
    const failure = new Failure('no');
    expect(thrownBy(() => each([new Unread([one]), failure], raise))).to.equal(failure);
  });

  it('may catch a failure, but neither an unread fact nor a bug', () => {
    const failure = new Failure('no');
    expect(orFailure(() => raise(failure))).to.equal(failure);
    for (const reason of [new Unread([one]), new TypeError('bug')])
      expect(thrownBy(() => orFailure(() => raise(reason)))).to.equal(reason);
  });
});

describe('a remembered rule', () => {
  it('runs once for the same facts and arguments', () => {
    let runs = 0;
    const rule = remembered(() => ++runs);
    const [facts, others] = [{}, {}];
    expect([rule(facts, 'a'), rule(facts, 'a'), rule(facts, 'b'), rule(others, 'a')]).to.eql([1, 1, 2, 3]);
  });

  it('runs again after it was stopped', () => {
    const rule = remembered((facts) => facts.answer ?? raise(new Unread([])));
    const facts = {};
    expect(thrownBy(() => rule(facts))).to.be.instanceOf(Unread);
    facts.answer = 1;
    expect(rule(facts)).to.equal(1);
  });
});
