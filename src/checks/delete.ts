import { holdsOthers, isClaim } from '../model/kubernetes.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { protectedOwner } from './loses-adopted.js';

export const deletion: Check<'delete'> = {
  code: 'delete',
  severity: 'warn',
  rule: {
    deleted: (object, run) =>
      isClaim(object) || holdsOthers(object) || protectedOwner(object, object.live.metadata, run) ? [] : [{}],
  },
  message: () => 'the upgrade deletes it',
  remedy: (_, refused) => [keepRunning(refused)],
};
