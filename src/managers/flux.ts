import type { Manager } from './manager.js';

export const flux: Manager = {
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
    'For a Kustomization, annotate the object kustomize.toolkit.fluxcd.io/prune=disabled and /reconcile=disabled (--from sets both), then remove it from the source. For a HelmRelease, suspend it in Git and then remove it from Git, which skips the uninstall; one that is only deleted from the cluster comes back.',
  afterwards: "remove it from Flux's source, or suspend its HelmRelease and then remove that from Git",
};

/** Flux stores a release's history beside its HelmRelease. This label on the release's objects names that namespace. */
export const FLUX_RELEASE_NAMESPACE = 'helm.toolkit.fluxcd.io/namespace';
