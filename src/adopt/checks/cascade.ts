import { isClaim, isCustomResource, isNamespace } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { each } from '../../util/unread.js';
import { type AdoptionStep, replacementOf } from '../plan/step.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { lossByDeleting } from './deletion-loss.js';
import { isUsedByWorkload, ownHooks, withoutHook } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';

type Cascade = { loses: string; by?: 'hook' | 'replacement' };

export const cascade: Check<'cascade', Cascade> = {
  code: 'cascade',
  severity: 'refuse',
  rule: {
    deleted(object, run) {
      const loses = !protectedOwner(object, object.live.metadata, run) && lossByDeleting(object, run);
      return loses ? [{ loses }] : [];
    },
    release(run) {
      // The release's own hook is deleted each time that it runs. That is no loss while only other hooks use it.
      const hooks = ownHooks(run).filter((hook) => isNamespace(hook) || (isClaim(hook) && isUsedByWorkload(hook, run)));
      // An operator takes the deletion of its resource for the end of what that stands for.
      const replaced = run.objects
        .filter(isPresent)
        .filter((object) => replacementOf(object) && isCustomResource(object));
      return each([...hooks, ...replaced], (object): [AdoptionStep, Cascade][] => {
        const loses = lossByDeleting(object, run);
        return loses ? [[object, { loses, by: replacementOf(object) ? 'replacement' : 'hook' }]] : [];
      }).flat();
    },
  },
  message: ({ loses, by }) =>
    `this run deletes it${by ? ` to create ${by === 'hook' ? 'the hook' : 'it'} anew` : ''}, and with it ${loses}`,
  remedy: ({ by }, refused) => [
    by === 'replacement'
      ? { text: 'Make the chart agree with the live object in its immutable fields.' }
      : by === 'hook'
        ? withoutHook(refused, false)
        : keepRunning(refused),
  ],
  allowWhen: 'where that data is no longer needed',
};
