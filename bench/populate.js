import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ok } from '../test/support/exec.js';
import { configMap, deployment, secret, service } from '../test/support/objects.js';
import { RELEASE, times } from './objects.js';

/** Each namespace has this many objects: half applied with kubectl, and half in a release. */
export const PER_NAMESPACE = 200;
const MAX_TRANSACTION = 128;

const nameOf = (index) => `bench-${String(index).padStart(6, '0')}`;
const base64 = (text) => Buffer.from(text, 'latin1').toString('base64');
const bytesOf = (text) => Buffer.from(text, 'base64').toString('latin1');

function apps(prefix, amount) {
  return times(amount / 5, (index) => {
    const name = `${prefix}-${index}`;
    const labels = { app: name };
    const container = {
      envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
      ports: [{ containerPort: 80 }],
    };
    return [
      { ...deployment(name, { container }), metadata: { name, labels } },
      // Headless, so that copies need no address of their own.
      { ...service(name, { clusterIP: 'None' }), metadata: { name, labels } },
      configMap(name, { labels }, { host: name, port: '8080', level: 'info' }),
      secret(name, { labels }),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels } },
    ];
  }).flat();
}

/**
 * Fills one namespace with kubectl and Helm, and returns a function that copies it until there are this many. The copies
 * go straight into the throwaway cluster's etcd, in the server's own encoding: through the API it would take minutes.
 */
export async function populate(user, perNamespace = PER_NAMESPACE) {
  const { cluster } = user;
  const first = await user.addNamespace(nameOf(0));
  await Promise.all([
    user.apply(apps('applied', perNamespace / 2), ['-n', first]),
    ok(user.helm(['install', RELEASE, user.chart(apps('released', perNamespace / 2)), '-n', first])),
  ]);
  const [, url] = /advertise.client.urls\W+(http:\/\/127\.0\.0\.1:\d+)/i.exec(
    readFileSync(cluster.path('etcd.log'), 'utf8'),
  );
  const etcd = async (method, body) => {
    const reply = await fetch(`${url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`etcd: ${await reply.text()}`);
    return reply.json();
  };
  const { kvs } = await etcd('range', { key: base64('/registry/'), range_end: base64('/registry0') });
  const originals = kvs
    .map(({ key, value }) => ({ key: bytesOf(key), value: bytesOf(value) }))
    .filter(({ key }) => key.includes(first) && !key.includes('sh.helm.release'));
  const records = (namespace) => `/api/v1/namespaces/${namespace}/secrets`;
  const { body: record } = await cluster.request('GET', `${records(first)}/sh.helm.release.v1.${RELEASE}.v1`);
  const stored = gunzipSync(Buffer.from(bytesOf(record.data.release), 'base64')).toString();

  const copy = async (namespace) => {
    // Protobuf counts bytes, so each replacement is as long as what it replaces.
    const puts = originals.map(({ key, value }) => ({
      request_put: {
        key: base64(key.replace(first, namespace)),
        value: base64(
          value.replaceAll(first, namespace).replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/, randomUUID()),
        ),
      },
    }));
    while (puts.length > 0) await etcd('txn', { success: puts.splice(0, MAX_TRANSACTION) });
    const { status, body } = await cluster.request('POST', records(namespace), {
      type: record.type,
      metadata: { name: record.metadata.name, labels: record.metadata.labels },
      data: { release: base64(gzipSync(stored.replaceAll(first, namespace)).toString('base64')) },
    });
    if (status >= 300) throw new Error(`${namespace}: ${body.message}`);
  };
  let made = 1;
  return (namespaces) =>
    Promise.all(
      times(4, async () => {
        while (made < namespaces) await copy(nameOf(made++));
      }),
    );
}
