import { holdsOthers, type LiveObject } from '../../objects/kubernetes.js';
import { BOOKKEEPING, FLUX_RELEASE_NAMESPACE } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { flag, reader, text } from '../../objects/shape.js';
import { annotating, deleting, patching, refOfResource } from './commands.js';
import { inventoryHas, labelledBy, removesField } from './flux-ssa.js';
import type { HeldObject, Intent, Manager, OwnResource } from './manager.js';

const [HELM, KUSTOMIZE] = ['helm.toolkit.fluxcd.io', 'kustomize.toolkit.fluxcd.io'];
const [PRUNE, RECONCILE] = [`${KUSTOMIZE}/prune`, `${KUSTOMIZE}/reconcile`];

const fluxSpec = reader(
  { suspend: flag, prune: flag, deletionPolicy: text, targetNamespace: text, releaseName: text },
  'spec',
);
const releaseStatus = reader({ history: [{ name: text }] }, 'status');

export const flux: Manager = {
  name: 'flux',
  title: 'Flux',
  labels: [`${KUSTOMIZE}/name`, `${KUSTOMIZE}/namespace`, `${HELM}/name`, FLUX_RELEASE_NAMESPACE],
  fieldManagers: /^(?:kustomize|helm)-controller$/,
  bookkeeping: BOOKKEEPING.flux,
  protect: () => ({ annotations: { [PRUNE]: 'disabled', [RECONCILE]: 'disabled' } }),
  protectEnclosure({ labels }) {
    if (helmReleaseOf(labels)) return undefined;
    return labels?.[PRUNE] === 'disabled' ? {} : { annotations: { [PRUNE]: 'disabled' } };
  },
  letGo: `A Kustomization leaves the object alone once it has the annotations ${PRUNE}=disabled and /reconcile=disabled, which --from sets. A HelmRelease must be suspended first.`,
  afterwards: "remove it from Flux's source. Delete a HelmRelease only while it is suspended, and no source has it",
  ownResource: {
    of: ({ labels }) => helmReleaseOf(labels) ?? labelledBy(KUSTOMIZE, 'Kustomization', labels),
    intentFor: ({ live }, object) =>
      (live.kind === 'HelmRelease' ? intentOfHelmRelease : intentOfKustomization)(live, object),
    marksStop: (kind) => (kind === 'HelmRelease' ? 'nothing' : 'everything'),
    mayDelete,
    runs,
    undoes: (resource, child, path) => resource.kind === 'Kustomization' && removesField(resource, child, path),
  },
};

/** helm-controller puts these labels into the manifest that it stores, too. */
export function helmReleaseOf(labels: unknown): OwnResource | undefined {
  return labelledBy(HELM, 'HelmRelease', labels);
}

function suspension(resource: LiveObject): Pick<Intent, 'suspendedBy'> {
  return fluxSpec(resource).suspend ? { suspendedBy: ['spec', 'suspend'] } : {};
}

function mayDelete(resource: LiveObject, enclosure: ObjectRef): boolean | undefined {
  const { prune = true, deletionPolicy = '' } = fluxSpec(resource);
  return (
    (resource.kind === 'HelmRelease' || prune || /^(?:Delete|WaitFor)/.test(deletionPolicy)) &&
    inventoryHas(resource, enclosure)
  );
}

/** One annotation makes it pass over the object, so its other objects need not wait. */
function intentOfKustomization(resource: LiveObject, object: HeldObject): Intent {
  if (!inventoryHas(resource, object)) return {};
  const next = { text: 'remove it from the source' };
  if (object.bookkeeping[RECONCILE] === 'disabled') return { next };
  const threat = { text: 'writes it back to its source', suspend: [annotating(object, RECONCILE, 'disabled')] };
  return { threat, next, ...suspension(resource) };
}

function runs(resource: LiveObject, { name, namespace }: Partial<Release>): boolean {
  const { kind, metadata } = resource;
  const { targetNamespace: target, releaseName } = fluxSpec(resource);
  const wanted = releaseName ?? (target ? `${target}-${metadata.name}` : metadata.name);
  // Flux shortens a long name, and only its history shows the result.
  const names = [wanted, releaseStatus(resource).history?.[0]?.name];
  return kind === 'HelmRelease' && namespace === (target || metadata.namespace) && names.includes(name ?? '');
}

function intentOfHelmRelease(resource: LiveObject, object: HeldObject): Intent {
  const isItsRelease = runs(resource, object.release);
  const suspended = suspension(resource);
  if (!isItsRelease && !suspended.suspendedBy && !inventoryHas(resource, object)) return {};
  const threat = {
    text: isItsRelease
      ? 'puts its own chart back with its next upgrade, and uninstalls its release when it is deleted'
      : 'takes it back with its next upgrade, and deletes it when it is deleted',
    suspend: [patching(refOfResource(resource), { spec: { suspend: true } })],
    editsSource: fluxSpec(resource).suspend === false,
  };
  const step = isItsRelease
    ? `delete the HelmRelease while it is suspended. Do not resume it${holdsOthers(object) ? ', unless its chart gives this object helm.sh/resource-policy=keep' : ''}`
    : 'either take it out of the chart or the values and then resume the HelmRelease, or delete that while it is suspended';
  const when = isItsRelease ? 'first' : undefined;
  return { threat, ...suspended, next: { text: step, commands: [deleting(resource)], deletes: true, when } };
}
