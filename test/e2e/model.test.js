import { expect } from 'chai';
import fc from 'fast-check';
import { promisesHold } from '../support/model/sequences.js';
import { stageFor } from '../support/model/world.js';
import { HELMS } from '../support/scenario.js';

/** test/long/model.test.js plays hundreds. */
describe('random sequences of our commands and plain Helm', () => {
  for (const helm of HELMS) {
    it(`lose nothing that the guard or the lock promises to keep, Helm ${helm}`, async () => {
      const stage = await stageFor(helm);
      await fc.assert(promisesHold(stage, 7), { seed: helm, numRuns: 6, unbiased: true, endOnFailure: true });
      // A run in which every step is refused would pass too.
      expect(stage.tally).to.include.keys(
        'deploy upgrade exit 0',
        'deploy post-renderer exit 0',
        'deploy plain exit 0',
      );
    });
  }
});
