import { expect } from 'chai';
import fc from 'fast-check';
import { addressesOf } from '../../../src/objects/apps/addresses.js';
import { partsNeeded, partsOf } from '../../../src/objects/apps/parts.js';
import { providedBy, referencesOf } from '../../../src/objects/apps/references.js';
import { valuesFromSecrets } from '../../../src/objects/apps/secret-values.js';
import * as typed from '../../../src/objects/typed.js';
import { renamedContainers } from '../../../src/objects/workloads/containers.js';
import { relabelling } from '../../../src/objects/workloads/labels.js';
import { claimsOf, isEndpointOf, missesPort, servicePortsOf } from '../../../src/objects/workloads/pods.js';
import { rolloutProblem, rollsAllAtOnce } from '../../../src/objects/workloads/rollout.js';
import { fitsNode } from '../../../src/objects/workloads/scheduling.js';
import { mountsOf, movedData, storageOf } from '../../../src/objects/workloads/volumes.js';
import * as workloads from '../../../src/objects/workloads/workloads.js';
import { crd, deployment, roleBinding, service } from '../../support/objects.js';

const TERM = { key: 'zone', operator: 'In', values: ['a'] };
const SET = {
  ...deployment('db', {
    replicas: 2,
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 0, maxUnavailable: '50%' } },
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { resources: { requests: { storage: '1Gi' } } } }],
    container: {
      command: ['db'],
      args: ['--data-dir', '/data'],
      ports: [{ name: 'sql', containerPort: 5432 }],
      env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }],
      envFrom: [{ prefix: 'DB_', secretRef: { name: 'db' } }],
      resources: { requests: { cpu: '1' } },
      volumeMounts: [
        { name: 'data', mountPath: '/data' },
        { name: 'tls', mountPath: '/tls', subPath: 'key' },
      ],
    },
    pod: {
      volumes: [
        { name: 'tls', secret: { secretName: 'db', items: [{ key: 'password', path: 'key' }] } },
        { name: 'all', projected: { sources: [{ configMap: { name: 'db' } }] } },
        { name: 'backup', persistentVolumeClaim: { claimName: 'backup' } },
      ],
      nodeSelector: { zone: 'a' },
      tolerations: [{ key: 'db', operator: 'Exists' }],
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [TERM] }] },
        },
      },
    },
  }),
  kind: 'StatefulSet',
};
const SERVICE = service('db', { type: 'LoadBalancer', ports: [{ name: 'sql', port: 5432, targetPort: 5433 }] });
const inNetworking = (kind, spec) => ({ apiVersion: 'networking.k8s.io/v1', kind, metadata: { name: 'db' }, spec });
const OBJECTS = [
  SET,
  SERVICE,
  crd('example.test'),
  roleBinding('db', 'db', [{ kind: 'ServiceAccount', name: 'db' }]),
  inNetworking('Ingress', { rules: [{ host: 'db.test', http: { paths: [{ path: '/' }] } }], tls: [{ hosts: ['a'] }] }),
  inNetworking('NetworkPolicy', {
    podSelector: { matchExpressions: [TERM] },
    ingress: [{ from: [{ podSelector: {} }] }],
  }),
];
const NODE = { metadata: { name: 'n', labels: { zone: 'a' } }, spec: { taints: [{ key: 'db' }] } };

const pathsIn = (value) =>
  typeof value === 'object'
    ? Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])])
    : [];

function spoiled(object, edits) {
  const copy = structuredClone(object);
  for (const [path, junk] of edits) {
    const holder = path.slice(0, -1).reduce((value, key) => value?.[key], copy);
    if (typeof holder === 'object' && holder !== null) holder[path.at(-1)] = structuredClone(junk);
  }
  return copy;
}

/** All that judges a render, before any server has seen it. */
function judge(ref, object) {
  const pod = workloads.podSpecOf(ref, object);
  const template = workloads.podTemplateOf(ref, object);
  const data = new Map([['password', 'x']]);
  const useOf = (one) => ({
    mounts: mountsOf(ref, one),
    containers: workloads.containersOf(ref, one),
    files: [],
    dataOf: () => data,
  });
  return [
    ...Object.values(typed).map((read) => read(object)),
    ...workloads.podSelectorsOf(ref, object).map((selector) => workloads.selects(selector, { zone: 'a' })),
    ...servicePortsOf(object).map((port) => missesPort(SET.spec.template, port, object)),
    [addressesOf(ref, object), referencesOf(ref, object), providedBy(ref, object), partsOf(object)],
    [partsNeeded(ref, object, { apiVersion: 'v1', kind: 'Secret', name: 'db' }), claimsOf(template)],
    [valuesFromSecrets(ref, object, () => data), storageOf(ref, object), movedData(useOf(SET), useOf(object))],
    [isEndpointOf(SERVICE, template), isEndpointOf(object, SET.spec.template), fitsNode(pod, NODE)],
    [rolloutProblem(ref, object), rollsAllAtOnce(ref, object, 1), relabelling(ref, SET, object)],
    renamedContainers({ write: { ref, desired: object }, before: SET, after: object }),
  ];
}

describe('reading an object by its type', () => {
  for (const [what, spec, expected] of [
    ['a null list', { containers: null }, {}],
    ['a map in the place of a list', { containers: [{ ports: {} }] }, { containers: [{}] }],
    ['a list in the place of a map', { nodeSelector: [], affinity: [] }, {}],
    ['items that are no maps', { volumes: [null, 'a', { name: 'v' }] }, { volumes: [{ name: 'v' }] }],
    [
      'a number in the place of a text',
      { nodeName: 1, nodeSelector: { a: 1, b: '1' } },
      { nodeName: '1', nodeSelector: { a: '1', b: '1' } },
    ],
    ['a null in a map of texts', { nodeSelector: { a: null } }, { nodeSelector: { a: '' } }],
    [
      'a text in the place of a number',
      { containers: [{ ports: [{ containerPort: '80' }] }] },
      { containers: [{ ports: [{ containerPort: 80 }] }] },
    ],
    ['a text in the place of a spec', 'none', {}],
    ['a field that the shape does not name', { constructor: null, os: 1 }, { constructor: null, os: 1 }],
    [
      'a quantity that is a number',
      { containers: [{ resources: { limits: { cpu: 0.5, memory: 2n ** 60n } } }] },
      { containers: [{ resources: { limits: { cpu: '0.5', memory: '1152921504606846976' } } }] },
    ],
  ])
    it(`copes with ${what}`, () => expect(typed.podSpec({ spec })).to.eql(expected));

  it('loses nothing of a valid object', () => {
    expect(typed.workloadSpec(SET)).to.eql(SET.spec);
    expect(typed.podSpec(SET.spec.template)).to.eql(SET.spec.template.spec);
    expect(typed.serviceSpec(SERVICE)).to.eql(SERVICE.spec);
  });

  it('lets nothing crash on, or change, a render whose fields are null or of other types', () => {
    const junk = fc.constantFrom(null, {}, [], [null], [[]], [{}], '', 'constructor', 0, -1, true, { name: null });
    const cases = fc
      .constantFrom(SET, SET, SET, ...OBJECTS)
      .chain((object) =>
        fc.tuple(fc.constant(object), fc.array(fc.tuple(fc.constantFrom(...pathsIn(object)), junk), { maxLength: 4 })),
      );
    const holds = ([object, edits]) => {
      const render = spoiled(object, edits);
      judge({ apiVersion: object.apiVersion, kind: object.kind, namespace: 'shop', name: 'db' }, render);
      expect(render).to.eql(spoiled(object, edits));
    };
    fc.assert(fc.property(cases, holds), { seed: 30, numRuns: 1000 });
  });
});
