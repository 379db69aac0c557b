import { groupOf } from '../../objects/kubernetes.js';
import { BOOKKEEPING } from '../../objects/marks.js';
import { type Manager, ownerReference } from './manager.js';

export const olm: Manager = {
  name: 'olm',
  title: 'OLM',
  labels: ['olm.owner', 'olm.owner.kind', 'olm.owner.namespace'],
  detect: (metadata) => ownerReference(metadata, ({ apiVersion }) => groupOf(apiVersion) === 'operators.coreos.com'),
  alsoWritesAs: /^(?:olm|catalog)$/,
  bookkeeping: BOOKKEEPING.olm,
  endsWithMarks: true,
  letGo:
    "OLM has no mark that stops deletion. It puts its owner labels back while the ClusterServiceVersion lives, and deletes the object with that. Delete the Subscription, scale olm-operator to 0, remove the object's olm.owner labels and ownerReferences, delete the ClusterServiceVersion with --cascade=orphan --wait=false, and scale olm-operator up again.",
  afterwards:
    'OLM deletes it with its ClusterServiceVersion, and puts its olm.owner labels and ownerReferences back while that lives: remove them while olm-operator is stopped',
};
