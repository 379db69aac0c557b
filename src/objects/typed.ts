/**
 * The fields that we read in Kubernetes' own kinds. To read one more, add it to its shape: the compiler checks its name and
 * type against @kubernetes/client-node. Only `satisfies` names that library, so our declarations do not need it.
 */

import type * as k8s from '@kubernetes/client-node';
import { amounts, anyMap, flag, intOrText, number, reader, type Shape, text, texts, type View } from './shape.js';

const METADATA = {
  name: text,
  generation: number,
  labels: texts,
  annotations: texts,
  finalizers: [text],
} satisfies Shape<k8s.V1ObjectMeta>;

const REQUIREMENT = { key: text, operator: text, values: [text] } satisfies Shape<k8s.V1LabelSelectorRequirement>;
const SELECTOR = { matchLabels: texts, matchExpressions: [REQUIREMENT] } satisfies Shape<k8s.V1LabelSelector>;
const CONDITION = { type: text, status: text, observedGeneration: number } satisfies Shape<k8s.V1Condition>;
const RESOURCES = { requests: amounts, limits: amounts } satisfies Shape<k8s.V1ResourceRequirements>;

const SOURCE = { name: text, optional: flag } satisfies Shape<k8s.V1SecretEnvSource>;
const KEY = { ...SOURCE, key: text } satisfies Shape<k8s.V1SecretKeySelector>;
const FILES = { ...SOURCE, items: [{ key: text, path: text }] } satisfies Shape<k8s.V1SecretProjection>;

const CONTAINER = {
  name: text,
  image: text,
  command: [text],
  args: [text],
  workingDir: text,
  ports: [{ name: text, containerPort: number, hostPort: number, protocol: text }],
  env: [{ name: text, value: text, valueFrom: { configMapKeyRef: KEY, secretKeyRef: KEY } }],
  envFrom: [{ prefix: text, configMapRef: SOURCE, secretRef: SOURCE }],
  resources: RESOURCES,
  volumeMounts: [{ name: text, mountPath: text, subPath: text, subPathExpr: text, readOnly: flag }],
  volumeDevices: [{ name: text, devicePath: text }],
} satisfies Shape<k8s.V1Container>;

const VOLUME = {
  name: text,
  configMap: FILES,
  secret: { secretName: text, optional: flag, items: FILES.items },
  projected: { sources: [{ configMap: FILES, secret: FILES }] },
  persistentVolumeClaim: { claimName: text },
  nfs: { server: text, path: text },
  hostPath: { path: text },
} satisfies Shape<k8s.V1Volume>;

const POD = {
  containers: [CONTAINER],
  initContainers: [CONTAINER],
  volumes: [VOLUME],
  serviceAccountName: text,
  securityContext: anyMap,
  restartPolicy: text,
  hostNetwork: flag,
  subdomain: text,
  nodeName: text,
  nodeSelector: texts,
  tolerations: [{ key: text, operator: text, value: text, effect: text }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [REQUIREMENT], matchFields: [REQUIREMENT] }],
      },
    },
  },
} satisfies Shape<k8s.V1PodSpec>;

const CLAIM = {
  accessModes: [text],
  storageClassName: text,
  volumeName: text,
  resources: RESOURCES,
} satisfies Shape<k8s.V1PersistentVolumeClaimSpec>;

const STRATEGY = { type: text, rollingUpdate: { maxSurge: intOrText, maxUnavailable: intOrText, partition: number } };

const WORKLOAD = {
  replicas: number,
  selector: SELECTOR,
  paused: flag,
  strategy: STRATEGY,
  updateStrategy: STRATEGY,
  serviceName: text,
  podManagementPolicy: text,
  ordinals: { start: number },
  volumeClaimTemplates: [{ metadata: { name: text }, spec: CLAIM }],
  persistentVolumeClaimRetentionPolicy: { whenDeleted: text, whenScaled: text },
} satisfies Shape<k8s.V1DeploymentSpec & k8s.V1StatefulSetSpec & k8s.V1DaemonSetSpec>;

const WORKLOAD_STATUS = {
  observedGeneration: number,
  replicas: number,
  readyReplicas: number,
  updatedReplicas: number,
  availableReplicas: number,
  currentRevision: text,
  updateRevision: text,
  desiredNumberScheduled: number,
  updatedNumberScheduled: number,
  numberReady: number,
} satisfies Shape<k8s.V1StatefulSetStatus & k8s.V1DaemonSetStatus>;

const SERVICE_PORT = {
  name: text,
  port: number,
  targetPort: intOrText,
  nodePort: number,
  protocol: text,
} satisfies Shape<k8s.V1ServicePort>;

const SERVICE = {
  type: text,
  selector: texts,
  ports: [SERVICE_PORT],
  clusterIP: text,
  clusterIPs: [text],
  externalIPs: [text],
  loadBalancerIP: text,
  loadBalancerClass: text,
  healthCheckNodePort: number,
} satisfies Shape<k8s.V1ServiceSpec>;

const SLICE = {
  ports: [{ name: text }],
  endpoints: [{ addresses: [text], conditions: { ready: flag }, targetRef: { uid: text } }],
} satisfies Shape<k8s.V1EndpointSlice>;

const INGRESS = {
  ingressClassName: text,
  rules: [{ host: text, http: { paths: [{ path: text }] } }],
  tls: [{ hosts: [text], secretName: text }],
} satisfies Shape<k8s.V1IngressSpec>;

const PEERS = [{ podSelector: SELECTOR }] satisfies Shape<k8s.V1NetworkPolicyPeer[]>;
/** The library spells `from` as `_from`, so it cannot check this shape. */
const POLICY = { podSelector: SELECTOR, ingress: [{ from: PEERS }], egress: [{ to: PEERS }] };

const SCALED = { apiVersion: text, kind: text, name: text };
const AUTOSCALER = {
  scaleTargetRef: SCALED,
  minReplicas: number,
  maxReplicas: number,
} satisfies Shape<k8s.V2HorizontalPodAutoscalerSpec>;

const CRD = {
  group: text,
  scope: text,
  names: { kind: text, plural: text },
  conversion: { strategy: text },
  versions: [{ name: text, served: flag, storage: flag, schema: { openAPIV3Schema: anyMap } }],
} satisfies Shape<k8s.V1CustomResourceDefinitionSpec>;

const BINDING = {
  roleRef: { kind: text, name: text },
  subjects: [{ kind: text, name: text, namespace: text }],
} satisfies Shape<k8s.V1RoleBinding>;

const ROLE = {
  rules: [{ apiGroups: [text], resources: [text], resourceNames: [text], nonResourceURLs: [text], verbs: [text] }],
  aggregationRule: { clusterRoleSelectors: [SELECTOR] },
} satisfies Shape<k8s.V1ClusterRole>;

export type LabelSelector = View<typeof SELECTOR>;
export type Container = View<typeof CONTAINER>;
export type ContainerPort = View<typeof CONTAINER.ports>[number];
export type Volume = View<typeof VOLUME>;
export type PodSpec = View<typeof POD>;
export type ServicePort = View<typeof SERVICE_PORT>;

export const asSelector = reader(SELECTOR);
export const metadataOf = reader(METADATA, 'metadata');
/** What many kinds have in their status. */
export const statusOf = reader({ phase: text, conditions: [CONDITION] }, 'status');

const CONTAINER_STATE = {
  waiting: { reason: text, message: text },
  terminated: { reason: text, exitCode: number },
} satisfies Shape<k8s.V1ContainerState>;
const CONTAINER_STATUS = {
  name: text,
  image: text,
  state: CONTAINER_STATE,
  lastState: CONTAINER_STATE,
} satisfies Shape<k8s.V1ContainerStatus>;
export const podStatus = reader(
  {
    message: text,
    conditions: [{ type: text, status: text, message: text }],
    initContainerStatuses: [CONTAINER_STATUS],
    containerStatuses: [CONTAINER_STATUS],
  } satisfies Shape<k8s.V1PodStatus>,
  'status',
);
export const asEvent = reader({
  message: text,
  involvedObject: { uid: text },
} satisfies Shape<k8s.CoreV1Event>);

/** Of a pod, or of a pod template. */
export const podSpec = reader(POD, 'spec');
export const workloadSpec = reader(WORKLOAD, 'spec');
export const workloadStatus = reader(WORKLOAD_STATUS, 'status');
export const serviceSpec = reader(SERVICE, 'spec');
export const endpointSlice = reader(SLICE);
export const ingressSpec = reader(INGRESS, 'spec');
export const networkPolicySpec = reader(POLICY, 'spec');
export const roleBinding = reader(BINDING);
export const asRole = reader(ROLE);

export const claimSpec = reader(CLAIM, 'spec');
export const claimStatus = reader({ capacity: amounts } satisfies Shape<k8s.V1PersistentVolumeClaimStatus>, 'status');
export const volumeSpec = reader(
  { claimRef: anyMap, persistentVolumeReclaimPolicy: text } satisfies Shape<k8s.V1PersistentVolumeSpec>,
  'spec',
);

/** A VerticalPodAutoscaler has a `targetRef`. */
export const autoscalerSpec = reader({ ...AUTOSCALER, targetRef: SCALED }, 'spec');
export const autoscalerStatus = reader(
  { currentReplicas: number } satisfies Shape<k8s.V2HorizontalPodAutoscalerStatus>,
  'status',
);

export const crdSpec = reader(CRD, 'spec');
export const crdStatus = reader(
  { storedVersions: [text] } satisfies Shape<k8s.V1CustomResourceDefinitionStatus>,
  'status',
);

export const asNode = reader({
  spec: { taints: [{ key: text, value: text, effect: text }] },
  status: { allocatable: amounts },
} satisfies Shape<k8s.V1Node>);

export const asQuota = reader({
  spec: { scopes: [text], scopeSelector: anyMap },
  status: { hard: amounts, used: amounts },
} satisfies Shape<k8s.V1ResourceQuota>);
