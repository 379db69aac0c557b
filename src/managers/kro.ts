import { groupOf } from '../model/kubernetes.js';
import { APPLYSET } from './applyset.js';
import { kubectlName, type Manager } from './manager.js';

const RECONCILE = 'kro.run/reconcile';
const OWNS = ['kro.run/owned', 'kro.run/instance-id', 'kro.run/instance-name'];

export const kro: Manager = {
  name: 'kro',
  title: 'kro',
  labels: ['kro.run/owned=true', ...OWNS.slice(1)],
  fieldManagers: /^kro\.run\//,
  implies: ['applyset'],
  bookkeeping: /^kro\.run\//,
  // kro prunes by this label. But it deletes an instance's objects by their names, even while that is suspended.
  protect: () => ({ labels: { [APPLYSET]: null } }),
  deletesAnyway: true,
  letGo: `Suspend the instance first, with the annotation ${RECONCILE}=suspended. After the adoption, take the object out of the ResourceGraphDefinition before you resume or delete the instance.`,
  afterwards: 'kro can still delete it: take it out of the graph before you resume or delete the instance',
  ownResource: {
    of({ labels = {} }) {
      const [group, kind, name, namespace = ''] = ['group', 'kind', 'name', 'namespace'].map(
        (key) => labels[`kro.run/instance-${key}`],
      );
      return group && kind && name ? { group, kind, namespace, name } : undefined;
    },
    holdOn({ apiVersion, kind, metadata }, object) {
      const instance = kubectlName(String(kind), groupOf(String(apiVersion)), metadata);
      if (/^(?:suspended|disabled)$/i.test(metadata.annotations?.[RECONCILE] ?? '')) {
        const text =
          'take it out of the ResourceGraphDefinition, or exclude it there with includeWhen. Do not delete the instance before that. Then resume the instance';
        return { next: { text, kubectl: ['annotate', ...instance, `${RECONCILE}-`] } };
      }
      // An active instance puts the label back at once on whatever is in its graph.
      if (!object.isDisarmed) {
        const suspend = ['annotate', ...instance, `${RECONCILE}=suspended`, '--overwrite'];
        return { threat: { text: 'takes it back at once, and deletes it when it leaves the graph', suspend } };
      }
      const unlabel = [
        'label',
        ...kubectlName(object.kind, groupOf(object.apiVersion), object),
        ...OWNS.map((key) => `${key}-`),
      ];
      return object.isMarked ? { next: { text: "remove kro's labels", kubectl: unlabel } } : {};
    },
  },
};
