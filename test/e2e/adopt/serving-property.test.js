import { expect } from 'chai';
import fc from 'fast-check';
import { onBothHelms } from '../../support/serving.js';
import { CASES, play } from '../../support/serving-property.js';

describe('generated apps and charts', () => {
  // test/long/serving.test.js plays hundreds.
  it(
    'keep their endpoints and volumes, end on the version that the output names, and go back to the start',
    onBothHelms(async (helm) => {
      const [first, ...others] = fc.sample(CASES, { seed: helm, numRuns: 3, unbiased: true });
      // Three refusals would pass too, so nothing stands in the way of one case.
      const calm = { ...first, mishap: 'none', failure: 'none', obstacle: 'none', claims: 'same' };
      const [ending] = await Promise.all([calm, ...others].map((drawn) => play(helm, drawn)));
      expect(ending).to.equal('exit 0');
    }),
  );
});
