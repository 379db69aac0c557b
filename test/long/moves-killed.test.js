import { expect } from 'chai';
import { DRIVERS, killAfterWrite, userOf } from '../support/history.js';
import { MOVES, prepareMove } from '../support/interrupted-moves.js';
import { HELMS } from '../support/scenario.js';

describe('a move that is killed after any one of its writes', function () {
  this.timeout(900_000);
  for (const name of Object.keys(MOVES)) {
    for (const helm of HELMS) {
      for (const driver of DRIVERS) {
        it(`loses nothing, and a rerun finishes: ${name}, Helm ${helm}, ${driver}s`, async () => {
          for (let nth = 1; ; nth++) {
            const user = await userOf(helm, driver);
            const { args, holds, done } = await prepareMove(user, name);
            const first = await killAfterWrite(user, args, nth);
            if (!first.signal) {
              expect([first.code, nth > 4], first.output).to.eql([0, true]);
              return done();
            }
            await holds();
            const rerun = await user.adopt(args);
            expect(rerun.code, `after write ${nth}: ${rerun.output}`).to.equal(0);
            await done();
          }
        });
      }
    }
  }
});
