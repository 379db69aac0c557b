import { helmMarks } from '../test/support/objects.js';

export const RELEASE = 'bench';
export const CONCURRENCY = 16;

const COLLECTIONS = {
  ConfigMap: (namespace) => `/api/v1/namespaces/${namespace}/configmaps`,
  Secret: (namespace) => `/api/v1/namespaces/${namespace}/secrets`,
  Service: (namespace) => `/api/v1/namespaces/${namespace}/services`,
  Deployment: (namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments`,
};

export const times = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

export const configMaps = (amount) =>
  times(amount, (index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `cm-${index}`, labels: { app: 'bench' } },
    data: { host: `service-${index}`, port: '8080', level: 'info' },
  }));

export const secrets = (amount) =>
  times(amount, (index) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `secret-${index}` },
    data: { token: Buffer.alloc(48, index).toString('base64') },
  }));

function schema(depth) {
  const description = 'Selects the objects that this setting applies to. When it is empty, the default is used.';
  if (depth === 0) return { type: 'string', description, maxLength: 253 };
  const properties = Object.fromEntries(times(3, (index) => [`field${index}`, schema(depth - 1)]));
  const object = { type: 'object', description, required: ['field0'], properties };
  return depth % 2 ? object : { type: 'array', description, items: object };
}

/** A CRD with `sections` nested schemas, each of a few kilobytes. */
export function crd(index, sections) {
  const spec = { type: 'object', properties: Object.fromEntries(times(sections, (at) => [`section${at}`, schema(3)])) };
  const openAPIV3Schema = { type: 'object', properties: { spec } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `things.g${index}.bench.test` },
    spec: {
      group: `g${index}.bench.test`,
      scope: 'Namespaced',
      names: { kind: 'Thing', plural: 'things' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

async function send({ cluster, namespace }, objects, request) {
  const queue = objects.values();
  const work = async () => {
    for (const object of queue) {
      const { status, body } = await cluster.request(...request(COLLECTIONS[object.kind](namespace), object));
      if (status >= 300) throw new Error(`${object.kind}/${object.metadata.name}: ${status} ${body.message}`);
    }
  };
  await Promise.all(times(CONCURRENCY, work));
}

/** Creates objects as `kubectl apply` leaves them, in a fraction of its time. */
export function createApplied(user, objects) {
  return send(user, objects, (path, object) => {
    const metadata = { ...object.metadata, annotations: {}, namespace: user.namespace };
    const applied = `${JSON.stringify({ ...object, metadata })}\n`;
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': applied };
    return [
      'POST',
      `${path}?fieldManager=kubectl-client-side-apply`,
      { ...object, metadata: { ...metadata, annotations } },
    ];
  });
}

export function remove(user, objects) {
  return send(user, objects, (path, { metadata }) => ['DELETE', `${path}/${metadata.name}`]);
}

/** Fails unless the server shows this many ConfigMaps with all the marks of the release. */
export async function expectOwned({ cluster, namespace }, amount) {
  const { body } = await cluster.request('GET', COLLECTIONS.ConfigMap(namespace));
  const marks = Object.entries(helmMarks(RELEASE, namespace));
  const owned = body.items.filter(({ metadata }) =>
    marks.every(([field, map]) => Object.entries(map).every(([key, value]) => metadata[field]?.[key] === value)),
  );
  if (owned.length !== amount) throw new Error(`${owned.length} ConfigMaps are owned, not ${amount}`);
}

/** Fails unless a run printed this. */
export const says = (text) => (result) => {
  if (!result.output.includes(text)) throw new Error(`expected "${text}" in:\n${result.output.slice(-2000)}`);
};
