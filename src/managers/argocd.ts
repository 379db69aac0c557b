import { asList, dig } from '../model/json.js';
import { groupOf, type LiveMetadata, type LiveObject } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Manager } from './manager.js';
import { type HeldObject, type Hold, kubectlName } from './manager.js';

const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

const ARGO_INSTANCE = 'argocd.argoproj.io/instance';
const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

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
  letGo: `Turn the Application's automated sync off first. --from sets ${ARGO_SYNC_OPTIONS}=Prune=false,Delete=false, so that you can afterwards remove the object from the source, or delete the Application.`,
  afterwards: `remove it from the Application's source, or Argo CD goes on syncing it; then remove the annotation ${TRACKING_ID} or the label ${ARGO_INSTANCE}, or the Application stays OutOfSync`,
  ownResource: {
    of({ labels, annotations }) {
      // An Application outside Argo CD's own namespace goes by NAMESPACE_NAME.
      const [name, namespace] = (annotations?.[TRACKING_ID]?.split(':')[0] ?? labels?.[ARGO_INSTANCE] ?? '')
        .split('_')
        .reverse();
      return name ? { group: 'argoproj.io', kind: 'Application', namespace, name } : undefined;
    },
    holdOn,
  },
};

function holdOn({ metadata, spec, status }: LiveObject, object: HeldObject): Hold {
  const group = groupOf(object.apiVersion);
  const isObject = (entry: unknown) =>
    Object.entries({ group, kind: object.kind, namespace: object.namespace, name: object.name }).every(
      ([key, value]) => (dig(entry, key) ?? '') === value,
    );
  const resources = dig(status, 'resources');
  const listed = asList(resources).find(isObject);
  // An Application that has not compared anything yet may have it in its source.
  if (!listed && (resources || dig(status, 'reconciledAt'))) return {};
  if (dig(listed, 'requiresPruning')) {
    const untrack = { metadata: { annotations: { [TRACKING_ID]: null }, labels: { [ARGO_INSTANCE]: null } } };
    const kubectl = [
      'patch',
      ...kubectlName(object.kind, group, object),
      '--type=merge',
      '-p',
      JSON.stringify(untrack),
    ];
    return object.isMarked
      ? { next: { text: "remove Argo CD's tracking mark, or the Application stays OutOfSync", kubectl } }
      : {};
  }
  const automated = dig(spec, 'syncPolicy', 'automated');
  if (!automated || dig(automated, 'enabled') === false)
    return { next: { text: 'remove it from the source, or delete the Application. Do not sync before that' } };
  const set = (value: unknown) => [
    'patch',
    ...kubectlName('Application', 'argoproj.io', metadata),
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { syncPolicy: { automated: value } } }),
  ];
  return { threat: { text: 'syncs it back to its source', suspend: set(null), resume: set(automated) } };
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
