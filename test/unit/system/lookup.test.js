import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { lookup, withFacts } from '../../../src/system/lookup.ts';
import { Failure } from '../../../src/util/errors.ts';
import { each, orFailure } from '../../../src/util/unread.ts';

/** A fact whose reads are logged: "a" when one starts, and "/a" when it ends. */
function logged(key) {
  const log = [];
  const read = async (name) => {
    log.push(name);
    await setImmediate();
    log.push(`/${name}`);
    if (name === 'bad') throw new Failure('forbidden');
    if (name === 'bug') throw new TypeError('bug');
    return name === 'gone' ? undefined : name.toUpperCase();
  };
  return { log, fact: lookup(read, key) };
}

describe('a fact', () => {
  it('is read once, also where it is undefined or many items ask for it', async () => {
    const { log, fact } = logged();
    expect(await withFacts(1, () => each(['a', 'a', 'gone', 'gone'], (name) => fact(name)))).to.eql([
      'A',
      'A',
      undefined,
      undefined,
    ]);
    expect(await withFacts(1, () => fact('a'))).to.equal('A');
    expect(log).to.eql(['a', '/a', 'gone', '/gone']);
  });

  it('is the same fact under the same key', async () => {
    const { log, fact } = logged((name) => name[0]);
    expect(await withFacts(1, () => [fact('ab'), fact('ac')])).to.eql(['AB', 'AB']);
    expect(log).to.eql(['ab', '/ab']);
  });

  it('is not read unless a rule asks', async () => {
    const { log, fact } = logged();
    await withFacts(2, () => fact('a') || fact('b'));
    expect(log).to.eql(['a', '/a']);
  });

  it('is read together with those of the other items, up to the limit', async () => {
    const { log, fact } = logged();
    await withFacts(2, () => each(['a', 'b', 'c'], (name) => fact(name)));
    expect(log.slice(0, 4)).to.eql(['a', 'b', '/a', 'c']);
  });
});

describe('a read that fails', () => {
  it('fails the rule, and no other read starts', async () => {
    const { log, fact } = logged();
    const failure = await withFacts(2, () => each(['bad', 'a', 'b'], (name) => fact(name))).catch((error) => error);
    expect(failure.message).to.equal('forbidden');
    expect(log).to.eql(['bad', 'a', '/bad', '/a']);
  });

  it('is not tried again where the rule goes on without it', async () => {
    const { log, fact } = logged();
    const [failure, answer] = await withFacts(1, () => each(['bad', 'a'], (name) => orFailure(() => fact(name))));
    expect([failure.message, answer]).to.eql(['forbidden', 'A']);
    expect(log).to.eql(['bad', '/bad', 'a', '/a']);
  });

  it('is a failure that we can explain, also for a bug', async () => {
    const { fact } = logged();
    expect(await withFacts(1, () => fact('bug')).catch((error) => error)).to.be.instanceOf(Failure);
  });
});
