import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import https from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './exec.js';
import { KUBERNETES, tool } from './tools.js';

export async function freePorts(amount) {
  const servers = Array.from({ length: amount }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Logged on arrival, so a request is in the log before its sender has the reply. */
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete', 'Panic'],
  rules: [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }],
};

/** A throwaway etcd and kube-apiserver on loopback. There is no kubelet, so pods never run. */
export class Cluster {
  folder = mkdtempSync(join(tmpdir(), 'adopt-cluster-'));
  token = randomBytes(16).toString('hex');
  #processes = [];
  #agent = new https.Agent({ keepAlive: true, maxSockets: 16 });

  static async start(options) {
    const cluster = new Cluster();
    process.once('exit', () => cluster.stop());
    await cluster.#start(options);
    return cluster;
  }

  path(name) {
    return join(this.folder, name);
  }

  async #start({ audit = true } = {}) {
    const [client, peer, secure] = await freePorts(3);
    const [etcd, peers] = [client, peer].map((port) => `http://127.0.0.1:${port}`);
    this.server = `https://127.0.0.1:${secure}`;
    this.caFile = this.path('apiserver.crt');
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    writeFileSync(this.path('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    writeFileSync(this.path('tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    writeFileSync(this.path('policy.json'), JSON.stringify(AUDIT_POLICY));

    this.launch('etcd', {
      'data-dir': this.path('etcd'),
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
    });
    const apiserver = this.launch('kube-apiserver', {
      'etcd-servers': etcd,
      'secure-port': secure,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      // Without this, a chart's webhook or APIService makes the server dial a service IP.
      'enable-aggregator-routing': true,
      'cert-dir': this.folder,
      'token-auth-file': this.path('tokens.csv'),
      'authorization-mode': 'RBAC',
      // On by default from 1.30.
      ...(KUBERNETES.startsWith('1.29') && {
        'feature-gates': 'ValidatingAdmissionPolicy=true',
        'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
      }),
      'service-account-key-file': this.path('sa.key'),
      'service-account-signing-key-file': this.path('sa.key'),
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-cluster-ip-range': '10.96.0.0/16',
      ...(audit && {
        'audit-policy-file': this.path('policy.json'),
        'audit-log-path': this.path('audit.log'),
        'audit-log-maxsize': 10000,
      }),
    });
    await until('kube-apiserver', async () => {
      if (apiserver.exitCode !== null)
        throw new Error(
          `kube-apiserver exited:\n${readFileSync(this.path('kube-apiserver.log'), 'utf8').slice(-2000)}`,
        );
      if (!existsSync(this.caFile)) return false;
      const replies = await Promise.all(
        ['/readyz', '/api/v1/namespaces/default'].map((path) => this.request('GET', path).catch(() => ({}))),
      );
      return replies.every(({ status }) => status === 200);
    });
  }

  /** Starts a tool that ends with the cluster at the latest. */
  launch(name, flags) {
    const log = openSync(this.path(`${name}.log`), 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const env = { PATH: process.env.PATH, ETCD_UNSUPPORTED_ARCH: process.arch };
    const child = spawn(tool(name), args, {
      stdio: ['ignore', log, log],
      env: process.arch === 'x64' ? { PATH: env.PATH } : env,
    });
    closeSync(log);
    child.unref();
    this.#processes.push(child);
    return child;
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
  kubeconfig({ name = 'test', namespace, cluster, user = { token: this.token } } = {}) {
    return {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster: { server: this.server, 'certificate-authority': this.caFile, ...cluster } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    };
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
    for (const child of this.#processes.splice(0)) child.kill('SIGKILL');
    this.#agent.destroy();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

let shared;

/** The one cluster of a test run, started by the first test that needs it. */
export function sharedCluster() {
  shared ??= Cluster.start();
  return shared;
}
