import { asList, asText, dig } from '../model/json.js';
import { groupOf, type LiveObject } from '../model/kubernetes.js';
import { type HeldObject, type Hold, kubectlName, type Manager, type OwnResource } from './manager.js';

const [HELM, KUSTOMIZE] = ['helm.toolkit.fluxcd.io', 'kustomize.toolkit.fluxcd.io'];

/** Flux stores a release's history beside its HelmRelease. This label on the release's objects names that namespace. */
export const FLUX_RELEASE_NAMESPACE = `${HELM}/namespace`;

export const flux: Manager = {
  name: 'flux',
  title: 'Flux',
  labels: [`${KUSTOMIZE}/name`, `${KUSTOMIZE}/namespace`, `${HELM}/name`, FLUX_RELEASE_NAMESPACE],
  fieldManagers: /^(?:kustomize|helm)-controller$/,
  bookkeeping: /^(?:kustomize|helm)\.toolkit\.fluxcd\.io\//,
  protect: () => ({ annotations: { [`${KUSTOMIZE}/prune`]: 'disabled', [`${KUSTOMIZE}/reconcile`]: 'disabled' } }),
  letGo: `A Kustomization leaves the object alone once it has the annotations ${KUSTOMIZE}/prune=disabled and /reconcile=disabled, which --from sets. A HelmRelease must be suspended first.`,
  afterwards: "remove it from Flux's source, or delete its HelmRelease while that is suspended",
  ownResource: {
    of: ({ labels }) => helmReleaseOf(labels) ?? labelledBy(KUSTOMIZE, 'Kustomization', labels),
    holdOn: (resource, object) =>
      (resource.kind === 'HelmRelease' ? holdOfHelmRelease : holdOfKustomization)(resource, object),
  },
};

function labelledBy(group: string, kind: string, labels: unknown): OwnResource | undefined {
  const [name, namespace] = ['name', 'namespace'].map((key) => asText(dig(labels, `${group}/${key}`)));
  return name ? { group, kind, namespace, name } : undefined;
}

/** helm-controller puts these labels into the manifest that it stores, too. */
export function helmReleaseOf(labels: unknown): OwnResource | undefined {
  return labelledBy(HELM, 'HelmRelease', labels);
}

/** Undefined where this version of Flux keeps no inventory. */
function inventoryHas({ status }: LiveObject, { apiVersion, kind, namespace, name }: HeldObject): boolean | undefined {
  const id = [namespace, name.replaceAll(':', '__'), groupOf(apiVersion), kind].join('_');
  const inventory = dig(status, 'inventory');
  return inventory ? asList(dig(inventory, 'entries')).some((entry) => dig(entry, 'id') === id) : undefined;
}

/** A Kustomization that applies this resource reverts what kubectl's own field managers write to it. */
function setSuspend({ kind, apiVersion, metadata }: LiveObject, suspend: boolean): string[] {
  const name = kubectlName(String(kind), groupOf(String(apiVersion)), metadata);
  return [
    'patch',
    ...name,
    '--field-manager=flux-client-side-apply',
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { suspend } }),
  ];
}

/** The marks of `protect` make it pass over the object, so it need not be suspended. */
function holdOfKustomization(resource: LiveObject, object: HeldObject): Hold {
  return inventoryHas(resource, object) ? { next: { text: 'remove it from the source' } } : {};
}

/** Why the history of a release must not be edited under its HelmRelease. Undefined while that is suspended. */
export function threatToHistory(resource: LiveObject): Hold['threat'] {
  if (dig(resource, 'spec', 'suspend') === true) return undefined;
  return {
    text: 'answers a change of its release with an upgrade, which takes back every object of its chart',
    suspend: setSuspend(resource, true),
  };
}

function holdOfHelmRelease(resource: LiveObject, object: HeldObject): Hold {
  const threat = threatToHistory(resource);
  if (!threat) {
    const text =
      'either take it out of the chart or the values and then resume the HelmRelease, or remove that from Git and delete it while it is suspended';
    return { next: { text, kubectl: ['delete', ...kubectlName('HelmRelease', HELM, resource.metadata)] } };
  }
  const holds = inventoryHas(resource, object) ?? object.release === dig(resource.status, 'history', 0, 'name');
  return holds ? { threat } : {};
}
