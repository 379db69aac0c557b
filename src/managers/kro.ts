import { APPLYSET } from './applyset.js';
import type { Manager } from './manager.js';

export const kro: Manager = {
  name: 'kro',
  title: 'kro',
  labels: ['kro.run/owned=true', 'kro.run/instance-id', 'kro.run/instance-name'],
  fieldManagers: /^kro\.run\//,
  implies: ['applyset'],
  bookkeeping: /^kro\.run\//,
  letGo: `kro has no mark that stops deletion. Annotate the instance kro.run/reconcile=suspended, remove the object's ${APPLYSET} label, and take it out of the ResourceGraphDefinition before you resume or delete the instance.`,
  afterwards: 'kro can still delete it: take it out of the graph before you resume or delete the instance',
};
