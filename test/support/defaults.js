import { crd, deployment, roleBinding, service } from './objects.js';

const withContainer = (container) => deployment('a', { container });
const CONTAINER = ['spec', 'template', 'spec', 'containers', 0];
const RESTARTED = 'kubectl.kubernetes.io/restartedAt';
const restarted = deployment('a');
restarted.spec.template.metadata.annotations = { [RESTARTED]: '2024-01-01T00:00:00Z' };
const definition = crd('defaults.test');
const withNames = (names) => ({
  ...definition,
  spec: { ...definition.spec, names: { ...definition.spec.names, ...names } },
});
const job = (spec) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'a' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app:1' }] } }, ...spec },
});
const sticky = (timeoutSeconds) =>
  service('a', { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds } } });
const TIMEOUT = ['spec', 'sessionAffinityConfig', 'clientIP', 'timeoutSeconds'];

/** An object, one of its fields, whether the server would put that value back, and whether an exported manifest keeps it. */
export const DEFAULT_CASES = [
  [withContainer({ imagePullPolicy: 'IfNotPresent' }), [...CONTAINER, 'imagePullPolicy'], true, false],
  [withContainer({ imagePullPolicy: 'Always' }), [...CONTAINER, 'imagePullPolicy'], false, true],
  [withContainer({ image: 'app', imagePullPolicy: 'Always' }), [...CONTAINER, 'imagePullPolicy'], true, false],
  [
    withContainer({ image: 'app:latest', imagePullPolicy: 'IfNotPresent' }),
    [...CONTAINER, 'imagePullPolicy'],
    false,
    true,
  ],
  [deployment('a', { replicas: 1 }), ['spec', 'replicas'], true, true],
  [deployment('a', { replicas: 2 }), ['spec', 'replicas'], false, true],
  [restarted, ['spec', 'template', 'metadata', 'annotations', RESTARTED], false, false],
  [service('a', { ports: [{ port: 80, targetPort: 80 }] }), ['spec', 'ports', 0, 'targetPort'], true, false],
  [service('a', { ports: [{ port: 80, targetPort: 8080 }] }), ['spec', 'ports', 0, 'targetPort'], false, true],
  [sticky(10_800), TIMEOUT, true, false],
  [sticky(60), TIMEOUT, false, true],
  [job({ backoffLimit: 6 }), ['spec', 'backoffLimit'], true, false],
  [job({ completions: 1, parallelism: 2 }), ['spec', 'completions'], false, true],
  [roleBinding('a', 'a'), ['roleRef', 'apiGroup'], true, true],
  [withNames({ listKind: `${definition.spec.names.kind}List` }), ['spec', 'names', 'listKind'], true, true],
  [withNames({ singular: 'thing' }), ['spec', 'names', 'singular'], false, true],
];

export const at = (object, steps) => steps.reduce((value, step) => value?.[step], object);
export const titleOf = (object, steps) => `${object.kind} ${steps.at(-1)}=${at(object, steps)}`;
