import { setImmediate as tick } from 'node:timers/promises';
import { expect } from 'chai';
import { mapLimited, memoized, once } from '../../../src/system/async.js';

describe('work under a limit', () => {
  for (const [items, limit, most] of [
    [[1, 2, 3, 4, 5], 2, 2],
    [[1, 2, 3, 4, 5], 2.5, 2],
    [[1, 2, 3], Number.POSITIVE_INFINITY, 3],
    [[], 0, 0],
  ]) {
    it(`keeps the order of ${items.length} items, ${limit} at once`, async () => {
      let [running, peak] = [0, 0];
      const results = await mapLimited(items, limit, async (item) => {
        peak = Math.max(peak, ++running);
        for (let left = 6 - item; left > 0; left--) await tick();
        running--;
        return item;
      });
      expect([results, peak]).to.eql([items, most]);
    });
  }

  it('starts nothing after a failure, and throws it once the calls under way have ended', async () => {
    const ended = [];
    const error = await mapLimited(['slow', 'failing', 'later'], 2, async (item) => {
      if (item === 'slow') await tick();
      ended.push(item);
      throw new Error(item);
    }).catch((thrown) => thrown);
    expect([error.message, ended]).to.eql(['failing', ['failing', 'slow']]);
  });
});

describe('work that is done once', () => {
  it('is not done again after a failure', async () => {
    let calls = 0;
    const ask = once(async () => Promise.reject(++calls));
    expect([await ask().catch(String), await ask().catch(String)]).to.eql(['1', '1']);
  });

  it('goes by the first argument, or by its own key', async () => {
    const join = async (...words) => words.join('');
    const calls = (ask) => Promise.all([ask('a', 1), ask('a', 2), ask('b', 2)]);
    expect(await calls(memoized(join))).to.eql(['a1', 'a1', 'b2']);
    expect(await calls(memoized(join, (_, number) => number))).to.eql(['a1', 'a2', 'a2']);
  });
});
