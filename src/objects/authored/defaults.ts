import { isDeepStrictEqual } from 'node:util';
import { asList, asMap, asText, mapValues } from '../../util/json.js';
import type { Schema } from '../compare/schema.js';
import { CONTROL_PLANE } from '../generated.js';
import { always, equalTo, type Field, type Rule, type Rules } from './prune.js';

/**
 * What the server or a built-in controller would put back. The comparison's list of defaults only has to guess what is
 * not worth showing; a wrong guess here would change the next install, so each rule is exact for its place.
 */

/** An allocated value belongs to no manager, or to the controller that chose it. */
const allocated = ({ owners }: Field) => owners.managers.every((manager) => CONTROL_PLANE.test(manager));

const HANDLER: Rules = { httpGet: { scheme: 'HTTP' }, grpc: { service: '' } };
const PROBE: Rules = { ...HANDLER, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
const DOWNWARD: Rules = { fieldRef: { apiVersion: 'v1' }, resourceFieldRef: { divisor: '0' } };
const METADATA: Rules = { creationTimestamp: always };
const CLAIM: Rules = { volumeMode: 'Filesystem' };

function pullPolicyFor(image: unknown): string {
  const [, tag, digest] = /(?::([^:/@]+))?(@.*)?$/.exec(asText(image) ?? '') ?? [];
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
  metadata: { ...METADATA, annotations: { 'kubectl.kubernetes.io/restartedAt': always } },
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
    clusterIP: (field) => !headless && allocated(field),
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

/** By `group/kind`. */
const BUILT_IN: Record<string, Rules> = {
  '/Namespace': { metadata: { labels: { 'kubernetes.io/metadata.name': always } }, spec: always },
  '/PersistentVolume': {
    spec: { ...CLAIM, hostPath: { type: '' }, claimRef: { uid: always, resourceVersion: always } },
  },
  '/PersistentVolumeClaim': { spec: { ...CLAIM, volumeName: allocated } },
  '/Pod': {
    spec: {
      ...POD,
      serviceAccountName: 'default',
      enableServiceLinks: true,
      nodeName: allocated,
      priority: always,
      preemptionPolicy: always,
      ephemeralContainers: always,
    },
  },
  '/PodTemplate': { template: TEMPLATE },
  '/ReplicationController': { spec: { template: TEMPLATE } },
  '/Secret': { type: 'Opaque' },
  '/Service': { spec: service },
  'admissionregistration.k8s.io/MutatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration': WEBHOOKS,
  'apiextensions.k8s.io/CustomResourceDefinition': {
    spec: { conversion: { strategy: 'None', webhook: { clientConfig: WEBHOOK_CLIENT } } },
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
      template: TEMPLATE,
      revisionHistoryLimit: 10,
      progressDeadlineSeconds: 600,
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
    },
  },
  'apps/ReplicaSet': { spec: { template: TEMPLATE } },
  'apps/StatefulSet': {
    spec: {
      template: TEMPLATE,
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
  'rbac.authorization.k8s.io/Role': { rules: ({ value }) => !value },
  'scheduling.k8s.io/PriorityClass': { preemptionPolicy: 'PreemptLowerPriority' },
};

export function builtInDefaults(group: string, kind: string): Rules | undefined {
  return BUILT_IN[`${group}/${kind}`];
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
