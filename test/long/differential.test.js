import { expect } from 'chai';
import fc from 'fast-check';
import { Cluster } from '../support/cluster.js';
import { CASES, play, prepareCluster } from '../support/differential.js';
import { HELMS } from '../support/scenario.js';

/** 500 cases on each Helm, from a fixed seed, in batches. `--grep 'batch 7$'` repeats one. */
const BATCHES = 20;
const CASES_IN_A_BATCH = 25;
const AT_ONCE = 4;

describe('the dry run is the real run, for many live states and charts', function () {
  this.timeout(0);
  const tally = {};
  let cluster;

  before(async () => {
    cluster = await Cluster.start({ audit: false });
    await prepareCluster(cluster);
  });
  after(() => cluster.stop());

  for (let batch = 1; batch <= BATCHES; batch++) {
    it(`batch ${batch}`, async () => {
      const queue = HELMS.flatMap((helm) =>
        fc
          .sample(CASES, { seed: 1000 * helm, numRuns: batch * CASES_IN_A_BATCH, unbiased: true })
          .slice(-CASES_IN_A_BATCH)
          .map((drawn) => [helm, drawn]),
      );
      const failures = [];
      const work = async () => {
        for (let next = queue.shift(); next; next = queue.shift()) {
          const ending = await play(...next, cluster).catch(({ message, actual, expected }) => {
            // Mocha would tell only after the last batch.
            console.log(`${message}\n${JSON.stringify({ actual, expected })}\n`);
            failures.push(message.split('\n')[0]);
            return 'a broken promise';
          });
          const key = `Helm ${next[0]}: ${ending}`;
          tally[key] = (tally[key] ?? 0) + 1;
        }
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
      console.log(`so far: ${JSON.stringify(tally)}`);
      expect(failures).to.have.length(0);
    });
  }
});
