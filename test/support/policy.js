import { until } from './exec.js';
import { deployment } from './objects.js';

const API = '/apis/admissionregistration.k8s.io/v1';
const NAME = 'forbidden-version';
const MERGE = 'application/merge-patch+json';

const POLICY = {
  metadata: { name: NAME },
  spec: {
    matchConstraints: {
      namespaceSelector: { matchExpressions: [{ key: NAME, operator: 'Exists' }] },
      resourceRules: [
        {
          apiGroups: ['apps'],
          apiVersions: ['v1'],
          operations: ['CREATE', 'UPDATE'],
          resources: ['deployments', 'statefulsets', 'daemonsets'],
        },
      ],
    },
    variables: [{ name: 'image', expression: `'app:' + namespaceObject.metadata.labels['${NAME}']` }],
    validations: [
      {
        // The old version is forbidden only in a new workload, so that the one which runs it can still be updated.
        expression: [
          'object.spec.template.spec.containers.all(c, c.image != variables.image)',
          "oldObject != null && variables.image == 'app:1'",
        ].join(' || '),
        message: 'this version is forbidden',
      },
    ],
  },
};

/** From now on, the server takes no new workload with `app:VERSION` in the user's namespace. */
export async function forbidVersion({ cluster, namespace }, version) {
  await cluster.request('POST', `${API}/validatingadmissionpolicies`, POLICY);
  const binding = { metadata: { name: NAME }, spec: { policyName: NAME, validationActions: ['Deny'] } };
  await cluster.request('POST', `${API}/validatingadmissionpolicybindings`, binding);
  await cluster.request(
    'PATCH',
    `/api/v1/namespaces/${namespace}`,
    { metadata: { labels: { [NAME]: version } } },
    MERGE,
  );
  const probe = deployment('probe', { container: { image: `app:${version}` } });
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments?dryRun=All`;
  await until('the policy', async () => (await cluster.request('POST', path, probe)).status >= 400);
}

/** Gives the namespace a quota, and waits until its controller has counted. */
export async function limit({ cluster, namespace }, hard) {
  const path = `/api/v1/namespaces/${namespace}/resourcequotas`;
  await cluster.request('POST', path, { metadata: { name: 'limit' }, spec: { hard } });
  await until('the quota', async () => (await cluster.request('GET', `${path}/limit`)).body.status.used);
}
