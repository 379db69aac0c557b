import type { Located } from '../../../objects/kubernetes.js';
import type { Action } from '../../../plan/action.js';
import type { JsonMap } from '../../../util/json.js';

const NAME = 'kubectl-adopt-rehearsal';
const NO_PODS = { pods: '0' };

function inCore(kind: string, plural: string, namespace: string): Located {
  return { apiVersion: 'v1', kind, namespace, name: NAME, resource: { apiVersion: 'v1', plural, namespaced: true } };
}

export function creationOf(target: Located, metadata: object = {}, rest: JsonMap = {}): Action {
  const { apiVersion, kind, name } = target;
  return { type: 'create', target, body: { apiVersion, kind, metadata: { name, ...metadata }, ...rest } };
}

/** A quota keeps pods out of a namespace, and leaves the workloads exactly as the source has them. */
export function podQuota(namespace: string): Located {
  return inCore('ResourceQuota', 'resourcequotas', namespace);
}

export function createQuota(namespace: string): Action {
  return creationOf(podQuota(namespace), {}, { spec: { hard: NO_PODS } });
}

/** Admission goes by the status, which a controller would fill in only some time later. */
export function enforceQuota(target: Located, uid: string): Action {
  const patch = { status: { hard: NO_PODS, used: NO_PODS } };
  return { type: 'patch', target, precondition: { uid }, subresource: 'status', patch };
}

/** For a dry run, which shows whether the quota holds. The strictest Pod Security level lets it get that far. */
export function probePod(namespace: string): Action {
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const spec = { containers: [{ name: 'probe', image: 'probe', securityContext }] };
  return creationOf(inCore('Pod', 'pods', namespace), {}, { spec });
}
