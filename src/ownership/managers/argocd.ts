import { groupOf, type LiveMetadata, type LiveObject } from '../../objects/kubernetes.js';
import { BOOKKEEPING } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { flag, reader, text } from '../../objects/shape.js';
import { ARGO_GROUP, applicationSetOf, argoSpec, intentOfSet, syncsByItself, turnsSyncOn } from './argocd-set.js';
import { patching, refOfResource } from './commands.js';
import type { HeldObject, Intent, Manager, Marks } from './manager.js';

const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const SPARING = ['Prune=false', 'Delete=false'];

const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

export const argocd: Manager = {
  name: 'argocd',
  title: 'Argo CD',
  // The tracking label that Argo CD recommends. Its default, app.kubernetes.io/instance, is set by most charts.
  labels: [ARGO_INSTANCE],
  detect: argoTrackingId,
  fieldManagers: /^argocd-(?:application-)?controller$/,
  bookkeeping: BOOKKEEPING.argocd,
  protect,
  protectEnclosure: (metadata) =>
    SPARING.every((option) => syncOptionsOf(metadata).includes(option)) ? {} : protect(metadata),
  letGo: `Turn the Application's automated sync off first. --from sets ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false, so that you can afterwards remove the object from the source.`,
  afterwards: `remove it from the Application's source, or Argo CD goes on syncing it; then remove the annotation ${TRACKING_ID} or the label ${ARGO_INSTANCE}, or the Application stays OutOfSync`,
  ownResource: {
    of({ labels, annotations }) {
      // An Application outside Argo CD's own namespace goes by NAMESPACE_NAME.
      const [name, namespace] = (annotations?.[TRACKING_ID]?.split(':')[0] ?? labels?.[ARGO_INSTANCE] ?? '')
        .split('_')
        .reverse();
      return name ? { group: ARGO_GROUP, kind: 'Application', namespace, name } : undefined;
    },
    intentFor: ({ live }, object) => (live.kind === 'ApplicationSet' ? intentOfSet : intentOfApplication)(live, object),
    mayDelete: lists,
    undoes: (parent, child) =>
      parent.kind === 'ApplicationSet'
        ? turnsSyncOn(parent)
        : entryOf(parent, refOfResource(child))?.status === 'OutOfSync',
    generatorOf: applicationSetOf,
  },
};

function syncOptionsOf({ annotations }: LiveMetadata): string[] {
  return (annotations?.[ARGO_SYNC_OPTIONS] ?? '').split(',').map((option) => option.trim());
}

function protect(metadata: LiveMetadata): Marks {
  const others = syncOptionsOf(metadata).filter((option) => option && !/^(?:Prune|Delete)=/.test(option));
  return { annotations: { [ARGO_SYNC_OPTIONS]: [...others, ...SPARING].join(',') } };
}

const applicationStatus = reader(
  {
    reconciledAt: text,
    resources: [{ group: text, kind: text, namespace: text, name: text, status: text, requiresPruning: flag }],
  },
  'status',
);

/** The object's entry among those that the Application has compared with its source. */
function entryOf(application: LiveObject, ref: ObjectRef) {
  return applicationStatus(application).resources?.find(
    ({ group = '', kind, namespace = '', name }) =>
      group === groupOf(ref.apiVersion) && kind === ref.kind && namespace === ref.namespace && name === ref.name,
  );
}

/** Undefined for an Application that has not compared anything yet. */
function lists(application: LiveObject, ref: ObjectRef): boolean | undefined {
  const { resources, reconciledAt } = applicationStatus(application);
  return resources || reconciledAt ? entryOf(application, ref) !== undefined : undefined;
}

function intentOfApplication(application: LiveObject, object: HeldObject): Intent {
  if (lists(application, object) === false) return {};
  const automated = argoSpec(application).syncPolicy?.automated;
  if (entryOf(application, object)?.requiresPruning) {
    const untrack = { metadata: { annotations: { [TRACKING_ID]: null }, labels: { [ARGO_INSTANCE]: null } } };
    const step = "remove Argo CD's tracking mark, or the Application stays OutOfSync";
    return {
      next: object.isMarked ? { text: step, commands: [patching(object, untrack)] } : undefined,
      wouldPrune: true,
    };
  }
  const threat = {
    text: 'syncs it back to its source',
    suspend: [patching(refOfResource(application), { spec: { syncPolicy: { automated: null } } })],
    editsSource: true,
    notes: automated ? [`Its syncPolicy.automated is now ${JSON.stringify(automated)}`] : [],
  };
  if (syncsByItself(application)) return { threat };
  if (application.operation)
    return { threat: { text: 'is in a sync, which writes it back to its source', suspend: [] } };
  const set = applicationSetOf(application);
  const alone = set ? ` for this Application alone: the others of ApplicationSet ${set.name} may share that` : '';
  const next = { text: `remove it from the source${alone}. Do not sync before that` };
  return { threat, next, suspendedBy: ['spec', 'syncPolicy', 'automated'] };
}

/** Controllers copy annotations to what they create, so the id counts only when it names this very object. */
function argoTrackingId({ annotations }: LiveMetadata, ref: ObjectRef): string | undefined {
  const id = /^([^:]+):([^/]*)\/([^:]+):([^/]*)\/(.+)$/.exec(annotations?.[TRACKING_ID] ?? '');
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
