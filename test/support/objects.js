import { until } from './exec.js';

/** Small manifests for tests. The second argument is merged into `metadata`. */

export const configMap = (name, metadata = {}, data = { key: 'value' }) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

export const configMaps = (amount, prefix = 'cm') =>
  Array.from({ length: amount }, (_, index) => configMap(`${prefix}-${index}`));

export const secret = (name, metadata = {}, stringData = { password: 'hunter2-live' }) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, ...metadata },
  stringData,
});

export const service = (name, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
});

export function deployment(name, { labels = { app: name }, container, pod, ...spec } = {}) {
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'app', image: 'app:1', ...container }], ...pod },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template, ...spec },
  };
}

export const rbacObject = (kind, name, fields) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name },
  ...fields,
});

export const roleBinding = (name, role, subjects = []) =>
  rbacObject('RoleBinding', name, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: role },
    subjects,
  });

/** A Role with these rules, bound to one user or service account. */
export const grant = (name, user, rules) => [
  rbacObject('Role', name, { rules }),
  roleBinding(name, name, [{ kind: 'User', name: user }]),
];

export const helmMarks = (name, namespace) => ({
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
});

/** The server refuses this Service, so a chart that holds it fails part-way through being applied. */
export const failing = service('zz-invalid', { ports: [{ port: 99999 }] });

/** Its plural cannot be guessed from its kind. */
export function crd(group, scope = 'Namespaced') {
  const properties = {
    size: { type: 'integer', minimum: 0 },
    colour: { type: 'string' },
    mode: { type: 'string', default: 'auto' },
    zone: { type: 'string', 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'is immutable' }] },
  };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `gadgetry.${group}` },
    spec: {
      group,
      scope,
      names: { kind: 'Widget', plural: 'gadgetry' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

export const widget = (name, spec = { size: 1 }, group = 'shared.test') => ({
  apiVersion: `${group}/v1`,
  kind: 'Widget',
  metadata: { name },
  spec,
});

export async function installCrd(user, definition = crd('shared.test')) {
  await user.apply(definition);
  await until('the CRD', async () => {
    const { group } = definition.spec;
    const { body } = await user.cluster.request('GET', `/apis/${group}/v1`);
    return body.resources?.length;
  });
}

export const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });

export const claim = (name, spec) =>
  object('v1', 'PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });

/** The options of a `deployment` that mounts this claim. */
export const mounting = (claimName, mount, container) => ({
  container: { volumeMounts: [{ name: 'data', mountPath: '/data', ...mount }], ...container },
  pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] },
});

/** The options of a `deployment` whose variable PASSWORD comes from this Secret. */
export const reading = (name, key = 'password', more) => ({
  container: { env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name, key, ...more } } }] },
});

export const budget = (name, matchLabels = { app: 'web' }) =>
  object('policy/v1', 'PodDisruptionBudget', name, { spec: { maxUnavailable: 1, selector: { matchLabels } } });

export const networkPolicy = (name, matchLabels) =>
  object('networking.k8s.io/v1', 'NetworkPolicy', name, { spec: { podSelector: { matchLabels } } });

export const ingress = (name, host, spec) =>
  object('networking.k8s.io/v1', 'Ingress', name, { spec: { rules: [{ host }], ...spec } });

/** The workload with more labels on its pods than it selects by. */
export const withPodLabels = (workload, labels) => {
  const copy = structuredClone(workload);
  copy.spec.template.metadata = { labels: { ...copy.spec.template.metadata.labels, ...labels } };
  return copy;
};
