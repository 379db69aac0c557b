import { writeFileSync } from 'node:fs';
import { toJson } from '../../../util/json.js';
import { ControlPlane, type ProgramFlags } from '../sandbox/control-plane.js';
import { startControllers } from '../sandbox/controllers.js';
import type { NodeOptions, SimulatedNodes } from '../sandbox/node.js';
import type { Programs } from '../sandbox/programs.js';

const CONTEXT = 'rehearsal';

const NODES = { nodes: 2, startMs: 200 };

/** Webhooks, and the checks of a Pod against objects that are not copied. */
const SKIPPED_ADMISSION = 'MutatingAdmissionWebhook ValidatingAdmissionWebhook ServiceAccount Priority RuntimeClass';

export interface LocalOptions {
  flags: ProgramFlags;
  namespace: string;
  /** It may be left running. */
  keep: boolean;
  signal: AbortSignal;
}

/** The scratch cluster that we start ourselves. */
export class LocalCluster {
  readonly plane: ControlPlane;
  readonly kubeconfig: string;
  nodes: SimulatedNodes | undefined;

  constructor(
    private readonly programs: Programs,
    folder: string,
    private readonly options: LocalOptions,
  ) {
    const flags = {
      'disable-admission-plugins': SKIPPED_ADMISSION.replaceAll(' ', ','),
      'egress-selector-config-file': 'egress.json',
      'allow-privileged': true,
      'enable-priority-and-fairness': false,
      ...options.flags,
    };
    this.plane = new ControlPlane(folder, { ...programs, flags, detached: options.keep, signal: options.signal });
    this.kubeconfig = this.plane.path('kubeconfig');
  }

  async start(): Promise<void> {
    const { plane } = this;
    // Every call that the server would make, to a webhook or an aggregated API, goes to a socket that does not exist.
    const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: plane.path('nowhere') } } };
    const egressSelections = ['cluster', 'controlplane'].map((name) => ({ name, connection }));
    const egress = { apiVersion: 'apiserver.k8s.io/v1beta1', kind: 'EgressSelectorConfiguration', egressSelections };
    writeFileSync(plane.path('egress.json'), toJson(egress));
    await plane.start();
    writeFileSync(this.kubeconfig, toJson(plane.kubeconfig(CONTEXT, this.options.namespace)), { mode: 0o600 });
  }

  /** False when there is no kube-controller-manager. Start it after the copy: it looks for CRDs only now and then. */
  async startControllers(waitsFor: NodeOptions['waitsFor']): Promise<boolean> {
    const { controllerManager } = this.programs;
    this.nodes = controllerManager
      ? await startControllers(this.plane, controllerManager, { ...NODES, waitsFor })
      : undefined;
    return this.nodes !== undefined;
  }
}
