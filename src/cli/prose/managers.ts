import { APPLYSET, ARGO_SYNC_OPTIONS } from '../../ownership/managers.js';

interface Advice {
  /** How to make the manager let go without deleting anything. */
  letGo: string;
  /** What is still to do once `--from` has taken an object. */
  afterwards: string;
}

/** By the manager's name in `--from`. */
export const MANAGER_ADVICE: Record<string, Advice> = {
  flux: {
    letGo:
      'For a Kustomization, annotate the object kustomize.toolkit.fluxcd.io/prune=disabled and /reconcile=disabled (--from sets both), then remove it from the source. For a HelmRelease, suspend it and then delete it, which skips the uninstall.',
    afterwards: "remove it from Flux's source, or suspend and delete its HelmRelease",
  },
  argocd: {
    letGo: `Annotate the object ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false (--from sets it), then remove it from the Application's source; or run \`argocd app delete APP --cascade=false\`.`,
    afterwards: "remove it from the Application's source, or Argo CD goes on syncing it",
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
  eks: {
    letGo: 'Run `aws eks delete-addon --cluster-name CLUSTER --addon-name ADDON --preserve`.',
    afterwards: 'EKS can still change or delete it until you run `aws eks delete-addon --preserve`',
  },
  olm: {
    letGo:
      "OLM has no mark that stops deletion. Delete the Subscription and remove the object's olm.owner labels and ownerReferences before you delete the ClusterServiceVersion.",
    afterwards: 'OLM deletes it with its ClusterServiceVersion until its olm.owner labels and ownerReferences are gone',
  },
  terraform: {
    letGo:
      'Apply a `removed` block with `lifecycle { destroy = false }`, or run `terraform state rm` and delete the resource block.',
    afterwards: 'Terraform can still destroy it until it is out of the state',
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
