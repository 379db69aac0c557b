import { expect } from 'chai';
import fc from 'fast-check';
import { Cluster } from '../support/cluster.js';
import { cleanUp, HELMS } from '../support/scenario.js';
import { CASES, play } from '../support/serving-property.js';

/** 300 cases on each Helm, in batches that are seeded with their number. `--grep 'batch 7$'` repeats one. */
const BATCHES = 10;
const CASES_IN_A_BATCH = 30;
const AT_ONCE = 8;

describe('many generated apps and charts', function () {
  this.timeout(0);
  const tally = {};

  for (let batch = 1; batch <= BATCHES; batch++) {
    it(`keep their endpoints and volumes, batch ${batch}`, async () => {
      const cluster = await (await Cluster.start({ audit: false, stock: false })).runPods();
      const queue = HELMS.flatMap((helm) =>
        fc
          .sample(CASES, { seed: 1000 * helm + batch, numRuns: CASES_IN_A_BATCH, unbiased: true })
          .map((drawn) => [helm, drawn]),
      );
      const failures = [];
      const work = async () => {
        for (let next = queue.shift(); next; next = queue.shift()) {
          const ending = await play(...next, cluster).catch(({ message }) => {
            // Mocha would tell only after the last batch.
            console.log(message);
            failures.push(message.split('\n')[0]);
            return 'a broken promise';
          });
          const key = `Helm ${next[0]}: ${ending}`;
          tally[key] = (tally[key] ?? 0) + 1;
        }
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
      await cleanUp();
      await cluster.stop();
      console.log(`so far: ${JSON.stringify(tally)}`);
      expect(failures).to.eql([]);
    });
  }
});
