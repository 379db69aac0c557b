/** Whether a node could take a pod, were it empty. */

import { quantity } from '../compare/equal.js';
import type { LiveObject } from '../kubernetes.js';
import { asNode, type PodSpec } from '../typed.js';
import { hasLabels, selects } from './workloads.js';

export function fitsNode(pod: PodSpec, node: LiveObject): boolean {
  const { name, labels = {} } = node.metadata;
  const { spec, status } = asNode(node);
  const hasAffinity = nodeTermsOf(pod)?.some(
    ({ matchExpressions, matchFields }) =>
      selects({ matchExpressions }, labels) && selects({ matchExpressions: matchFields }, { 'metadata.name': name }),
  );
  return (
    (pod.nodeName || name) === name &&
    hasLabels(labels, pod.nodeSelector) &&
    hasAffinity !== false &&
    !spec?.taints?.some((taint) => keepsOff(taint, pod)) &&
    !['cpu', 'memory'].some((resource) => requestOf(pod, resource) > quantity(status?.allocatable?.[resource]))
  );
}

/** A node must meet one of these, where there are any. */
export function nodeTermsOf({ affinity }: PodSpec) {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

/** All that `fitsNode` looks at. */
export function placementOf(pod: PodSpec): unknown[] {
  const { nodeName, nodeSelector, affinity, tolerations } = pod;
  return [nodeName, nodeSelector, affinity?.nodeAffinity, tolerations, requestOf(pod, 'cpu'), requestOf(pod, 'memory')];
}

/** An autoscaler may add a node to such a pool, also to one that has none now. */
export function isInNodePool({ metadata }: LiveObject): boolean {
  return Object.keys(metadata.labels ?? {}).some((key) => /node-?(?:pool|group)$|agentpool$|instancegroup$/.test(key));
}

function requestOf({ containers = [] }: PodSpec, resource: string): number {
  const each = containers.map(({ resources }) => resources?.requests?.[resource] ?? resources?.limits?.[resource]);
  return each.reduce((sum, amount) => sum + (quantity(amount) || 0), 0);
}

/** The taints that Kubernetes sets for a node's condition come and go. */
function keepsOff(taint: { key?: string; value?: string; effect?: string }, { tolerations = [] }: PodSpec): boolean {
  if (taint.effect === 'PreferNoSchedule' || taint.key?.startsWith('node.kubernetes.io/')) return false;
  return !tolerations.some(
    ({ key, operator, value, effect }) =>
      (!key || key === taint.key) &&
      (!effect || effect === taint.effect) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}
