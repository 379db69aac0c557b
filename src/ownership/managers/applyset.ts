import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

export const APPLYSET = 'applyset.kubernetes.io/part-of';

export const applyset: Manager = {
  name: 'applyset',
  title: 'a kubectl ApplySet',
  labels: [APPLYSET],
  bookkeeping: BOOKKEEPING.applyset,
  protect: () => ({ labels: { [APPLYSET]: null } }),
  letGo: `--from removes the label ${APPLYSET}. Take the object out of the applied files only after that, and before the next \`kubectl apply --prune\`.`,
  afterwards: 'remove it from the files of the ApplySet, or the next apply takes it back',
};
