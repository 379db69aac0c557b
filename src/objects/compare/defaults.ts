import { asList, isEmpty } from '../../util/json.js';
import { type Path, shapeOf } from './path.js';

const ANY = undefined;

/**
 * What the server or a built-in controller fills in: a kind, the end of a field's path, and the default values.
 * `diff` asks the server about the rest, but it cannot about allocated and immutable fields, nor when read-only.
 */
const DEFAULTS: [kinds: RegExp, field: RegExp, values: unknown[] | undefined][] = [
  [/./, /\.dnsPolicy$/, ['ClusterFirst']],
  [/./, /\.restartPolicy$/, ['Always']],
  [/./, /\.schedulerName$/, ['default-scheduler']],
  [/./, /\.terminationGracePeriodSeconds$/, [30]],
  [/./, /\.terminationMessagePath$/, ['/dev/termination-log']],
  [/./, /\.terminationMessagePolicy$/, ['File']],
  [/./, /\.imagePullPolicy$/, ['IfNotPresent', 'Always']],
  [/./, /\.spec\.serviceAccount$/, ANY],
  [/./, /ports\.protocol$/, ['TCP']],
  [/./, /Probe\.(?:timeoutSeconds|successThreshold)$/, [1]],
  [/./, /Probe\.periodSeconds$/, [10]],
  [/./, /Probe\.failureThreshold$/, [3]],
  [/./, /\.httpGet\.scheme$/, ['HTTP']],
  [/./, /\.fieldRef\.apiVersion$/, ['v1']],
  [/./, /\.resourceFieldRef\.divisor$/, ['0']],
  [/./, /\.defaultMode$/, [420]],
  [/./, /\.(?:hostPath\.type|grpc\.service)$/, ['']],
  [/./, /spec\.volumeMode$/, ['Filesystem']],
  [/Deployment|StatefulSet|ReplicaSet/, /^spec\.replicas$/, [1]],
  [/Deployment|StatefulSet|DaemonSet/, /^spec\.revisionHistoryLimit$/, [10]],
  [/Deployment|StatefulSet|DaemonSet/, /[sS]trategy\.type$/, ['RollingUpdate']],
  [/Deployment/, /\.rollingUpdate\.max(?:Surge|Unavailable)$/, ['25%']],
  [/Deployment/, /^spec\.progressDeadlineSeconds$/, [600]],
  [/DaemonSet|StatefulSet/, /\.rollingUpdate\.(?:maxSurge|partition)$/, [0]],
  [/DaemonSet|StatefulSet/, /\.rollingUpdate\.maxUnavailable$/, [1]],
  [/StatefulSet/, /^spec\.podManagementPolicy$/, ['OrderedReady']],
  [/StatefulSet/, /RetentionPolicy\.when(?:Deleted|Scaled)$/, ['Retain']],
  [/StatefulSet/, /\.volumeClaimTemplates\.(?:apiVersion|kind|status\.phase)$/, ANY],
  [/^Job$/, /^spec\.selector\.|\.labels\.(?:batch\.kubernetes\.io\/)?(?:controller-uid|job-name)$/, ANY],
  [/^Job$/, /^spec\.(?:completions|parallelism)$/, [1]],
  [
    /^Job$/,
    /^spec\.(?:backoffLimit|completionMode|podReplacementPolicy|manualSelector)$/,
    [6, 'NonIndexed', 'TerminatingOrFailed', false],
  ],
  [/Job$/, /^spec\.suspend$/, [false]],
  [/CronJob/, /^spec\.(?:concurrencyPolicy|failedJobsHistoryLimit)$/, ['Allow', 1]],
  [/CronJob/, /^spec\.successfulJobsHistoryLimit$/, [3]],
  [/^Service$/, /^spec\.(?:clusterIPs?|ipFamilies|healthCheckNodePort|ports\.(?:nodePort|targetPort))$/, ANY],
  [
    /^Service$/,
    /^spec\.(?:type|sessionAffinity|ipFamilyPolicy|(?:in|ex)ternalTrafficPolicy|allocateLoadBalancerNodePorts)$/,
    ['ClusterIP', 'None', 'SingleStack', 'Cluster', true],
  ],
  [
    /PersistentVolume/,
    /^spec\.(?:volumeName|storageClassName|claimRef\..*)$|\.annotations\.(?:pv|volume(?:\.beta)?)\.kubernetes\.io\//,
    ANY,
  ],
  [/^Secret$/, /^type$/, ['Opaque']],
  [/^Namespace$/, /^spec\.finalizers$|\.labels\.kubernetes\.io\/metadata\.name$/, ANY],
  [/RoleBinding/, /\.apiGroup$/, ['rbac.authorization.k8s.io']],
  [/CustomResourceDefinition/, /^spec\.(?:names\.(?:listKind|singular)|conversion\.strategy)$/, ANY],
  [
    /WebhookConfiguration/,
    /^webhooks\.(?:matchPolicy|reinvocationPolicy|failurePolicy|timeoutSeconds|rules\.scope|clientConfig\.service\.port)$/,
    ['Equivalent', 'Never', 'Fail', 10, '*', 443],
  ],
];

export function isServerDefault(kind: string, path: Path, value: unknown): boolean {
  if (typeof value === 'object' && value !== null && isEmpty(value)) return true;
  const shape = shapeOf(path);
  if (shape === 'metadata.finalizers')
    return asList(value).every((name) => /(?:^|\.)kubernetes\.io\//.test(String(name)));
  return DEFAULTS.some(
    ([kinds, field, values]) => kinds.test(kind) && field.test(shape) && (values?.includes(value) ?? true),
  );
}
