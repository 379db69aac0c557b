import { writeFileSync } from 'node:fs';
import { toJson } from '../../../util/json.js';
import type { ControlPlane } from './control-plane.js';
import { type NodeOptions, SimulatedNodes } from './node.js';

/** Those that react to a deploy or to a deletion. The others need real nodes, or act by the clock. */
const CONTROLLERS = `deployment replicaset replicationcontroller statefulset daemonset job endpointslice
  garbagecollector namespace serviceaccount pvc-protection pv-protection`.split(/\s+/);

/** Starts kube-controller-manager, and the nodes that its pods run on. Stop those before the control plane. */
export async function startControllers(
  plane: ControlPlane,
  program: string,
  options: NodeOptions & { more?: string[] },
): Promise<SimulatedNodes> {
  const kubeconfig = plane.path('controllers.kubeconfig');
  writeFileSync(kubeconfig, toJson(plane.kubeconfig('controllers')), { mode: 0o600 });
  plane.launch(program, {
    kubeconfig,
    controllers: [...CONTROLLERS, ...(options.more ?? [])].join(','),
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 500,
    'kube-api-burst': 1000,
  });
  const nodes = new SimulatedNodes(plane, options);
  await nodes.start();
  return nodes;
}
