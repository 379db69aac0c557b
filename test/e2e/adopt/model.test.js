import { expect } from 'chai';
import fc from 'fast-check';
import { promisesHold } from '../../support/model/sequences.js';
import { stageFor } from '../../support/model/world.js';
import { HELMS } from '../../support/scenario.js';

/** With these, a few sequences reach most kinds of step. test/long/model.test.js plays hundreds. */
const SEEDS = { 3: 242, 4: 143 };

describe('random sequences of our commands and plain Helm @slow', () => {
  for (const helm of HELMS) {
    it(`lose nothing that the guard or the lock promises to keep, Helm ${helm}`, async () => {
      const stage = await stageFor(helm);
      await fc.assert(promisesHold(stage, 7), {
        seed: SEEDS[helm],
        numRuns: 5,
        unbiased: true,
        endOnFailure: true,
        includeErrorInReport: true,
      });
      // A run in which every step is refused would pass too.
      expect(stage.tally).to.include.keys(
        'deploy upgrade exit 0',
        'deploy post-renderer exit 0',
        'deploy plain exit 0',
      );
    });
  }
});
