import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';

/** A Secret or ConfigMap in which Helm keeps one revision of a release. */
export function isHelmRecord({ apiVersion, kind, name }: ObjectRef, { labels }: Pick<LiveMetadata, 'labels'>): boolean {
  const stores = apiVersion === 'v1' && (kind === 'Secret' || kind === 'ConfigMap');
  return stores && labels?.owner === 'helm' && name.startsWith('sh.helm.release.v1.');
}

/** The field managers of Kubernetes' own components. */
export const CONTROL_PLANE = /^(?:kube-(?:apiserver|controller-manager|scheduler)|kubelet|kubeadm|k3s)$/;

/** By API group, the kinds that record what is going on rather than say what is wanted. */
const KINDS = new Map(
  Object.entries({
    '': /^(?:ComponentStatus|Endpoints|Event|Node)$/,
    apps: /^ControllerRevision$/,
    'certificates.k8s.io': /Request$/,
    'cilium.io': /^Cilium(?:Endpoint|EndpointSlice|Identity|Node)$/,
    'coordination.k8s.io': /./,
    'crd.projectcalico.org': /^(?:BlockAffinity|ClusterInformation|IPAMBlock|IPAMHandle)$/,
    'discovery.k8s.io': /./,
    'events.k8s.io': /./,
    'internal.apiserver.k8s.io': /./,
    'metrics.k8s.io': /./,
    'networking.k8s.io': /^IPAddress$/,
    'resource.k8s.io': /^ResourceSlice$/,
    'storage.k8s.io': /^(?:CSINode|CSIStorageCapacity|VolumeAttachment)$/,
  }),
);

/** Matches `Kind/namespace/name`. */
const WELL_KNOWN = new RegExp(
  `^(?:${[
    'ConfigMap/[^/]+/(?:kube-root-ca\\.crt|openshift-service-ca\\.crt|istio-ca-root-cert)',
    'ServiceAccount/[^/]+/default',
    'Service/default/kubernetes',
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
];

export function isGeneratedKind(apiVersion: string, kind: string): boolean {
  return KINDS.get(groupOf(apiVersion))?.test(kind) ?? false;
}

/** Kubernetes or a controller made it, and would make it again. */
export function isGenerated(ref: ObjectRef, metadata: LiveMetadata): boolean {
  const { labels, annotations, ownerReferences, managedFields = [] } = metadata;
  if (ownerReferences?.some(({ controller }) => controller) || isGeneratedKind(ref.apiVersion, ref.kind)) return true;
  if (LABELS.some((key) => labels?.[key]) || ANNOTATIONS.some((key) => annotations?.[key])) return true;
  if (WELL_KNOWN.test(`${ref.kind}/${ref.namespace}/${ref.name}`)) return true;
  if (ref.kind === 'ServiceAccount' && ref.namespace === 'kube-system' && !labels && !annotations) {
    return CONTROLLER_ACCOUNT.test(ref.name);
  }
  const authors = managedFields.filter(({ subresource }) => !subresource);
  // A claim outlives the StatefulSet that made it, and then holds data that nothing would make again.
  if (authors.length === 0 || ref.kind === 'PersistentVolumeClaim') return false;
  return authors.every(({ manager = '' }) => CONTROL_PLANE.test(manager));
}
