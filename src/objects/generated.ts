import { toJson } from '../util/json.js';
import { groupOf, isConfiguration, type LiveMetadata, typeOf } from './kubernetes.js';
import { OUR_RECORDS } from './marks.js';
import type { ObjectRef } from './refs.js';

/** A Secret or ConfigMap in which Helm keeps one revision of a release, or in which we keep something beside those. */
export function isHelmRecord(ref: ObjectRef, { labels }: Pick<LiveMetadata, 'labels'>): boolean {
  const prefix = labels?.owner === 'helm' ? 'sh.helm.release.v1.' : labels?.owner === OUR_RECORDS && `${OUR_RECORDS}.`;
  return isConfiguration(ref) && prefix !== false && ref.name.startsWith(prefix);
}

/** The field managers of Kubernetes' own components. */
export const CONTROL_PLANE = /^(?:kube-(?:apiserver|controller-manager|scheduler)|kubelet|kubeadm|k3s)$/;

/** By API group, the kinds that record what is going on rather than say what is wanted. */
const KINDS = new Map(
  Object.entries({
    '': /^(?:ComponentStatus|Event|Node)$/,
    'authorization.openshift.io': /Role(?:Binding)?$/,
    apps: /^ControllerRevision$/,
    'certificates.k8s.io': /Request$/,
    'cilium.io': /^Cilium(?:Endpoint|EndpointSlice|Identity|Node)$/,
    'coordination.k8s.io': /./,
    'crd.projectcalico.org': /^(?:BlockAffinity|ClusterInformation|IPAMBlock|IPAMHandle)$/,
    'events.k8s.io': /./,
    'internal.apiserver.k8s.io': /./,
    'metrics.k8s.io': /./,
    'packages.operators.coreos.com': /./,
    'project.openshift.io': /./,
    'networking.k8s.io': /^IPAddress$/,
    'resource.k8s.io': /^ResourceSlice$/,
    'storage.k8s.io': /^(?:CSINode|CSIStorageCapacity|VolumeAttachment)$/,
  }),
);

/** Matches `Kind/namespace/name`. */
const WELL_KNOWN = new RegExp(
  `^(?:${[
    'ConfigMap/[^/]+/(?:kube-root-ca\\.crt|openshift-service-ca\\.crt|istio-ca-root-cert)',
    '(?:Service|Endpoints|EndpointSlice)/default/kubernetes',
    'RoleBinding/[^/]+/system:(?:deployers|image-builders|image-pullers)',
    'ServiceCIDR//kubernetes',
    'Namespace//(?:default|kube-system|kube-public|kube-node-lease)',
    'PriorityClass//system-(?:cluster|node)-critical',
  ].join('|')})$`,
);

/** With --use-service-account-credentials each controller gets an account, which bears no mark at all. */
const CONTROLLER_ACCOUNT =
  /-(?:controller|cleaner|publisher)$|^(?:bootstrap-signer|coredns|generic-garbage-collector|horizontal-pod-autoscaler|kube-proxy|persistent-volume-binder|pod-garbage-collector)$/;

const LABELS = ['kubernetes.io/bootstrapping', 'kube-aggregator.kubernetes.io/automanaged'];
const ANNOTATIONS = [
  'apf.kubernetes.io/autoupdate-spec',
  'pv.kubernetes.io/provisioned-by',
  'control-plane.alpha.kubernetes.io/leader',
  'cert-manager.io/certificate-name',
  'openshift.io/token-secret.name',
  'openshift.io/internal-registry-auth-token.service-account',
  'service.beta.openshift.io/originating-service-name',
  'kubernetes.io/created-by',
];

/** OpenShift makes these accounts in each namespace, and links a pull Secret to every account. */
export const OPENSHIFT_ACCOUNT = /^(?:builder|deployer)$/;
const OPENSHIFT = /^openshift[-.]/;
const ENDPOINTS = /^(?:\/Endpoints|discovery\.k8s\.io\/EndpointSlice)$/;
/** These keep the addresses of their own pods, or a leader's name, in Endpoints. */
const KEEPS_ENDPOINTS = /controller|operator|patroni/i;
/** Kubernetes makes the default account empty, so any of these fields is a person's. */
const ACCOUNT_SETTINGS =
  /"f:(?:imagePullSecrets|automountServiceAccountToken|(?!kubectl|meta\.helm|helm\.sh|app\.kubernetes|openshift)[^"]+\/[^"]+)"/;

export function isGeneratedKind(apiVersion: string, kind: string): boolean {
  return KINDS.get(groupOf(apiVersion))?.test(kind) ?? false;
}

/** Kubernetes or a controller made it, and would make it again. */
export function isGenerated(ref: ObjectRef, metadata: LiveMetadata): boolean {
  const { labels, annotations, ownerReferences, managedFields = [] } = metadata;
  if (ownerReferences?.some(({ controller }) => controller) || isGeneratedKind(ref.apiVersion, ref.kind)) return true;
  if (LABELS.some((key) => labels?.[key]) || ANNOTATIONS.some((key) => annotations?.[key])) return true;
  if (WELL_KNOWN.test(`${ref.kind}/${ref.namespace}/${ref.name}`)) return true;
  const authors = managedFields.filter(({ subresource }) => !subresource);
  const others = authors.filter(({ manager = '' }) => !CONTROL_PLANE.test(manager) && !OPENSHIFT.test(manager));
  if (ENDPOINTS.test(typeOf(ref))) {
    const keepers = [labels?.['endpointslice.kubernetes.io/managed-by'], ...others.map(({ manager }) => manager)];
    return others.length === 0 || keepers.some((name = '') => KEEPS_ENDPOINTS.test(name));
  }
  if (ref.kind === 'ServiceAccount') {
    if (ref.name === 'default') return !others.some(({ fieldsV1 }) => ACCOUNT_SETTINGS.test(toJson(fieldsV1)));
    if (ref.namespace === 'kube-system' && !labels && !annotations) return CONTROLLER_ACCOUNT.test(ref.name);
    const isOpenShifts = Object.keys(annotations ?? {}).some((key) => OPENSHIFT.test(key));
    if (isOpenShifts && OPENSHIFT_ACCOUNT.test(ref.name)) return true;
    // OpenShift writes to a person's account too, and the person may hold no field of it.
    if (authors.some(({ manager = '' }) => OPENSHIFT.test(manager))) return OPENSHIFT_ACCOUNT.test(ref.name);
  }
  // A claim outlives the StatefulSet that made it, and then holds data that nothing would make again.
  if (authors.length === 0 || ref.kind === 'PersistentVolumeClaim') return false;
  return others.length === 0;
}
