import { closeSync, mkdtempSync, openSync, readFileSync, readSync, statSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { tsImport } from 'tsx/esm/api';
import { KUBERNETES, tool } from './tools.js';

// The demo and the benchmark run under plain Node, which cannot import the source.
const { ControlPlane, freePorts } = await tsImport(
  '../../src/features/rehearse/sandbox/control-plane.ts',
  import.meta.url,
);

const { startControllers } = await tsImport('../../src/features/rehearse/sandbox/controllers.ts', import.meta.url);

export { freePorts };

/** Logged on arrival, so a request is in the log before its sender has the reply. */
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete', 'Panic'],
  rules: [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }],
};

/** The control plane that `rehearse` starts, with an audit log and a client of its own. */
export class Cluster {
  folder = mkdtempSync(join(tmpdir(), 'adopt-cluster-'));
  #plane;
  #nodes;
  #agent = new https.Agent({ keepAlive: true, maxSockets: 16 });

  /** With `stock: false` it costs less, and is no longer fit for measurements. */
  static async start(options) {
    const cluster = new Cluster();
    await cluster.#start(options);
    return cluster;
  }

  path(name) {
    return join(this.folder, name);
  }

  async #start({ audit = true, stock = true } = {}) {
    writeFileSync(this.path('policy.json'), JSON.stringify(AUDIT_POLICY));
    const flags = {
      'allow-privileged': true,
      // On by default from 1.30.
      ...(KUBERNETES.startsWith('1.29') && {
        'feature-gates': 'ValidatingAdmissionPolicy=true',
        'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
      }),
      ...(audit && {
        'audit-policy-file': this.path('policy.json'),
        'audit-log-path': this.path('audit.log'),
        'audit-log-maxsize': 10000,
      }),
    };
    this.#plane = new ControlPlane(this.folder, {
      etcd: tool('etcd'),
      apiserver: tool('kube-apiserver'),
      flags,
      stock,
    });
    await this.#plane.start();
    ({ server: this.server, token: this.token, caFile: this.caFile } = this.#plane);
  }

  /** Starts the controllers and two simulated nodes. A pod whose image has the word "broken" never gets ready, or fails. */
  async runPods() {
    this.#nodes = await startControllers(this.#plane, tool('kube-controller-manager'), {
      nodes: 2,
      startMs: 300,
      fails: ({ spec }) => spec.containers.some(({ image }) => image.includes('broken')),
      waitsFor: ({ name }) => name !== 'kube-root-ca.crt',
      more: ['resourcequota'],
    });
    return this;
  }

  /** Calls `onEvent(type, object)` for all that a collection has, and for each change, until the signal. */
  async watch(path, onEvent, signal) {
    const { body } = await this.request('GET', path);
    for (const item of body.items) onEvent('ADDED', item);
    const response = await this.#plane.request(
      'GET',
      `${path}?watch=1&resourceVersion=${body.metadata.resourceVersion}`,
      { signal },
    );
    createInterface({ input: response })
      .on('line', (line) => {
        const { type, object } = JSON.parse(line);
        onEvent(type, object);
      })
      .on('error', () => {});
  }

  /** Starts a tool that ends with the cluster at the latest. */
  launch(name, flags) {
    return this.#plane.launch(tool(name), flags);
  }

  /** A request as the administrator: `{status, body}`. */
  request(method, path, body, contentType = 'application/json') {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': contentType, 'user-agent': 'test' };
    return new Promise((resolve, reject) => {
      const outgoing = https
        .request(
          this.server + path,
          { method, headers, agent: this.#agent, ca: readFileSync(this.caFile) },
          async (response) => {
            const text = Buffer.concat(await response.toArray()).toString();
            resolve({ status: response.statusCode, body: text.startsWith('{') ? JSON.parse(text) : text });
          },
        )
        .on('error', (error) => {
          // The server closes a connection after 90 idle seconds, and may do so just as it is used again.
          if (outgoing.reusedSocket && error.code === 'ECONNRESET')
            resolve(this.request(method, path, body, contentType));
          else reject(error);
        })
        .end(body && JSON.stringify(body));
    });
  }

  /** A kubeconfig with the one context `name`. */
  kubeconfig({ name = 'test', namespace, ...overrides } = {}) {
    return this.#plane.kubeconfig(name, namespace, overrides);
  }

  /** Returns a function that gives the audit events from now on. */
  watchAudit() {
    const file = this.path('audit.log');
    const start = statSync(file).size;
    return () => {
      const bytes = Buffer.alloc(statSync(file).size - start);
      const descriptor = openSync(file, 'r');
      readSync(descriptor, bytes, 0, bytes.length, start);
      closeSync(descriptor);
      return bytes
        .toString()
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    };
  }

  stop() {
    this.#nodes?.stop();
    this.#agent.destroy();
    return this.#plane.stop();
  }
}

let shared;

let withPods;

/** A second cluster, whose pods get ready. The tests on the first count every write in theirs. */
export function clusterWithPods() {
  withPods ??= Cluster.start({ audit: false, stock: false }).then((cluster) => cluster.runPods());
  return withPods;
}

/** The one cluster of a test run, started by the first test that needs it. */
export function sharedCluster() {
  shared ??= Cluster.start({ stock: false });
  return shared;
}
