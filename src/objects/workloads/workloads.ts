import { asMap, dig, isEmpty, type JsonMap } from '../../util/json.js';
import { type StringMap, type Typed, typeOf } from '../kubernetes.js';
import {
  type Container,
  type LabelSelector,
  metadataOf,
  networkPolicySpec,
  type PodSpec,
  podSpec,
  serviceSpec,
  workloadSpec,
} from '../typed.js';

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

/** As it is written, for an edit. A custom resource that runs pods, such as a Rollout, keeps it in the usual place. */
export function podTemplateOf(ref: Typed, object: JsonMap | undefined): JsonMap {
  return asMap(dig(object, ...(POD_TEMPLATES[typeOf(ref)] ?? IN_SPEC)));
}

export function podSpecOf(ref: Typed, object: JsonMap | undefined): PodSpec {
  return podSpec(podTemplateOf(ref, object));
}

export function podLabelsOf(ref: Typed, object: JsonMap | undefined): StringMap {
  return metadataOf(podTemplateOf(ref, object)).labels ?? {};
}

/** It is a pod, or a controller makes pods from it. */
export function hasPods(ref: Typed, object: JsonMap): boolean {
  return ref.kind !== 'PodTemplate' && Array.isArray(dig(podTemplateOf(ref, object), 'spec', 'containers'));
}

export const CONTAINER_LISTS = ['initContainers', 'containers'] as const;
type ContainerList = (typeof CONTAINER_LISTS)[number];

export function containersOf(ref: Typed, object: JsonMap | undefined, list: ContainerList = 'containers'): Container[] {
  return podSpecOf(ref, object)[list] ?? [];
}

export function allContainers({ initContainers = [], containers = [] }: PodSpec): Container[] {
  return [...initContainers, ...containers];
}

export function commandLineOf({ command = [], args = [] }: Container): string[] {
  return [...command, ...args];
}

/** Whether labels have every one of these pairs. */
export function hasLabels(labels: StringMap, wanted: StringMap = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => labels[key] === value);
}

export function selects({ matchLabels, matchExpressions = [] }: LabelSelector = {}, labels: StringMap): boolean {
  const holds = ({ key = '', operator = '', values = [] }: (typeof matchExpressions)[number]) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const listed = value !== undefined && values.includes(value);
    const results: Record<string, boolean> = {
      In: listed,
      NotIn: !listed,
      Exists: value !== undefined,
      DoesNotExist: value === undefined,
      Gt: Number(value) > Number(values[0]),
      Lt: Number(value) < Number(values[0]),
    };
    return results[operator] === true;
  };
  return hasLabels(labels, matchLabels) && matchExpressions.every(holds);
}

export const selectorOf = (service: JsonMap | undefined) => serviceSpec(service).selector ?? {};

/** Whether a Service with this selector selects any pod that has one of these sets of labels. */
export function selectsAny(selector: StringMap, labelSets: StringMap[]): boolean {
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

export function replicasOf(workload: JsonMap | undefined): number {
  return workloadSpec(workload).replicas ?? 1;
}

export function firstOrdinalOf(set: JsonMap | undefined): number {
  return workloadSpec(set).ordinals?.start ?? 0;
}

/** So many of a StatefulSet's first pods keep their revision. */
export function partitionOf(set: JsonMap | undefined): number {
  return workloadSpec(set).updateStrategy?.rollingUpdate?.partition ?? 0;
}

export function updatesOnDelete(workload: JsonMap | undefined): boolean {
  return workloadSpec(workload).updateStrategy?.type === 'OnDelete';
}

/** The label keys that a selector looks at. */
export function selectorKeys({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string[] {
  return [...Object.keys(matchLabels), ...matchExpressions.flatMap(({ key }) => key ?? [])];
}

/** The selectors with which a Service, a disruption budget, a network policy or a PodMonitor picks pods. */
export function podSelectorsOf(ref: Typed, object: JsonMap | undefined): LabelSelector[] {
  if (isService(ref)) return isEmpty(selectorOf(object)) ? [] : [{ matchLabels: selectorOf(object) }];
  if (ref.kind !== 'NetworkPolicy') return [workloadSpec(object).selector ?? []].flat();
  const { ingress = [], egress = [], ...own } = networkPolicySpec(object);
  const peers = [...ingress.flatMap(({ from = [] }) => from), ...egress.flatMap(({ to = [] }) => to)];
  return [own, ...peers].flatMap(({ podSelector }) => podSelector ?? []);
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

/** A Job that Kubernetes deletes once it has ended. */
export function expires(ref: Typed, manifest: () => JsonMap | undefined): boolean {
  return isJob(ref) && dig(manifest(), 'spec', 'ttlSecondsAfterFinished') !== undefined;
}
