import fc from 'fast-check';
import { Cluster } from '../support/cluster.js';
import { promisesHold } from '../support/model/sequences.js';
import { stageFor } from '../support/model/world.js';
import { HELMS } from '../support/scenario.js';

/**
 * 500 sequences on each Helm, in batches that are seeded with their number. `--grep 'batch 7$'` repeats one. A failure
 * is shrunk, and printed at once: Mocha would tell only after the last batch.
 */
const BATCHES = 20;
const SEQUENCES = 25;

describe('many random sequences', function () {
  this.timeout(0);
  let cluster;
  const stages = [];
  before(async () => {
    cluster = await Cluster.start({ audit: false, stock: false });
    for (const helm of HELMS) stages.push(await stageFor(helm, cluster));
  });
  after(() => cluster.stop());

  async function play(stage, batch) {
    const helm = stage.user.major;
    const details = await fc.check(promisesHold(stage, 8), {
      seed: 1000 * helm + batch,
      numRuns: SEQUENCES,
      unbiased: true,
    });
    const verdict = details.failed
      ? `${fc.defaultReportMessage(details)}\n${details.errorInstance?.message}`
      : `steps so far: ${JSON.stringify(stage.tally)}`;
    console.log(`Helm ${helm}, batch ${batch}: ${details.numRuns} sequences; ${verdict}`);
    return details.failed ? [`Helm ${helm}: ${verdict}`] : [];
  }

  for (let batch = 1; batch <= BATCHES; batch++) {
    it(`keep every promise, batch ${batch}`, async () => {
      const failures = (await Promise.all(stages.map((stage) => play(stage, batch)))).flat();
      if (failures.length > 0) throw new Error(failures.join('\n\n'));
    });
  }
});
