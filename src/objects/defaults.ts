/** What the server or a built-in controller fills in. A wrong rule would change an exported chart, so each is exact for its place. */

import { isDeepStrictEqual } from 'node:util';
import { asList, asMap, asText, dig, isEmpty, type JsonMap, mapValues } from '../util/json.js';
import { FieldOwners } from './authored/field-owners.js';
import { always, equalTo, type Field, type Rule, type Rules, verdictOf } from './authored/prune.js';
import { type Path, shapeOf, valueAt } from './compare/path.js';
import type { Schema } from './compare/schema.js';
import { CONTROL_PLANE } from './generated.js';
import { RBAC_GROUP, type Typed, typeOf } from './kubernetes.js';
import { parseImage } from './workloads/images.js';

/** The server fills it in, but a person would write it, or may have chosen it. So an exported manifest keeps it. */
function spelledOut(rule: Rule): Rule {
  return (field) => !field.isExport && verdictOf(rule, field);
}

/** The server does not put it back, but it is a trace of a command, and no part of an exported manifest. */
const leftOver = ({ isExport }: Field) => isExport;

/** An allocated value belongs to no manager, or to the controller that chose it. */
const allocated = ({ owners }: Field) => owners.managers.every((manager) => CONTROL_PLANE.test(manager));

const HANDLER: Rules = { httpGet: { scheme: 'HTTP' }, grpc: { service: '' } };
const PROBE: Rules = { ...HANDLER, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
const DOWNWARD: Rules = { fieldRef: { apiVersion: 'v1' }, resourceFieldRef: { divisor: '0' } };
const METADATA: Rules = { creationTimestamp: always };
const CLAIM: Rules = { volumeMode: 'Filesystem' };

function pullPolicyFor(image: unknown): string {
  const { tag, digest } = parseImage(asText(image));
  return tag === 'latest' || (!tag && !digest) ? 'Always' : 'IfNotPresent';
}

const CONTAINER: Rules = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  imagePullPolicy: ({ value, parent }) => value === pullPolicyFor(parent.image),
  resources: {},
  ports: { protocol: 'TCP' },
  env: { valueFrom: DOWNWARD },
  livenessProbe: PROBE,
  readinessProbe: PROBE,
  startupProbe: PROBE,
  lifecycle: { postStart: HANDLER, preStop: HANDLER },
};

const POD: Rules = {
  dnsPolicy: 'ClusterFirst',
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  terminationGracePeriodSeconds: 30,
  serviceAccount: always,
  securityContext: {},
  containers: CONTAINER,
  initContainers: CONTAINER,
  volumes: {
    configMap: { defaultMode: 0o644 },
    secret: { defaultMode: 0o644 },
    downwardAPI: { defaultMode: 0o644, items: DOWNWARD },
    projected: { defaultMode: 0o644, sources: { downwardAPI: { items: DOWNWARD } } },
    hostPath: { type: '' },
    ephemeral: { volumeClaimTemplate: { metadata: METADATA, spec: CLAIM } },
  },
};

const TEMPLATE: Rules = {
  metadata: { ...METADATA, annotations: { 'kubectl.kubernetes.io/restartedAt': leftOver } },
  spec: POD,
};

const JOB_LABELS: Rules = {
  'controller-uid': always,
  'job-name': always,
  'batch.kubernetes.io/controller-uid': always,
  'batch.kubernetes.io/job-name': always,
};

const job: Rule = ({ value }) => {
  const spec = asMap(value);
  const generatedSelector = {
    selector: always,
    template: { spec: POD, metadata: { ...METADATA, labels: JOB_LABELS } },
  };
  return {
    ...(spec.manualSelector ? { template: TEMPLATE } : generatedSelector),
    // With only `parallelism`, a Job is a work queue.
    completions: () => spec.completions === 1 && spec.parallelism === 1,
    parallelism: () => spec.parallelism === 1 && spec.completions !== undefined,
    backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    podReplacementPolicy: spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
    completionMode: 'NonIndexed',
    manualSelector: false,
    suspend: false,
  };
};

const service: Rule = ({ value }) => {
  const spec = asMap(value);
  const headless = spec.clusterIP === 'None';
  return {
    type: 'ClusterIP',
    // An update that names no address keeps the one that is there.
    clusterIP: headless ? spelledOut(always) : allocated,
    clusterIPs: (field) => asList(field.value).length === 1 || allocated(field),
    ipFamilies: allocated,
    ipFamilyPolicy: headless && !spec.selector ? 'RequireDualStack' : 'SingleStack',
    sessionAffinity: 'None',
    sessionAffinityConfig: { clientIP: { timeoutSeconds: 10_800 } },
    internalTrafficPolicy: 'Cluster',
    externalTrafficPolicy: 'Cluster',
    allocateLoadBalancerNodePorts: true,
    healthCheckNodePort: allocated,
    ports: { protocol: 'TCP', targetPort: ({ value, parent }) => value === parent.port, nodePort: allocated },
  };
};

const WEBHOOK_CLIENT: Rules = {
  service: { port: 443 },
  // An injector sets the bundle and nothing beside it. A copy in the chart would undo its next rotation.
  caBundle: ({ owners, parentOwners }) => {
    const authors = ['service', 'url'].flatMap((field) => parentOwners.field(field).managers);
    return owners.managers.length > 0 && !owners.managers.some((manager) => authors.includes(manager));
  },
};

const WEBHOOKS: Rules = {
  webhooks: {
    clientConfig: WEBHOOK_CLIENT,
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    reinvocationPolicy: 'Never',
    timeoutSeconds: 10,
    namespaceSelector: {},
    objectSelector: {},
    rules: { scope: '*' },
  },
};

const scalingPolicy = (type: string, value: number) => ({ type, value, periodSeconds: 15 });
const PORTS: Rules = { ports: { protocol: 'TCP' } };
const REPLICATED: Rules = { template: TEMPLATE, replicas: spelledOut(1) };
const SUBJECT: Rules = { apiGroup: spelledOut(RBAC_GROUP) };
const BINDING: Rules = { roleRef: SUBJECT, subjects: SUBJECT };

/** The volume controller's notes. */
const VOLUME_NOTE = /^(?:pv|volume(?:\.beta)?)\.kubernetes\.io\//;
const VOLUME_METADATA = spelledOut({
  annotations: ({ value }) => mapValues(asMap(value), (_, key) => () => VOLUME_NOTE.test(key)),
});

/** By `group/kind`. */
const BUILT_IN: Record<string, Rules> = {
  '/Endpoints': { subsets: spelledOut(PORTS) },
  '/Namespace': { metadata: { labels: { 'kubernetes.io/metadata.name': always } }, spec: always },
  '/PersistentVolume': {
    metadata: VOLUME_METADATA,
    spec: {
      ...CLAIM,
      hostPath: { type: '' },
      persistentVolumeReclaimPolicy: spelledOut('Retain'),
      // The controller binds it to its claim again.
      claimRef: ({ isExport }) => !isExport || { uid: always, resourceVersion: always },
    },
  },
  '/PersistentVolumeClaim': {
    metadata: VOLUME_METADATA,
    spec: { ...CLAIM, volumeName: allocated, storageClassName: spelledOut(always) },
  },
  '/Pod': {
    spec: {
      ...POD,
      serviceAccountName: 'default',
      enableServiceLinks: true,
      nodeName: allocated,
      priority: always,
      preemptionPolicy: always,
      ephemeralContainers: leftOver,
    },
  },
  '/PodTemplate': { template: TEMPLATE },
  '/ReplicationController': { spec: REPLICATED },
  '/Secret': { type: 'Opaque' },
  '/Service': { spec: service },
  'admissionregistration.k8s.io/MutatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration': WEBHOOKS,
  'apiextensions.k8s.io/CustomResourceDefinition': {
    spec: {
      conversion: { strategy: 'None', webhook: { clientConfig: WEBHOOK_CLIENT } },
      names: spelledOut({
        listKind: ({ value, parent }) => value === `${parent.kind}List`,
        singular: ({ value, parent }) => value === String(parent.kind).toLowerCase(),
      }),
    },
  },
  'apiregistration.k8s.io/APIService': { spec: WEBHOOK_CLIENT },
  'apps/DaemonSet': {
    spec: {
      template: TEMPLATE,
      revisionHistoryLimit: 10,
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
    },
  },
  'apps/Deployment': {
    spec: {
      ...REPLICATED,
      revisionHistoryLimit: 10,
      progressDeadlineSeconds: 600,
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
    },
  },
  'apps/ReplicaSet': { spec: REPLICATED },
  'apps/StatefulSet': {
    spec: {
      ...REPLICATED,
      serviceName: '',
      revisionHistoryLimit: 10,
      podManagementPolicy: 'OrderedReady',
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 0, maxUnavailable: 1 } },
      volumeClaimTemplates: { apiVersion: always, kind: always, metadata: METADATA, spec: CLAIM, status: always },
    },
  },
  'autoscaling/HorizontalPodAutoscaler': {
    spec: {
      behavior: {
        scaleUp: {
          selectPolicy: 'Max',
          stabilizationWindowSeconds: 0,
          policies: equalTo([scalingPolicy('Pods', 4), scalingPolicy('Percent', 100)]),
        },
        scaleDown: { selectPolicy: 'Max', policies: equalTo([scalingPolicy('Percent', 100)]) },
      },
    },
  },
  'batch/CronJob': {
    spec: {
      concurrencyPolicy: 'Allow',
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      jobTemplate: { metadata: METADATA, spec: { template: TEMPLATE } },
    },
  },
  'batch/Job': { metadata: { labels: JOB_LABELS }, spec: job },
  'networking.k8s.io/NetworkPolicy': { spec: { ingress: PORTS, egress: PORTS } },
  'rbac.authorization.k8s.io/ClusterRole': { rules: ({ value, parent }) => !value || Boolean(parent.aggregationRule) },
  'rbac.authorization.k8s.io/ClusterRoleBinding': BINDING,
  'rbac.authorization.k8s.io/RoleBinding': BINDING,
  'rbac.authorization.k8s.io/Role': { rules: ({ value }) => !value },
  'scheduling.k8s.io/PriorityClass': { preemptionPolicy: 'PreemptLowerPriority' },
};

export function builtInDefaults(ref: Typed): Rules | undefined {
  return BUILT_IN[typeOf(ref)];
}

/** Whether the field at this path of a live object would come back by itself, were it removed. */
export function isServerDefault(ref: Typed, live: JsonMap, path: Path): boolean {
  const value = valueAt(live, path);
  if (typeof value === 'object' && value !== null && isEmpty(value)) return true;
  if (shapeOf(path) === 'metadata.finalizers')
    return asList(value).every((name) => /(?:^|\.)kubernetes\.io\//.test(String(name)));
  const rules = builtInDefaults(ref);
  if (rules) return covers(rules, live, path);
  // A custom resource often has parts of a pod, with their defaults.
  return path.some((_, at) =>
    covers({ ...POD, ...CONTAINER, ...CLAIM }, valueAt(live, path.slice(0, at)), path.slice(at)),
  );
}

const NOBODY = FieldOwners.of();

function covers(rules: Rules, holder: unknown, [step, ...rest]: Path): boolean {
  if (step === undefined) return false;
  const value = valueAt(holder, [step]);
  if (typeof step !== 'string') return covers(rules, value, rest);
  const field = { value, owners: NOBODY, parent: asMap(holder), parentOwners: NOBODY, isExport: false };
  const verdict = verdictOf(dig(rules, step) as Rule | undefined, field);
  return typeof verdict === 'boolean' ? verdict : covers(verdict, value, rest);
}

/** The defaults that a custom resource's schema has for the fields of a map, or of the maps in a list. */
export function schemaDefaults(schema: Schema, value: unknown): Rules {
  const fields = Object.fromEntries([value].flat().flatMap((map) => Object.entries(asMap(map))));
  const parent = Array.isArray(value) ? schema.items : schema;
  // A schema for the values of a free-form map has no say in which keys there are.
  const isDefault = (name: string, found: unknown) =>
    !parent.isFreeForm && isDeepStrictEqual(found, parent.field(name).default);
  return mapValues(
    fields,
    (_, name) => (field: Field) => isDefault(name, field.value) || schemaDefaults(parent.field(name), field.value),
  );
}
