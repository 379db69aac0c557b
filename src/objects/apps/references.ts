import { groupBy, unique } from '../../util/collections.js';
import { asText, dig, type JsonMap } from '../../util/json.js';
import { valuesAt } from '../compare/path.js';
import { groupOf, isCustomResource, keyOf, nameOf, RBAC_GROUP } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { autoscalerSpec, metadataOf, roleBinding, serviceSpec } from '../typed.js';
import { SERVICE_NAME } from '../workloads/pods.js';
import { sourcesOfPod } from '../workloads/sources.js';
import { volumesOf } from '../workloads/volumes.js';
import { hasPods, podSpecOf } from '../workloads/workloads.js';

export interface Reference extends ObjectRef {
  referredBy: string[];
}

type Target = [apiVersion: string, kind: string, scope?: 'cluster'];
type Pointers = [target: Target, ...paths: string[]][];

const DEVICES = 'resource.k8s.io/v1';
const GATEWAYS = 'gateway.networking.k8s.io/v1';
const SECRET: Target = ['v1', 'Secret'];
const SERVICE: Target = ['v1', 'Service'];
const STORAGE_CLASS: Target = ['storage.k8s.io/v1', 'StorageClass', 'cluster'];

/** Apart from the sources of its variables and files. */
const IN_POD: Pointers = [
  [SECRET, 'volumes.csi.nodePublishSecretRef', 'volumes.azureFile.secretName', 'imagePullSecrets'],
  [SECRET, ...['cephfs', 'flexVolume', 'iscsi', 'rbd'].map((type) => `volumes.${type}.secretRef`)],
  [STORAGE_CLASS, 'volumes.ephemeral.volumeClaimTemplate.spec.storageClassName'],
  [[DEVICES, 'ResourceClaim'], 'resourceClaims.resourceClaimName'],
  [[DEVICES, 'ResourceClaimTemplate'], 'resourceClaims.resourceClaimTemplateName'],
  [['v1', 'PersistentVolumeClaim'], 'volumes.persistentVolumeClaim.claimName'],
  [['v1', 'ServiceAccount'], 'serviceAccountName'],
  [['secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass'], 'volumes.csi.volumeAttributes.secretProviderClass'],
  [['scheduling.k8s.io/v1', 'PriorityClass', 'cluster'], 'priorityClassName'],
  [['node.k8s.io/v1', 'RuntimeClass', 'cluster'], 'runtimeClassName'],
];
const IN_BUILT_IN: Pointers = [
  [SERVICE, 'spec.serviceName', 'spec.defaultBackend.service', 'spec.rules.http.paths.backend.service'],
  [SERVICE, 'webhooks.clientConfig.service', 'spec.conversion.webhook.clientConfig.service'],
  [SECRET, 'spec.tls.secretName', 'imagePullSecrets', 'secrets'],
  [STORAGE_CLASS, 'spec.storageClassName', 'spec.volumeClaimTemplates.spec.storageClassName'],
  [['v1', 'PersistentVolume', 'cluster'], 'spec.volumeName'],
  [['networking.k8s.io/v1', 'IngressClass', 'cluster'], 'spec.ingressClassName'],
];

/** By API group, for the resources that lead traffic to a Service, or give out devices. */
const IN_GROUP: Record<string, Pointers> = {
  'apiregistration.k8s.io': [[SERVICE, 'spec.service']],
  'gateway.networking.k8s.io': [
    [SERVICE, 'spec.rules.backendRefs', 'spec.rules.filters.requestMirror.backendRef'],
    [SECRET, 'spec.listeners.tls.certificateRefs'],
    [[GATEWAYS, 'Gateway'], 'spec.parentRefs'],
    [[GATEWAYS, 'GatewayClass', 'cluster'], 'spec.gatewayClassName'],
  ],
  'networking.istio.io': [[SECRET, 'spec.servers.tls.credentialName']],
  'resource.k8s.io': [
    [
      [DEVICES, 'DeviceClass', 'cluster'],
      ...['spec', 'spec.spec'].map((at) => `${at}.devices.requests.exactly.deviceClassName`),
    ],
  ],
  'route.openshift.io': [[SERVICE, 'spec.to']],
  'traefik.io': [
    [SERVICE, 'spec.routes.services'],
    [SECRET, 'spec.tls.secretName'],
    [['traefik.io/v1alpha1', 'Middleware'], 'spec.routes.middlewares'],
  ],
};

/** What the manifests refer to, and do not hold. `crdOf` names the CRD that defines a custom resource. */
export function missingReferences<T extends ObjectRef & { manifest: JsonMap }>(
  objects: T[],
  crdOf: (object: T) => string | undefined,
): Reference[] {
  const held = new Set(objects.flatMap((object) => [object, ...providedBy(object, object.manifest)]).map(keyOf));
  const all = objects.flatMap((object) =>
    referencesOf(object, object.manifest, crdOf(object)).map((target) => ({ target, from: nameOf(object) })),
  );
  const lacking = all.filter(({ target }) => !held.has(keyOf(target)));
  return groupBy(lacking, ({ target }) => keyOf(target)).map((group) => ({
    ...group[0].target,
    referredBy: unique(group.map(({ from }) => from)),
  }));
}

/** By kind, the custom resources from which a controller makes a Secret, and the field that names it if not their own name. */
const MAKES_SECRET: Record<string, string> = {
  Certificate: 'spec.secretName',
  ExternalSecret: 'spec.target.name',
  SealedSecret: 'spec.template.metadata.name',
};

/** What this object stands for, when another object refers to that. */
export function providedBy({ kind, namespace, name }: ObjectRef, manifest: JsonMap): ObjectRef[] {
  const service = metadataOf(manifest).labels?.[SERVICE_NAME];
  if (kind === 'EndpointSlice' && service) return [{ apiVersion: 'v1', kind: 'Endpoints', namespace, name: service }];
  const path = asText(dig(MAKES_SECRET, kind));
  return path
    ? [{ apiVersion: 'v1', kind: 'Secret', namespace, name: asText(valuesAt(manifest, path)[0]) ?? name }]
    : [];
}

/** A reference of the Gateway API may name another type than its usual one. */
function typeIn(reference: unknown, usual: Target): Target {
  const [group, kind] = [dig(reference, 'group'), asText(dig(reference, 'kind'))];
  if (typeof group !== 'string' || !kind || (kind === usual[1] && group === groupOf(usual[0]))) return usual;
  return [group ? `${group}/v1` : 'v1', kind];
}

export function referencesOf(ref: ObjectRef, manifest: JsonMap, crd?: string): ObjectRef[] {
  /** `value` is a name, or a map with a name and perhaps a namespace. */
  const to = ([apiVersion, kind, scope]: Target, value: unknown): ObjectRef[] => {
    const name = asText(value) ?? asText(dig(value, 'name'));
    const namespace = scope ? '' : (asText(dig(value, 'namespace')) ?? ref.namespace);
    return name ? [{ apiVersion, kind, namespace, name }] : [];
  };
  const follow = (pointers: Pointers, root: unknown) =>
    pointers.flatMap(([target, ...paths]) =>
      paths.flatMap((path) => valuesAt(root, path)).flatMap((value) => to(typeIn(value, target), value)),
    );
  const pod = hasPods(ref, manifest) ? { ...podSpecOf(ref, manifest), volumes: volumesOf(ref, manifest) } : {};
  const found = [
    ...sourcesOfPod(pod).flatMap(({ kind, name }) => to(['v1', kind], name)),
    ...follow(IN_POD, pod),
    ...follow(IN_GROUP[groupOf(ref.apiVersion)] ?? [], manifest),
    ...to(['apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'cluster'], crd),
  ];
  const typed = (value: { kind?: string } | undefined, apiVersion: string) => {
    const kind = value?.kind ?? 'Deployment';
    return to(kind === 'ClusterRole' ? [apiVersion, kind, 'cluster'] : [apiVersion, kind], value);
  };
  const { scaleTargetRef, targetRef } = autoscalerSpec(manifest);
  const scaled = scaleTargetRef ?? targetRef;
  const targets = typed(scaled, scaled?.apiVersion ?? 'apps/v1');
  if (isCustomResource(ref)) return [...found, ...(/autoscaling|keda/.test(ref.apiVersion) ? targets : [])];

  const { roleRef, subjects = [] } = roleBinding(manifest);
  const accounts = subjects.filter(({ kind }) => kind === 'ServiceAccount');
  const { selector, type } = serviceSpec(manifest);
  // Without a selector, someone writes its Endpoints by hand.
  const endpoints = ref.kind === 'Service' && !selector && type !== 'ExternalName' ? ref.name : undefined;
  const tokenOf = ref.kind === 'Secret' && metadataOf(manifest).annotations?.['kubernetes.io/service-account.name'];

  return [
    ...found,
    ...follow(IN_BUILT_IN, manifest),
    ...to(['v1', 'ServiceAccount'], tokenOf),
    ...to(['v1', 'Endpoints'], endpoints),
    ...typed(roleRef, `${RBAC_GROUP}/v1`),
    ...accounts.flatMap((account) => typed(account, 'v1')),
    ...targets,
  ];
}
