import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import type { Claim } from '../ownership/reason.js';
import type { ObjectRef } from '../report/schema.js';

type Changes = Record<string, string | null>;

/** A tool that may own an object. To recognise another, add a row here, to cli/prose/managers.ts and to the manual. */
export interface Manager {
  /** What `--from` takes. */
  name: string;
  title: string;
  /** Labels that show its ownership, as `key` or `key=value`. */
  labels?: string[];
  /** Its names in `managedFields`. They show ownership too, and `--from` releases their claims. */
  fieldManagers?: RegExp;
  /** Further names whose claims `--from` releases. They are too common to show ownership. */
  alsoWritesAs?: RegExp;
  /** Any other evidence, in words. */
  detect?: (metadata: LiveMetadata, ref: ObjectRef) => string | undefined;
  /** Rows whose marks this tool also leaves. */
  implies?: string[];
  /** Its bookkeeping in labels and annotations, which `diff` does not show. */
  bookkeeping?: RegExp;
  /** The marks that stop it from pruning the object. Null removes a key. */
  protect?: (metadata: LiveMetadata) => { labels?: Changes; annotations?: Changes };
}

export const APPLYSET = 'applyset.kubernetes.io/part-of';
export const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
/** Config Sync and kpt both prune with cli-utils, which abandons an object that has this annotation. */
export const DETACH = 'client.lifecycle.config.k8s.io/deletion';
/** An ownerReference to these counts for their own row. */
const NAMED_OWNERS = /^(?:operators\.coreos\.com|kro\.run)\//;
const INVENTORY = 'config.k8s.io/owning-inventory';

export const MANAGERS: Manager[] = [
  {
    name: 'flux',
    title: 'Flux',
    labels: [
      'kustomize.toolkit.fluxcd.io/name',
      'kustomize.toolkit.fluxcd.io/namespace',
      'helm.toolkit.fluxcd.io/name',
      'helm.toolkit.fluxcd.io/namespace',
    ],
    fieldManagers: /^(?:kustomize|helm)-controller$/,
    bookkeeping: /^(?:kustomize|helm)\.toolkit\.fluxcd\.io\//,
    protect: () => ({
      annotations: {
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
        'kustomize.toolkit.fluxcd.io/reconcile': 'disabled',
      },
    }),
  },
  {
    name: 'argocd',
    title: 'Argo CD',
    // The tracking label that Argo CD recommends. Its default, app.kubernetes.io/instance, is set by most charts.
    labels: [ARGO_INSTANCE],
    detect: argoTrackingId,
    fieldManagers: /^argocd-(?:application-)?controller$/,
    bookkeeping: /^argocd\.argoproj\.io\/(?:instance|tracking-id|installation-id|sync-options)$/,
    protect: ({ annotations }) => {
      const options = (annotations?.[ARGO_SYNC_OPTIONS] ?? '').split(',').map((option) => option.trim());
      const others = options.filter((option) => option && !/^(?:Prune|Delete)=/.test(option));
      return { annotations: { [ARGO_SYNC_OPTIONS]: [...others, 'Prune=false', 'Delete=false'].join(',') } };
    },
  },
  {
    name: 'kro',
    title: 'kro',
    labels: ['kro.run/owned=true', 'kro.run/instance-id', 'kro.run/instance-name'],
    fieldManagers: /^kro\.run\//,
    implies: ['applyset'],
    bookkeeping: /^kro\.run\//,
  },
  {
    name: 'applyset',
    title: 'a kubectl ApplySet',
    labels: [APPLYSET],
    bookkeeping: /^applyset\.kubernetes\.io\//,
    protect: () => ({ labels: { [APPLYSET]: null } }),
  },
  {
    name: 'kapp',
    title: 'kapp',
    labels: ['kapp.k14s.io/app'],
    fieldManagers: /^kapp$/,
    bookkeeping: /^kapp\.k14s\.io\//,
    protect: () => ({ annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } }),
  },
  {
    name: 'rancher',
    title: 'Rancher or Fleet',
    labels: ['objectset.rio.cattle.io/hash'],
    fieldManagers: /^fleet-?agent$/,
    bookkeeping: /^objectset\.rio\.cattle\.io\//,
    protect: () => ({ labels: { 'objectset.rio.cattle.io/prune': 'false' } }),
  },
  {
    name: 'addon-manager',
    title: 'the add-on manager',
    labels: ['addonmanager.kubernetes.io/mode=Reconcile'],
    bookkeeping: /^addonmanager\.kubernetes\.io\//,
    protect: () => ({ labels: { 'addonmanager.kubernetes.io/mode': 'EnsureExists' } }),
  },
  {
    name: 'config-sync',
    title: 'Config Sync',
    detect: configSyncMark,
    fieldManagers: /^configsync\.gke\.io$/,
    implies: ['kpt'],
    bookkeeping: /^(?:configmanagement|configsync)\.gke\.io\//,
    protect: () => ({ annotations: { [DETACH]: 'detach' } }),
  },
  {
    name: 'kpt',
    title: 'kpt',
    // A Deployment's ReplicaSets get copies of its annotations, and are in no inventory.
    detect: ({ annotations, ownerReferences }) =>
      annotations?.[INVENTORY] && !ownerReferences?.some(({ controller }) => controller)
        ? `inventory ${annotations[INVENTORY]}`
        : undefined,
    bookkeeping: /^(?:config\.k8s\.io\/owning-inventory|client\.lifecycle\.config\.k8s\.io\/deletion)$/,
    protect: () => ({ annotations: { [DETACH]: 'detach' } }),
  },
  {
    name: 'crossplane',
    title: 'Crossplane',
    // The second is its name where it does not apply server-side.
    fieldManagers: /^(?:provider-kubernetes\/.+|crossplane-kubernetes-provider)$/,
  },
  {
    name: 'kyverno',
    title: 'Kyverno',
    labels: ['generate.kyverno.io/policy-name'],
    alsoWritesAs: /^(?:kyverno|background-controller)$/,
    bookkeeping: /^generate\.kyverno\.io\//,
  },
  {
    name: 'eks',
    title: 'an EKS add-on',
    fieldManagers: /^eks$/,
  },
  {
    name: 'olm',
    title: 'OLM',
    labels: ['olm.owner', 'olm.owner.kind', 'olm.owner.namespace'],
    detect: (metadata) => ownerReference(metadata, ({ apiVersion }) => groupOf(apiVersion) === 'operators.coreos.com'),
    alsoWritesAs: /^(?:olm|catalog)$/,
    bookkeeping: /^olm\./,
  },
  {
    name: 'terraform',
    title: 'Terraform',
    fieldManagers: /^(?:Terraform|HashiCorp|terraform-provider-.*)$/,
  },
  {
    name: 'pulumi',
    title: 'Pulumi',
    labels: ['app.kubernetes.io/managed-by=pulumi'],
    fieldManagers: /^pulumi-(?:resource-)?kubernetes/,
  },
  {
    name: 'controller',
    title: 'a controller',
    detect: (metadata) =>
      ownerReference(metadata, ({ controller, apiVersion }) => controller === true && !NAMED_OWNERS.test(apiVersion)),
  },
];

export interface ManagerClaim {
  manager: Manager;
  evidence: string;
}

export function claimsOn(ref: ObjectRef, metadata: LiveMetadata): ManagerClaim[] {
  const claims = MANAGERS.flatMap((manager) => {
    const evidence =
      labelEvidence(manager, metadata) ?? manager.detect?.(metadata, ref) ?? fieldEvidence(manager, metadata);
    return evidence ? [{ manager, evidence }] : [];
  });
  return claims.filter(({ manager }) => !claims.some((other) => other.manager.implies?.includes(manager.name)));
}

/** Owners that a mark suggests and does not prove. They earn a warning, and need no `--from`. */
export function hintsOn(metadata: LiveMetadata): Claim[] {
  const evidence = ownerReference(
    metadata,
    ({ controller, apiVersion }) => !controller && !NAMED_OWNERS.test(apiVersion),
  );
  return evidence ? [{ manager: { name: 'controller', title: 'an owner' }, evidence }] : [];
}

function labelEvidence({ labels = [] }: Manager, metadata: LiveMetadata): string | undefined {
  for (const label of labels) {
    const [key = '', wanted] = label.split('=');
    const value = metadata.labels?.[key];
    if (value !== undefined && value === (wanted ?? value)) return `label ${key}=${value}`;
  }
  return undefined;
}

function fieldEvidence({ fieldManagers }: Manager, { managedFields }: LiveMetadata): string | undefined {
  const entry = managedFields?.find(({ manager = '', subresource }) => !subresource && fieldManagers?.test(manager));
  return entry && `field manager ${entry.manager}`;
}

function ownerReference(
  { ownerReferences }: LiveMetadata,
  matches: (reference: NonNullable<LiveMetadata['ownerReferences']>[number]) => boolean,
): string | undefined {
  const owner = ownerReferences?.find(matches);
  return owner && `ownerReference to ${owner.kind}/${owner.name}`;
}

/** Controllers copy annotations to what they create, so the id counts only when it names this very object. */
function argoTrackingId({ annotations }: LiveMetadata, ref: ObjectRef): string | undefined {
  const id = /^([^:]+):([^/]*)\/([^:]+):([^/]*)\/(.+)$/.exec(annotations?.['argocd.argoproj.io/tracking-id'] ?? '');
  if (!id) return undefined;
  const [, application, group, kind, namespace, name] = id;
  // The id of a cluster-scoped object carries the Application's destination namespace.
  const same =
    group === groupOf(ref.apiVersion) &&
    kind === ref.kind &&
    name === ref.name &&
    (!ref.namespace || namespace === ref.namespace);
  return same ? `Application ${application}` : undefined;
}

/** Config Sync itself takes an object whose resource id names another for a copy. */
function configSyncMark({ annotations }: LiveMetadata, { apiVersion, kind, namespace, name }: ObjectRef) {
  const id = [groupOf(apiVersion), kind.toLowerCase(), ...(namespace ? [namespace] : []), name].join('_');
  const managed = annotations?.['configmanagement.gke.io/managed'] === 'enabled';
  return managed && (annotations['configsync.gke.io/resource-id'] ?? id) === id
    ? 'annotation configmanagement.gke.io/managed=enabled'
    : undefined;
}

export function writesAs({ fieldManagers, alsoWritesAs }: Manager, name: string): boolean {
  return Boolean(fieldManagers?.test(name) || alsoWritesAs?.test(name));
}
