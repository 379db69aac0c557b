import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf } from '../../../system/files.js';
import { killAfterOurEnd, removeAfterOurEnd } from '../../../system/watchdog.js';
import { Failure } from '../../../util/errors.js';
import { toJson } from '../../../util/json.js';

export type ProgramFlags = Record<string, string | number | boolean>;

export interface ControlPlaneOptions {
  etcd: string;
  apiserver: string;
  /** Added to kube-apiserver's flags, or in place of them. */
  flags?: ProgramFlags;
  /** Leaves etcd and Go's collector as a real cluster has them, for measurements. Otherwise nothing waits for the disk. */
  stock?: boolean;
  /** The programs get a process group of their own, so that they can outlive the terminal. */
  detached?: boolean;
  signal?: AbortSignal;
}

const START_LIMIT_MS = 120_000;
const POLL_MS = 50;

export async function freePorts(amount: number): Promise<number[]> {
  const servers = Array.from({ length: amount }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A throwaway etcd and kube-apiserver on loopback, with all their files in `folder`. No kubelet runs pods. */
export class ControlPlane {
  /** The administrator's. */
  readonly token = randomBytes(16).toString('hex');
  readonly caFile: string;
  server = '';
  private readonly processes: ChildProcess[] = [];
  private readonly watchdogs: (() => void)[] = [];
  private readonly agent = new https.Agent({ keepAlive: true });
  private failure: Failure | undefined;
  private readonly onExit = () => this.kill();

  constructor(
    readonly folder: string,
    private readonly options: ControlPlaneOptions,
  ) {
    this.caFile = this.path('apiserver.crt');
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  get pids(): number[] {
    return this.processes.flatMap(({ pid }) => pid ?? []);
  }

  async start(): Promise<void> {
    process.once('exit', this.onExit);
    this.watchdogs.push(removeAfterOurEnd(this.folder));
    const { stock, etcd, apiserver, flags } = this.options;
    const [secure, ...ports] = await freePorts(3);
    // etcd asks nobody who they are. Sockets in our folder keep this machine's other users out.
    const [clients = '', peers = ''] = ports.map((port) => `${stock ? 'http' : 'unix'}://127.0.0.1:${port}`);
    this.server = `https://127.0.0.1:${secure}`;
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    writeFileSync(this.path('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    writeFileSync(this.path('tokens.csv'), `${this.token},admin,admin,system:masters\n`);

    this.launch(etcd, {
      'data-dir': this.path('etcd'),
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
      // A lone member still waits out one election.
      ...(!stock && { 'heartbeat-interval': 20, 'election-timeout': 200 }),
    });
    this.launch(apiserver, {
      'etcd-servers': clients,
      'secure-port': String(secure),
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      // Without this, a chart's webhook or APIService makes the server dial a service IP.
      'enable-aggregator-routing': true,
      'cert-dir': this.folder,
      'token-auth-file': this.path('tokens.csv'),
      'authorization-mode': 'RBAC',
      'service-account-key-file': this.path('sa.key'),
      'service-account-signing-key-file': this.path('sa.key'),
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-cluster-ip-range': '10.96.0.0/16',
      ...flags,
    });
    await this.untilReady();
  }

  /** Starts a program that ends with the control plane at the latest. */
  launch(program: string, flags: ProgramFlags): ChildProcess {
    const name = basename(program);
    const logFile = this.path(`${name}.log`);
    const log = openSync(logFile, 'a');
    const child = spawn(
      program,
      Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
      {
        cwd: this.folder,
        stdio: ['ignore', log, log],
        detached: this.options.detached,
        // None of the user's: a proxy or an ETCD_ variable would redirect it. An etcd that lacks a setting only warns.
        env: {
          ...(process.arch !== 'x64' && { ETCD_UNSUPPORTED_ARCH: process.arch }),
          ...(!this.options.stock && { ETCD_UNSAFE_NO_FSYNC: 'true', GOGC: '300' }),
        },
      },
    );
    closeSync(log);
    child.on('error', (error) => {
      this.failure ??= new Failure(`cannot run ${program}: ${causeOf(error)}`, 'Check that it is for this platform.');
    });
    child.on('exit', () => {
      if (!this.processes.includes(child)) return;
      const lastWords = readFileSync(logFile, 'utf8').trim().split('\n').slice(-5).join('\n');
      this.failure ??= new Failure(`${name} stopped:\n${lastWords}`, `Check ${program}, or use another build of it.`);
    });
    if (child.pid) {
      const callOff = killAfterOurEnd(child.pid);
      child.once('exit', callOff);
      this.watchdogs.push(callOff);
    }
    child.unref();
    this.processes.push(child);
    return child;
  }

  /** Throws if one of the programs has ended. */
  check(): void {
    if (this.failure) throw this.failure;
  }

  /** A kubeconfig with the one context `name`. */
  kubeconfig(name: string, namespace?: string, overrides: { cluster?: object; user?: object } = {}) {
    const { cluster, user = { token: this.token } } = overrides;
    return {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster: { server: this.server, 'certificate-authority': this.caFile, ...cluster } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    };
  }

  /** Ends the programs and removes the folder at once. It resolves when the programs are gone. */
  async stop(): Promise<void> {
    const running = this.processes.filter(({ pid, exitCode, signalCode }) => pid && exitCode === null && !signalCode);
    for (const child of running) child.ref();
    const ended = running.map((child) => once(child, 'exit'));
    this.kill();
    await Promise.all(ended);
  }

  /** Leaves the programs running and the folder in place when this process ends. */
  abandon(): void {
    this.agent.destroy();
    process.off('exit', this.onExit);
    this.processes.length = 0;
    for (const callOff of this.watchdogs.splice(0)) callOff();
  }

  private kill(): void {
    for (const child of this.processes) child.kill('SIGKILL');
    this.abandon();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private async untilReady(): Promise<void> {
    // The default namespace appears a moment after the server calls itself ready.
    for (const path of ['/readyz', '/api/v1/namespaces/default']) {
      for (const deadline = Date.now() + START_LIMIT_MS; !(await this.answers(path)); await sleep(POLL_MS)) {
        this.options.signal?.throwIfAborted();
        this.check();
        if (Date.now() > deadline) {
          throw new Failure(
            'kube-apiserver was not ready in two minutes',
            'Check that this machine has memory to spare.',
          );
        }
      }
    }
  }

  /** A request as the administrator. A PATCH is a JSON merge patch. */
  async request(
    method: string,
    path: string,
    { body, signal }: { body?: unknown; signal: AbortSignal },
  ): Promise<IncomingMessage> {
    const content = body === undefined ? undefined : toJson(body);
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(content ?? ''),
    };
    const request = https.request(this.server + path, {
      method,
      headers,
      agent: this.agent,
      ca: readFileSync(this.caFile),
      signal,
    });
    const [response] = await once(request.on('error', () => {}).end(content), 'response');
    return response;
  }

  private async answers(path: string): Promise<boolean> {
    try {
      return (await this.request('GET', path, { signal: AbortSignal.timeout(1000) })).resume().statusCode === 200;
    } catch {
      // It has not yet written its certificate, or does not yet listen.
      return false;
    }
  }
}
