import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Manager } from './manager.js';

const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
const ARGO_MARK = `the annotation argocd.argoproj.io/tracking-id or the label ${ARGO_INSTANCE}`;

export const argocd: Manager = {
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
  letGo: `Annotate the object ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false (--from sets it), then remove it from the Application's source; or run \`argocd app delete APP --cascade=false\`. The Application stays OutOfSync until you remove ${ARGO_MARK}.`,
  afterwards: `remove it from the Application's source, or Argo CD goes on syncing it; then remove ${ARGO_MARK}, or the Application stays OutOfSync`,
};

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
