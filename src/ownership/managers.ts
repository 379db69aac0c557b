import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/report.js';

type Changes = Record<string, string | null>;

/** A tool that may own an object. To recognise another, add a row to MANAGERS and to docs/migrating.md. */
export interface Manager {
  /** What `--from` takes. */
  name: string;
  title: string;
  /** Labels that show its ownership, as `key` or `key=value`. */
  labels?: string[];
  /** Its names in `managedFields`. They show ownership too, and `--from` releases their claims. */
  fieldManagers?: RegExp;
  /** Any other evidence, in words. */
  detect?: (metadata: LiveMetadata, ref: ObjectRef) => string | undefined;
  /** Rows whose marks this tool also leaves. */
  implies?: string[];
  /** Its bookkeeping in labels and annotations, which `diff` does not show. */
  bookkeeping?: RegExp;
  /** The marks that stop it from pruning the object. Null removes a key. */
  protect?: (metadata: LiveMetadata) => { labels?: Changes; annotations?: Changes };
  /** How to make it let go without deleting anything. */
  letGo: string;
  /** What is still to do once `--from` has taken an object. */
  afterwards: string;
}

const APPLYSET = 'applyset.kubernetes.io/part-of';
const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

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
    letGo:
      'For a Kustomization, annotate the object kustomize.toolkit.fluxcd.io/prune=disabled and /reconcile=disabled (--from sets both), then remove it from the source. For a HelmRelease, suspend it and then delete it, which skips the uninstall.',
    afterwards: "remove it from Flux's source, or suspend and delete its HelmRelease",
  },
  {
    name: 'argocd',
    title: 'Argo CD',
    detect: argoTrackingId,
    fieldManagers: /^argocd-(?:application-)?controller$/,
    bookkeeping: /^argocd\.argoproj\.io\/(?:tracking-id|installation-id|sync-options)$/,
    protect: ({ annotations }) => {
      const options = (annotations?.[ARGO_SYNC_OPTIONS] ?? '').split(',').map((option) => option.trim());
      const others = options.filter((option) => option && !/^(?:Prune|Delete)=/.test(option));
      return { annotations: { [ARGO_SYNC_OPTIONS]: [...others, 'Prune=false', 'Delete=false'].join(',') } };
    },
    letGo: `Annotate the object ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false (--from sets it), then remove it from the Application's source; or run \`argocd app delete APP --cascade=false\`.`,
    afterwards: "remove it from the Application's source, or Argo CD goes on syncing it",
  },
  {
    name: 'kro',
    title: 'kro',
    labels: ['kro.run/owned=true', 'kro.run/instance-id', 'kro.run/instance-name'],
    fieldManagers: /^kro\.run\//,
    implies: ['applyset'],
    bookkeeping: /^kro\.run\//,
    letGo: `kro has no mark that stops deletion. Annotate the instance kro.run/reconcile=suspended, remove the object's ${APPLYSET} label, and take it out of the ResourceGraphDefinition before you resume or delete the instance.`,
    afterwards: 'kro can still delete it: take it out of the graph before you resume or delete the instance',
  },
  {
    name: 'applyset',
    title: 'a kubectl ApplySet',
    labels: [APPLYSET],
    bookkeeping: /^applyset\.kubernetes\.io\//,
    protect: () => ({ labels: { [APPLYSET]: null } }),
    letGo: `Remove the label ${APPLYSET} (--from does) and take the object out of the applied files, both before the next \`kubectl apply --prune\`.`,
    afterwards: 'remove it from the files of the ApplySet, or the next apply takes it back',
  },
  {
    name: 'kapp',
    title: 'kapp',
    labels: ['kapp.k14s.io/app'],
    fieldManagers: /^kapp$/,
    bookkeeping: /^kapp\.k14s\.io\//,
    protect: () => ({ annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } }),
    letGo: 'Annotate the object kapp.k14s.io/delete-strategy=orphan (--from sets it), then deploy the app without it.',
    afterwards: 'deploy the kapp app without it',
  },
  {
    name: 'rancher',
    title: 'Rancher or Fleet',
    labels: ['objectset.rio.cattle.io/hash'],
    fieldManagers: /^fleet-?agent$/,
    bookkeeping: /^objectset\.rio\.cattle\.io\//,
    protect: () => ({ labels: { 'objectset.rio.cattle.io/prune': 'false' } }),
    letGo:
      'Label the object objectset.rio.cattle.io/prune=false (--from sets it), then remove it from its source. For Fleet, deploy keepResources: true before you delete the GitRepo or Bundle.',
    afterwards: 'remove it from its Rancher source; Fleet needs keepResources: true first',
  },
  {
    name: 'addon-manager',
    title: 'the add-on manager',
    labels: ['addonmanager.kubernetes.io/mode=Reconcile'],
    bookkeeping: /^addonmanager\.kubernetes\.io\//,
    protect: () => ({ labels: { 'addonmanager.kubernetes.io/mode': 'EnsureExists' } }),
    letGo:
      "Set the label addonmanager.kubernetes.io/mode=EnsureExists in the add-on's file and on the object (--from sets the latter).",
    afterwards: "set mode EnsureExists in the add-on's file too, or the add-on manager reverts it",
  },
  {
    name: 'eks',
    title: 'an EKS add-on',
    fieldManagers: /^eks$/,
    letGo: 'Run `aws eks delete-addon --cluster-name CLUSTER --addon-name ADDON --preserve`.',
    afterwards: 'EKS can still change or delete it until you run `aws eks delete-addon --preserve`',
  },
  {
    name: 'olm',
    title: 'OLM',
    labels: ['olm.owner', 'olm.owner.kind', 'olm.owner.namespace'],
    detect: (metadata) => ownerReference(metadata, ({ apiVersion }) => groupOf(apiVersion) === 'operators.coreos.com'),
    bookkeeping: /^olm\./,
    letGo:
      "OLM has no mark that stops deletion. Delete the Subscription and remove the object's olm.owner labels and ownerReferences before you delete the ClusterServiceVersion.",
    afterwards: 'OLM deletes it with its ClusterServiceVersion until its olm.owner labels and ownerReferences are gone',
  },
  {
    name: 'terraform',
    title: 'Terraform',
    fieldManagers: /^(?:Terraform|HashiCorp|terraform-provider-.*)$/,
    letGo:
      'Apply a `removed` block with `lifecycle { destroy = false }`, or run `terraform state rm` and delete the resource block.',
    afterwards: 'Terraform can still destroy it until it is out of the state',
  },
  {
    name: 'pulumi',
    title: 'Pulumi',
    labels: ['app.kubernetes.io/managed-by=pulumi'],
    fieldManagers: /^pulumi-(?:resource-)?kubernetes/,
    letGo: 'Set `retainOnDelete: true`, run `pulumi up`, then remove the resource from the program.',
    afterwards: 'Pulumi can still delete it until it is out of the stack',
  },
  {
    name: 'controller',
    title: 'a controller',
    detect: (metadata) =>
      ownerReference(
        metadata,
        ({ controller, apiVersion }) =>
          controller === true && !/^(?:operators\.coreos\.com|kro\.run)\//.test(apiVersion),
      ),
    letGo:
      'Delete the owner with `kubectl delete --cascade=orphan`, or configure it to stop managing the object and remove the ownerReference.',
    afterwards: 'its ownerReference stays: deleting that owner deletes it too, unless you pass --cascade=orphan',
  },
];

export interface Claim {
  manager: Manager;
  evidence: string;
}

export function claimsOn(ref: ObjectRef, metadata: LiveMetadata): Claim[] {
  const claims = MANAGERS.flatMap((manager) => {
    const evidence =
      labelEvidence(manager, metadata) ?? manager.detect?.(metadata, ref) ?? fieldEvidence(manager, metadata);
    return evidence ? [{ manager, evidence }] : [];
  });
  return claims.filter(({ manager }) => !claims.some((other) => other.manager.implies?.includes(manager.name)));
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
