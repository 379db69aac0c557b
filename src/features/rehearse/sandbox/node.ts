import { setMaxListeners } from 'node:events';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveMetadata, LiveObject } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { claimSpec, claimStatus, podSpec, statusOf } from '../../../objects/typed.js';
import { claimsOf } from '../../../objects/workloads/pods.js';
import { nodeTermsOf } from '../../../objects/workloads/scheduling.js';
import { sourcesOfPod } from '../../../objects/workloads/sources.js';
import type { JsonMap } from '../../../util/json.js';
import type { ControlPlane } from './control-plane.js';

/**
 * Stands in for the scheduler, the kubelets and a storage driver, so that the real controllers give rollouts, endpoints and
 * finished Jobs. It runs no container, and nothing may connect to its pod addresses.
 */

export interface NodeOptions {
  nodes: number;
  /** How long a pod takes from its binding until it is ready or has finished. */
  startMs: number;
  /** Such a pod never gets ready, or ends as Failed. */
  fails?(pod: LiveObject): boolean;
  /** Whether a pod waits for this ConfigMap, Secret or claim, as it would on a real node. */
  waitsFor(object: ObjectRef): boolean;
}

const RETRY_MS = 200;
const PLURALS = { ConfigMap: 'configmaps', Secret: 'secrets', PersistentVolumeClaim: 'persistentvolumeclaims' };
const pathOf = (plural: string, { namespace = '', name }: Pick<LiveMetadata, 'namespace' | 'name'>) =>
  `/api/v1/namespaces/${encodeURIComponent(namespace)}/${plural}/${encodeURIComponent(name)}`;

export class SimulatedNodes {
  private readonly stopped = new AbortController();
  private readonly started = new Set<string>();
  private pods = 0;

  constructor(
    private readonly plane: ControlPlane,
    private readonly options: NodeOptions,
  ) {}

  async start(): Promise<void> {
    setMaxListeners(0, this.stopped.signal);
    for (let index = 0; index < this.options.nodes; index++) {
      const name = `simulated-${index}`;
      const labels = { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
      await this.send('POST', '/api/v1/nodes', {
        metadata: { name, labels },
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      });
      // Admission taints a new node, and no controller is here to lift that.
      await this.send('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: null } });
    }
    void this.watch('pods', (pod) => this.runPod(pod));
    void this.watch('persistentvolumeclaims', (claim) => this.provide(claim));
  }

  stop(): void {
    this.stopped.abort();
  }

  /** A watch from version 0 begins with all that exists, so one that breaks off loses nothing. */
  private async watch(plural: string, handle: (object: LiveObject) => Promise<void>): Promise<void> {
    const { signal } = this.stopped;
    while (!signal.aborted) {
      try {
        const response = await this.plane.request('GET', `/api/v1/${plural}?watch=1&resourceVersion=0`, { signal });
        // The nodes serve others, and must not keep the process alive by themselves.
        response.socket.unref();
        for await (const line of createInterface({ input: response })) {
          const { type, object } = JSON.parse(line);
          if (type === 'ADDED' || type === 'MODIFIED') this.retrying(() => handle(object));
        }
      } catch {
        // The server has stopped, or has dropped the watch.
      }
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }

  private retrying(work: () => Promise<void>): void {
    work().catch(() => this.stopped.signal.aborted || setTimeout(() => this.retrying(work), RETRY_MS).unref());
  }

  private async runPod(pod: LiveObject): Promise<void> {
    const { uid, name, deletionTimestamp } = pod.metadata;
    const path = pathOf('pods', pod.metadata);
    if (deletionTimestamp) {
      // A Job's controller holds a pod until it has ended.
      if (statusOf(pod).phase === 'Running' && pod.metadata.finalizers?.length)
        await this.send('PATCH', `${path}/status`, { metadata: { uid }, status: { phase: 'Failed' } });
      await this.send('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (!podSpec(pod).nodeName) {
      // A DaemonSet's pod names its node in an affinity.
      const node = nodeTermsOf(podSpec(pod))?.[0]?.matchFields?.[0]?.values?.[0] ?? 'simulated-0';
      await this.send('POST', `${path}/binding`, { metadata: { name, uid }, target: { name: node } });
    } else if (statusOf(pod).phase === 'Pending' && !this.started.has(uid)) {
      this.started.add(uid);
      await sleep(this.options.startMs);
      this.retrying(() => this.startPod(pod));
    }
  }

  private async startPod(pod: LiveObject): Promise<void> {
    const { uid, namespace = '' } = pod.metadata;
    const path = pathOf('pods', pod.metadata);
    for (const { kind, name } of neededBy(pod).filter((needed) =>
      this.options.waitsFor({ apiVersion: 'v1', namespace, ...needed }),
    )) {
      if (await this.send('GET', pathOf(PLURALS[kind], { namespace, name }))) continue;
      if ((await this.send('GET', path))?.metadata.uid === uid) throw new Error(`${kind} ${name} is missing`);
      return;
    }
    const fails = this.options.fails?.(pod) ?? false;
    const ends = podSpec(pod).restartPolicy !== 'Always';
    const number = ++this.pods;
    const ip = `10.244.${(number >> 8) & 255}.${number & 255}`;
    const now = new Date().toISOString();
    const conditions = [{ type: 'Ready', status: fails || ends ? 'False' : 'True', lastTransitionTime: now }];
    const status = {
      phase: !ends ? 'Running' : fails ? 'Failed' : 'Succeeded',
      podIP: ip,
      podIPs: [{ ip }],
      startTime: now,
      conditions,
    };
    await this.send('PATCH', `${path}/status`, { metadata: { uid }, status });
  }

  /** Binds a new claim to a volume of its own, and lets a claim grow at once. */
  private async provide(claim: LiveObject): Promise<void> {
    const { uid, name, namespace, deletionTimestamp } = claim.metadata;
    const { accessModes, storageClassName, resources, volumeName = `pvc-${uid}` } = claimSpec(claim);
    const capacity = resources?.requests;
    if (deletionTimestamp || claimStatus(claim).capacity?.storage === capacity?.storage) return;
    const path = pathOf('persistentvolumeclaims', claim.metadata);
    if (!claimSpec(claim).volumeName) {
      const csi = { driver: 'simulated.kubectl-adopt', volumeHandle: uid };
      const volume = { accessModes, capacity, storageClassName, csi, claimRef: { namespace, name, uid } };
      await this.send('POST', '/api/v1/persistentvolumes', { metadata: { name: volumeName }, spec: volume });
      await this.send('PATCH', path, { metadata: { uid }, spec: { volumeName } });
    }
    await this.send('PATCH', `${path}/status`, {
      metadata: { uid },
      status: { phase: 'Bound', accessModes, capacity },
    });
  }

  /** Undefined when the server refuses, as for an object that has gone: the next event brings its new state. */
  private async send(method: string, path: string, body?: JsonMap): Promise<LiveObject | undefined> {
    const response = await this.plane.request(method, `${path}?fieldManager=kube-controller-manager`, {
      body,
      signal: this.stopped.signal,
    });
    const reply = await json(response);
    const { statusCode = 0 } = response;
    if (statusCode === 429 || statusCode >= 500) throw new Error(`HTTP ${statusCode}`);
    return statusCode < 300 ? (reply as LiveObject) : undefined;
  }
}

function neededBy(pod: LiveObject): { kind: keyof typeof PLURALS; name: string }[] {
  const spec = podSpec(pod);
  // Admission projects kube-root-ca.crt into every pod, and a namespace here may not have it.
  const sources = sourcesOfPod({ ...spec, volumes: spec.volumes?.filter(({ projected }) => !projected) });
  const claims = claimsOf(pod).map((name) => ({ kind: 'PersistentVolumeClaim' as const, name }));
  return [...sources.filter(({ optional }) => !optional), ...claims];
}
