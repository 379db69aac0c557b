import { supersededOf } from '../plan/step.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { lossByDeleting } from './deletion-loss.js';
import { protectedOwner } from './loses-adopted.js';

export const deletion: Check<'delete'> = {
  code: 'delete',
  severity: 'warn',
  rule: {
    deleted: (object, run) =>
      supersededOf(object) || protectedOwner(object, object.live.metadata, run) || lossByDeleting(object, run)
        ? []
        : [{}],
  },
  message: () => 'the upgrade deletes it',
  remedy: (_, refused) => [keepRunning(refused)],
};
