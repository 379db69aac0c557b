import { expect } from 'chai';
import { killAfterWrite, userOf } from '../../support/history.js';
import { prepareMove } from '../../support/interrupted-moves.js';

/** test/long/moves-killed.test.js has every Helm and storage, and a fresh release for each write. */
const CASES = [
  ['upgrade --move-from', 3, 'secret'],
  ['rename', 4, 'configmap'],
  ['disown TYPE/NAME', 4, 'secret'],
  ['disown', 3, 'configmap'],
];

describe('a move that is killed after each of its writes @slow', () => {
  for (const [name, helm, driver] of CASES) {
    it(`loses nothing, and goes on from there: ${name}, Helm ${helm}, ${driver}s`, async () => {
      const user = await userOf(helm, driver);
      const { args, holds, done } = await prepareMove(user, name);
      let kills = 0;
      let result = await killAfterWrite(user, args, 1);
      for (; result.signal && kills < 20; kills++) {
        await holds();
        result = await killAfterWrite(user, args, 1);
      }
      expect(result.code, result.output).to.equal(0);
      expect(kills).to.be.at.least(4);
      await done();
    });
  }
});
