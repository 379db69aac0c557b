import fc from 'fast-check';
import { sharedCluster } from '../../support/cluster.js';
import { CASES, play, prepareCluster } from '../../support/differential.js';
import { HELMS } from '../../support/scenario.js';

const LEFT_BY_A_FAILED_REVISION = {
  'a key that a failed revision has set by stringData': {
    adopted: false,
    methods: ['server', 'server'],
    hasFailed: true,
    objects: [
      {
        plural: 'secrets',
        old: { keys: ['b', 'c'], value: 'second-value', part: 'stringData' },
        failed: { keys: ['a', 'b'], value: 'second-value', part: 'stringData' },
        next: { keys: ['b', 'c'], value: 'second-value', part: 'data' },
        edits: [],
      },
    ],
  },
  'a pull secret that a failed revision has named': {
    adopted: false,
    methods: ['server', 'server'],
    hasFailed: true,
    objects: [
      {
        plural: 'deployments',
        old: {
          image: 'app:1',
          imagePullSecrets: [{}],
          volumes: [{ name: 't-v', emptyDir: {} }],
          strategy: { type: 'Recreate' },
        },
        failed: {
          image: 'app:1',
          imagePullSecrets: [{ name: 't-pull' }],
          volumes: [{ name: 't-v', configMap: { name: 't-cm', optional: true } }],
        },
        next: {
          image: 'app:1',
          imagePullSecrets: [{}],
          volumes: [{ name: 't-v', emptyDir: {} }],
          strategy: { type: 'Recreate' },
        },
        edits: [],
      },
    ],
  },
};

describe('the dry run is the real run', () => {
  before(async () => prepareCluster(await sharedCluster()));

  for (const helm of HELMS)
    for (const [index, drawn] of fc.sample(CASES, { seed: helm, numRuns: 4, unbiased: true }).entries())
      it(`for the generated case ${index + 1}: Helm ${helm}`, () => play(helm, drawn));

  for (const [name, drawn] of Object.entries(LEFT_BY_A_FAILED_REVISION)) it(`for ${name}`, () => play(4, drawn));
});
