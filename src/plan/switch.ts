import type { Located } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import type { JsonMap } from '../util/json.js';
import { asMap } from '../util/json.js';

/** A Service that Helm is given with other values than the chart's, and that gets those later in the same run. */
export interface Switch extends Located {
  /** The chart's. Undefined where the chart lacks the Service, and only a workload lingers. */
  document: JsonMap | undefined;
  /** The fields of its spec for the time between, and from then on. */
  held: JsonMap;
  final: JsonMap;
  awaits: AwaitedPods | AwaitedPorts;
  /** The workloads that the chart drops, with what their pods may need. They stay until the switch. */
  lingering: Lingering[];
}

export interface AwaitedPods {
  type: 'pods';
  /** As it will be. */
  service: JsonMap;
  workloads: ObjectRef[];
  replicas: number;
}

export interface AwaitedPorts {
  type: 'node-ports';
  /** The Services that have its node ports now. One that `stays` is guarded, so Helm does not delete it. */
  holders: (Located & { stays: boolean })[];
}

export interface Lingering extends Located {
  uid: string;
  document: JsonMap;
}

/** The Service with these fields of its spec in the place of its own. */
export function withSpec(service: JsonMap, fields: JsonMap): JsonMap {
  return { ...service, spec: { ...asMap(service.spec), ...fields } };
}
