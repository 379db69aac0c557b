import fc from 'fast-check';
import { sharedCluster } from '../../support/cluster.js';
import { CASES, play, prepareCluster } from '../../support/differential.js';
import { HELMS } from '../../support/scenario.js';

describe('the dry run is the real run', () => {
  before(async () => prepareCluster(await sharedCluster()));

  for (const helm of HELMS)
    for (const [index, drawn] of fc.sample(CASES, { seed: helm, numRuns: 4, unbiased: true }).entries())
      it(`for the generated case ${index + 1}: Helm ${helm}`, () => play(helm, drawn));
});
