/** Whether a node could take a pod, were it empty. */

import { asList, asMap, dig, type JsonMap } from '../../util/json.js';
import { quantity } from '../compare/equal.js';
import type { LiveObject } from '../kubernetes.js';
import { hasLabels, selects } from './workloads.js';

export function fitsNode(pod: JsonMap, node: LiveObject): boolean {
  const { name, labels = {} } = node.metadata;
  const terms = dig(
    pod,
    'affinity',
    'nodeAffinity',
    'requiredDuringSchedulingIgnoredDuringExecution',
    'nodeSelectorTerms',
  );
  const holds = (term: unknown) =>
    selects({ matchExpressions: dig(term, 'matchExpressions') }, labels) &&
    selects({ matchExpressions: dig(term, 'matchFields') }, { 'metadata.name': name });
  const lacksRoom = ([resource, amount]: [string, number]) =>
    amount > quantity(dig(node, 'status', 'allocatable', resource));
  return (
    (pod.nodeName || name) === name &&
    hasLabels(labels, asMap(pod.nodeSelector)) &&
    (terms === undefined || asList(terms).some(holds)) &&
    asList(dig(node, 'spec', 'taints')).every((taint) => !keepsOff(asMap(taint), asList(pod.tolerations).map(asMap))) &&
    !Object.entries(requestsOf(pod)).some(lacksRoom)
  );
}

/** All that `fitsNode` looks at. */
export function placementOf(pod: JsonMap): unknown[] {
  return [pod.nodeName, pod.nodeSelector, dig(pod, 'affinity', 'nodeAffinity'), pod.tolerations, requestsOf(pod)];
}

/** An autoscaler may add a node to such a pool, also to one that has none now. */
export function isInNodePool({ metadata }: LiveObject): boolean {
  return Object.keys(metadata.labels ?? {}).some((key) => /node-?(?:pool|group)$|agentpool$|instancegroup$/.test(key));
}

function requestsOf(pod: JsonMap): Record<string, number> {
  const total = (resource: string) =>
    asList(pod.containers)
      .map(asMap)
      .reduce(
        (sum, { resources }) =>
          sum + (quantity(dig(resources, 'requests', resource) ?? dig(resources, 'limits', resource)) || 0),
        0,
      );
  return { cpu: total('cpu'), memory: total('memory') };
}

/** The taints that Kubernetes sets for a node's condition come and go. */
function keepsOff(taint: JsonMap, tolerations: JsonMap[]): boolean {
  if (taint.effect === 'PreferNoSchedule' || String(taint.key).startsWith('node.kubernetes.io/')) return false;
  return !tolerations.some(
    ({ key, operator, value, effect }) =>
      (!key || key === taint.key) &&
      (!effect || effect === taint.effect) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}
