import { BOOKKEEPING } from '../../objects/marks.js';
import { annotating, refOfResource } from './commands.js';
import { inventoryHas, labelledBy, removesField } from './flux-ssa.js';
import type { Manager } from './manager.js';

const GROUP = 'fluxcd.controlplane.io';
const [PRUNE, RECONCILE] = [`${GROUP}/prune`, `${GROUP}/reconcile`];

export const resourceset: Manager = {
  name: 'resourceset',
  title: 'the Flux Operator',
  labels: [`resourceset.${GROUP}/name`, `${GROUP}/name`],
  alsoWritesAs: /^flux-operator$/,
  bookkeeping: BOOKKEEPING.resourceset,
  protect: () => ({ annotations: { [PRUNE]: 'disabled' } }),
  letGo: `Suspend the ResourceSet first, with the annotation ${RECONCILE}=disabled. --from sets ${PRUNE}=disabled, so that you can afterwards take the object out of it.`,
  afterwards: 'take it out of the ResourceSet before you resume that',
  ownResource: {
    of: ({ labels }) =>
      labelledBy(GROUP, 'ResourceSet', labels, `resourceset.${GROUP}`) ?? labelledBy(GROUP, 'FluxInstance', labels),
    intentFor({ live }, object) {
      if (inventoryHas(live, object) === false) return {};
      const value = live.metadata.annotations?.[RECONCILE];
      return {
        // Unlike a Kustomization, it has no mark that makes it pass over one object.
        threat: {
          text: "writes it back to its template, and removes Helm's marks",
          suspend: [annotating(refOfResource(live), RECONCILE, 'disabled')],
          editsSource: value !== undefined,
        },
        suspendedBy: value?.toLowerCase() === 'disabled' ? ['metadata', 'annotations', RECONCILE] : undefined,
        next: {
          text: `take it out of the ${live.kind}, and only then resume that. A template that leaves it is deleted for every input, so leave out this input's object alone`,
        },
      };
    },
    mayDelete: inventoryHas,
    undoes: removesField,
  },
};
