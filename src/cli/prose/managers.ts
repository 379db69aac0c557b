import type { AdoptionStep } from '../../adoption/step.js';
import { APPLYSET, ARGO_INSTANCE, ARGO_SYNC_OPTIONS, DETACH } from '../../managers/index.js';
import { count } from '../../model/text.js';
import type { Claim } from '../../ownership/reason.js';

interface Advice {
  /** How to make the manager let go without deleting anything. */
  letGo: string;
  /** What is still to do once `--from` has taken an object. */
  afterwards: string;
}

const ARGO_MARK = `the annotation argocd.argoproj.io/tracking-id or the label ${ARGO_INSTANCE}`;

/** By the manager's name in `--from`. */
export const MANAGER_ADVICE: Record<string, Advice> = {
  flux: {
    letGo:
      'For a Kustomization, annotate the object kustomize.toolkit.fluxcd.io/prune=disabled and /reconcile=disabled (--from sets both), then remove it from the source. For a HelmRelease, suspend it in Git and then remove it from Git, which skips the uninstall; one that is only deleted from the cluster comes back.',
    afterwards: "remove it from Flux's source, or suspend its HelmRelease and then remove that from Git",
  },
  argocd: {
    letGo: `Annotate the object ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false (--from sets it), then remove it from the Application's source; or run \`argocd app delete APP --cascade=false\`. The Application stays OutOfSync until you remove ${ARGO_MARK}.`,
    afterwards: `remove it from the Application's source, or Argo CD goes on syncing it; then remove ${ARGO_MARK}, or the Application stays OutOfSync`,
  },
  kro: {
    letGo: `kro has no mark that stops deletion. Annotate the instance kro.run/reconcile=suspended, remove the object's ${APPLYSET} label, and take it out of the ResourceGraphDefinition before you resume or delete the instance.`,
    afterwards: 'kro can still delete it: take it out of the graph before you resume or delete the instance',
  },
  applyset: {
    letGo: `Remove the label ${APPLYSET} (--from does) and take the object out of the applied files, both before the next \`kubectl apply --prune\`.`,
    afterwards: 'remove it from the files of the ApplySet, or the next apply takes it back',
  },
  kapp: {
    letGo: 'Annotate the object kapp.k14s.io/delete-strategy=orphan (--from sets it), then deploy the app without it.',
    afterwards: 'deploy the kapp app without it',
  },
  rancher: {
    letGo:
      'Label the object objectset.rio.cattle.io/prune=false (--from sets it), then remove it from its source. For Fleet, deploy keepResources: true before you delete the GitRepo or Bundle.',
    afterwards: 'remove it from its Rancher source; Fleet needs keepResources: true first',
  },
  'addon-manager': {
    letGo:
      "Set the label addonmanager.kubernetes.io/mode=EnsureExists in the add-on's file and on the object (--from sets the latter).",
    afterwards: "set mode EnsureExists in the add-on's file too, or the add-on manager reverts it",
  },
  'config-sync': {
    letGo:
      'Annotate the object configmanagement.gke.io/managed=disabled in the source, let it sync, then remove it from the source. While drift prevention is on, its webhook may reject our stamp until you have.',
    afterwards: `remove it from Config Sync's source, or it goes on syncing it; ${DETACH}=detach stops the prune`,
  },
  kpt: {
    letGo: `Annotate the object ${DETACH}=detach (--from sets it), then run \`kpt live apply\` on the package without it.`,
    afterwards: 'apply the kpt package without it',
  },
  crossplane: {
    letGo: `Crossplane has no mark that stops deletion. Set managementPolicies: ["Observe"] on the Object that holds it, or in the Composition that makes that, and then delete the Object.`,
    afterwards: 'Crossplane reverts it, and deletes it with its Object, until that has managementPolicies: ["Observe"]',
  },
  kyverno: {
    letGo:
      "Set synchronize: false in the policy's generate rule, then remove the object's generate.kyverno.io labels. A rule that synchronizes reverts the object, and deletes it with its trigger or policy.",
    afterwards:
      'Kyverno reverts it, and deletes it with its trigger or policy, while the generate rule has synchronize: true',
  },
  eks: {
    letGo: 'Run `aws eks delete-addon --cluster-name CLUSTER --addon-name ADDON --preserve`.',
    afterwards: 'EKS can still change or delete it until you run `aws eks delete-addon --preserve`',
  },
  olm: {
    letGo:
      "OLM has no mark that stops deletion. It puts its owner labels back while the ClusterServiceVersion lives, and deletes the object with that. Delete the Subscription, scale olm-operator to 0, remove the object's olm.owner labels and ownerReferences, delete the ClusterServiceVersion with --cascade=orphan --wait=false, and scale olm-operator up again.",
    afterwards:
      'OLM deletes it with its ClusterServiceVersion, and puts its olm.owner labels and ownerReferences back while that lives: remove them while olm-operator is stopped',
  },
  terraform: {
    letGo:
      'Apply a `removed` block with `lifecycle { destroy = false }`, or run `terraform state rm` and delete the resource block.',
    afterwards:
      "Terraform's next apply removes Helm's marks, and it can destroy the object: take it out of the state with a `removed` block",
  },
  pulumi: {
    letGo: 'Set `retainOnDelete: true`, run `pulumi up`, then remove the resource from the program.',
    afterwards: 'Pulumi can still delete it until it is out of the stack',
  },
  controller: {
    letGo:
      'Delete the owner with `kubectl delete --cascade=orphan`, or configure it to stop managing the object and remove the ownerReference.',
    afterwards: 'its ownerReference stays: deleting that owner deletes it too, unless you pass --cascade=orphan',
  },
};

export function weakClaimText({ evidence }: Claim): string {
  return `it has an ${evidence}: deleting its owners deletes it too, unless you pass --cascade=orphan`;
}

/** Nearly every adopted object came from `kubectl apply`, and few users prune, so this is said once for all. */
export function pruneWarnings(steps: AdoptionStep[]): string[] {
  const annotation = 'kubectl.kubernetes.io/last-applied-configuration';
  const { length } = steps.filter(({ state, live }) => state === 'adopted' && live?.metadata.annotations?.[annotation]);
  if (length === 0) return [];
  return [
    `Warning: \`kubectl apply --prune\` can still delete ${count(length, 'adopted object')}. ` +
      `If you use it, run \`kubectl annotate TYPE/NAME ${annotation}-\` on each.`,
  ];
}
