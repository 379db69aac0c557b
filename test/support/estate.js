import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ok } from './exec.js';
import { configMap, deployment, rbacObject, roleBinding, secret, service } from './objects.js';
import { toYaml } from './scenario.js';
import { tool } from './tools.js';

export const PASSWORD = 'hunter2-live';

export const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
export const account = (name, fields) => object('v1', 'ServiceAccount', name, fields);
export const labelled = (one, labels) => ({ ...one, metadata: { ...one.metadata, labels } });

export function ingress(name, host, ...services) {
  const backend = (to) => ({
    path: `/${to}`,
    pathType: 'Prefix',
    backend: { service: { name: to, port: { number: 80 } } },
  });
  return object('networking.k8s.io/v1', 'Ingress', name, {
    spec: { tls: [{ hosts: [host] }], rules: [{ host, http: { paths: services.map(backend) } }] },
  });
}

export const budget = (name, app) =>
  object('policy/v1', 'PodDisruptionBudget', name, { spec: { maxUnavailable: 1, selector: { matchLabels: { app } } } });

/** The app `web`. Only its Deployment and its Service have its label. */
export function webApp(namespace) {
  const container = {
    image: 'registry.test/shop:1.4',
    env: [
      { name: 'ZONE', value: 'eu' },
      { name: 'DB_HOST', value: 'legacy-db:5432' },
    ],
    envFrom: [
      { configMapRef: { name: 'settings' } },
      { secretRef: { name: 'login' } },
      { configMapRef: { name: 'common' } },
    ],
    resources: { limits: { memory: '256Mi' } },
  };
  const pod = { serviceAccountName: 'runner', initContainers: [{ name: 'migrate', image: container.image }] };
  const nightly = {
    restartPolicy: 'Never',
    containers: [{ name: 'run', image: container.image, envFrom: [container.envFrom[1]] }],
  };
  const subjects = [{ kind: 'ServiceAccount', name: 'runner', namespace }];
  return [
    labelled(deployment('web', { replicas: 2, container, pod }), { app: 'web' }),
    labelled(service('web'), { app: 'web' }),
    configMap('settings', {}, { LEVEL: 'info', 'app.conf': 'listen 80\n' }),
    secret('login'),
    account('runner'),
    rbacObject('Role', 'reader', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
    roleBinding('reads', 'reader', subjects),
    rbacObject('ClusterRole', `nodes-${namespace}`, {
      rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }],
    }),
    rbacObject('ClusterRoleBinding', `nodes-${namespace}`, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: `nodes-${namespace}` },
      subjects,
    }),
    ingress('front', 'shop.test', 'web'),
    budget('keep-one', 'web'),
    service('legacy-db', { type: 'ExternalName', externalName: 'db.test', selector: undefined }),
    object('batch/v1', 'CronJob', 'nightly', {
      spec: { schedule: '0 0 30 2 *', jobTemplate: { spec: { template: { spec: nightly } } } },
    }),
  ];
}

/** A second app, and the ConfigMap that it shares with `web`. */
export const apiApp = () => [
  deployment('api', { replicas: 1, container: { envFrom: [{ configMapRef: { name: 'common' } }] } }),
  service('api'),
  configMap('common'),
];

export function filesOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

export function editFile(path, from, to) {
  const text = readFileSync(path, 'utf8');
  if (!text.includes(from)) throw new Error(`${path} lacks ${from}:\n${text}`);
  writeFileSync(path, text.replace(from, to));
}

/** Puts helmfile on the user's PATH, where it asks nobody for a newer version. */
export function useHelmfile(user) {
  symlinkSync(tool('helmfile'), user.path('bin', 'helmfile'));
  user.env.HELMFILE_UPGRADE_NOTICE_DISABLED = 'true';
}

/** Builds this overlay of the folder `base` with kustomize, and applies it. */
export async function applyOverlay(user, namespace, overlay, resources = []) {
  const folder = `overlays/${namespace}`;
  user.write(`${folder}/own.yaml`, toYaml(resources));
  user.write(
    `${folder}/kustomization.yaml`,
    toYaml({ namespace, resources: ['../../base', ...(resources.length > 0 ? ['own.yaml'] : [])], ...overlay }),
  );
  await user.apply((await ok(user.run(tool('kustomize'), ['build', folder]))).stdout, ['-n', namespace]);
}

/** Runs each command that a message offers on a line of its own, and gives the results. */
export async function pasteAll(user, message) {
  const results = [];
  for (const line of message.split('\n').filter((one) => /^ {2}(?:kubectl|helmfile) /.test(one)))
    results.push(await ok(user.run('sh', ['-c', line])));
  return results;
}
