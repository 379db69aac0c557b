import { isClaim, isNamespace } from '../model/kubernetes.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { lossByDeleting } from './deletion-loss.js';
import type { CheckedObject } from './facts.js';
import { isUsedByWorkload, ownHooks, withoutHook } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';

type Cascade = { loses: string; byHook?: boolean };

export const cascade: Check<'cascade', Cascade> = {
  code: 'cascade',
  severity: 'refuse',
  rule: {
    async deleted(object, run) {
      const loses = !protectedOwner(object, object.live.metadata, run) && (await lossByDeleting(object, run));
      return loses ? [{ loses }] : [];
    },
    // The release's own hook is deleted each time that it runs. That is no loss while only other hooks use it.
    async release(run) {
      const found = ownHooks(run)
        .filter((hook) => isNamespace(hook) || (isClaim(hook) && isUsedByWorkload(hook, run)))
        .map(async (hook): Promise<[CheckedObject, Cascade][]> => {
          const loses = await lossByDeleting(hook, run);
          return loses ? [[hook, { loses, byHook: true }]] : [];
        });
      return (await Promise.all(found)).flat();
    },
  },
  message: ({ loses, byHook }) =>
    `${byHook ? 'Helm deletes it to create the hook anew' : 'this run deletes it'}, and with it ${loses}`,
  remedy: ({ byHook }, refused) => [byHook ? withoutHook(refused, false) : keepRunning(refused)],
  allowWhen: 'where that data is no longer needed',
};
