import { expect } from 'chai';
import { manifestOf } from '../../../src/objects/authored/manifest.js';
import { isServerDefault } from '../../../src/objects/defaults.js';
import { at, DEFAULT_CASES, titleOf } from '../../support/defaults.js';
import { service } from '../../support/objects.js';

const pathOf = (steps) => steps.map((step) => (typeof step === 'number' ? { index: step, label: '' } : step));
const custom = (spec) => ({ apiVersion: 'serving.knative.dev/v1', kind: 'Service', metadata: { name: 'a' }, spec });
const claim = (metadata, spec) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec });

/** What a controller fills in, or what only an update keeps. The server's own answers are in `DEFAULT_CASES`. */
const OTHERS = [
  [service('a', { clusterIP: '10.0.0.1' }), ['spec', 'clusterIP'], true, false],
  [service('a', { clusterIP: 'None' }), ['spec', 'clusterIP'], true, true],
  [claim({}, { storageClassName: 'fast' }), ['spec', 'storageClassName'], true, true],
  [
    claim({ annotations: { 'pv.kubernetes.io/a': 'y' } }),
    ['metadata', 'annotations', 'pv.kubernetes.io/a'],
    true,
    false,
  ],
  [claim({ annotations: { team: 'a' } }), ['metadata', 'annotations', 'team'], false, true],
  [custom({ pods: [{ ports: [{ protocol: 'TCP' }] }] }), ['spec', 'pods', 0, 'ports', 0, 'protocol'], true, true],
  [custom({ type: 'ClusterIP' }), ['spec', 'type'], false, true],
];

describe('the table of defaults', () => {
  for (const [live, steps, comesBack, isExported] of [...DEFAULT_CASES, ...OTHERS])
    it(`takes ${titleOf(live, steps)} for ${comesBack ? 'a' : 'no'} default`, () => {
      const ref = { apiVersion: live.apiVersion, kind: live.kind, namespace: 'shop', name: 'a' };
      expect(isServerDefault(ref, live, pathOf(steps))).to.equal(comesBack);
      expect(at(manifestOf({ ...ref, live }), steps)).to.equal(isExported ? at(live, steps) : undefined);
    });
});
