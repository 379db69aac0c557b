import { expect } from 'chai';
import fc from 'fast-check';
import { onBothHelms } from '../support/serving.js';
import { CASES, play } from '../support/serving-property.js';

describe('generated apps and charts', () => {
  // test/long/serving.test.js plays hundreds.
  it(
    'keep their endpoints and volumes, end on the version that the output names, and go back to the start',
    onBothHelms(async (helm) => {
      const endings = await Promise.all(
        fc.sample(CASES, { seed: helm, numRuns: 3, unbiased: true }).map((drawn) => play(helm, drawn)),
      );
      expect(endings.join()).to.include('exit 0');
    }),
  );
});
