import { asList, asMap, asText, dig, isEmpty, isMap, type JsonMap } from '../../util/json.js';
import { groupOf } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';

type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const IN_SPEC = ['spec', 'template'];
/** Where each built-in kind keeps what its pods are made from. */
const POD_TEMPLATES: Record<string, string[]> = {
  '/Pod': [],
  '/PodTemplate': ['template'],
  '/ReplicationController': IN_SPEC,
  'apps/DaemonSet': IN_SPEC,
  'apps/Deployment': IN_SPEC,
  'apps/ReplicaSet': IN_SPEC,
  'apps/StatefulSet': IN_SPEC,
  'batch/Job': IN_SPEC,
  'batch/CronJob': ['spec', 'jobTemplate', ...IN_SPEC],
};

const typeOf = ({ apiVersion, kind }: Typed) => `${groupOf(apiVersion)}/${kind}`;

export function isWorkload(ref: Typed): boolean {
  return Object.hasOwn(POD_TEMPLATES, typeOf(ref));
}

/** It replaces its pods one by one when its template changes. */
export function isRollingWorkload(ref: Typed): boolean {
  return /^apps\/(?:Deployment|StatefulSet|DaemonSet)$/.test(typeOf(ref));
}

export function isService(ref: Typed): boolean {
  return typeOf(ref) === '/Service';
}

/** A custom resource that runs pods, such as a Rollout, keeps its template in the usual place. */
export function podTemplateOf(ref: Typed, object: unknown): JsonMap {
  return asMap(dig(object, ...(POD_TEMPLATES[typeOf(ref)] ?? IN_SPEC)));
}

export function podLabelsOf(ref: Typed, object: unknown): JsonMap {
  return asMap(dig(podTemplateOf(ref, object), 'metadata', 'labels'));
}

export function containersOf(ref: Typed, object: unknown, list = 'containers'): JsonMap[] {
  return asList(dig(podTemplateOf(ref, object), 'spec', list)).map(asMap);
}

/** An image without its registry, tag or digest: mirrors and versions of one program are alike. */
export function programOf(container: JsonMap): string {
  const path = (asText(container.image) ?? '').replace(/@.*|:[^/]*$/g, '').split('/');
  const named = path.length > 1 && /[.:]|^localhost$/.test(path[0] ?? '') ? path.slice(1) : path;
  return named
    .filter((part) => part !== 'library')
    .slice(-2)
    .join('/');
}

/** Whether labels have every one of these pairs. */
export function hasLabels(labels: JsonMap, wanted: JsonMap): boolean {
  return Object.entries(wanted).every(([key, value]) => dig(labels, key) === value);
}

/** Whether a workload's `spec.selector` selects these labels. */
export function selects(selector: unknown, labels: JsonMap): boolean {
  const holds = (expression: unknown) => {
    const value = dig(labels, String(dig(expression, 'key')));
    const listed = asList(dig(expression, 'values')).includes(value);
    const results: JsonMap = {
      In: listed,
      NotIn: !listed,
      Exists: value !== undefined,
      DoesNotExist: value === undefined,
      Gt: Number(value) > Number(dig(expression, 'values', 0)),
      Lt: Number(value) < Number(dig(expression, 'values', 0)),
    };
    return results[String(dig(expression, 'operator'))] === true;
  };
  return (
    hasLabels(labels, asMap(dig(selector, 'matchLabels'))) && asList(dig(selector, 'matchExpressions')).every(holds)
  );
}

export const selectorOf = (service: unknown) => asMap(dig(service, 'spec', 'selector'));

/** Whether a Service with this selector selects any pod that has one of these sets of labels. */
export function selectsAny(selector: JsonMap, labelSets: JsonMap[]): boolean {
  return !isEmpty(selector) && labelSets.some((labels) => hasLabels(labels, selector));
}

export function isStatefulSet(ref: Typed): boolean {
  return typeOf(ref) === 'apps/StatefulSet';
}

export function isAutoscaler(ref: Typed): boolean {
  return typeOf(ref) === 'autoscaling/HorizontalPodAutoscaler';
}

export function isJob(ref: Typed): boolean {
  return typeOf(ref) === 'batch/Job';
}

export function runsOnce(ref: Typed): boolean {
  return isJob(ref) || typeOf(ref) === '/Pod';
}

export function replicasOf(workload: unknown): number {
  return Number(dig(workload, 'spec', 'replicas') ?? 1);
}

export function firstOrdinalOf(set: unknown): number {
  return Number(dig(set, 'spec', 'ordinals', 'start') ?? 0);
}

/** The claims that a StatefulSet's pods have from one of its claim templates. */
export function claimNamesOf(setName: string, set: unknown, template: string, replicas = replicasOf(set)): string[] {
  return Array.from({ length: replicas }, (_, place) => `${template}-${setName}-${firstOrdinalOf(set) + place}`);
}

/** So many of a StatefulSet's first pods keep their revision. */
export function partitionOf(set: unknown): number {
  return Number(dig(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
}

export function updatesOnDelete(workload: unknown): boolean {
  return dig(workload, 'spec', 'updateStrategy', 'type') === 'OnDelete';
}

export function claimTemplatesOf(set: unknown): { name: string; storage: unknown }[] {
  return asList(dig(set, 'spec', 'volumeClaimTemplates')).map((claim) => ({
    name: String(dig(claim, 'metadata', 'name')),
    storage: dig(claim, 'spec', 'resources', 'requests', 'storage'),
  }));
}

/** The label keys that a workload's `spec.selector` looks at. */
export function selectorKeys(selector: unknown): string[] {
  return [
    ...Object.keys(asMap(dig(selector, 'matchLabels'))),
    ...asList(dig(selector, 'matchExpressions')).map((term) => String(dig(term, 'key'))),
  ];
}

/** The selectors with which a Service, a disruption budget, a network policy or a PodMonitor picks pods. */
export function podSelectorsOf(ref: Typed, object: unknown): unknown[] {
  if (isService(ref)) return isEmpty(selectorOf(object)) ? [] : [{ matchLabels: selectorOf(object) }];
  const spec = dig(object, 'spec');
  if (ref.kind !== 'NetworkPolicy') return [dig(spec, 'selector')].filter(isMap);
  const peers = (rules: string, side: string) => asList(dig(spec, rules)).flatMap((rule) => asList(dig(rule, side)));
  return [spec, ...peers('ingress', 'from'), ...peers('egress', 'to')]
    .map((part) => dig(part, 'podSelector'))
    .filter(isMap);
}

/** The kinds, other than Service, whose objects apply to the pods that they select. */
export const POD_SELECTORS = [
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' },
  { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' },
  { apiVersion: 'monitoring.coreos.com/v1', kind: 'PodMonitor' },
];

export function selectsPods(ref: Typed): boolean {
  return isService(ref) || POD_SELECTORS.some((type) => typeOf(type) === typeOf(ref));
}
