import { lostAtAdoption } from '../../objects/apps/secret-values.js';
import { isClaim, isCrd, isNamespace, isSecret, isVolume } from '../../objects/kubernetes.js';
import { describeRelease, HOOK } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { some } from '../../util/text.js';
import { each } from '../../util/unread.js';
import type { AdoptionStep } from '../plan/step.js';
import type { Check, Found } from './check.js';
import { collidingHooks, isAdoptedBeside, runsNow, withoutHook } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';
import { contentAfter } from './outlook.js';
import type { RunFacts } from './run-facts.js';
import { changedKeys } from './secret-changes.js';

/** `of` is the release whose hook the live object is. `loses` is what would be gone for good. */
type Replaced = { of?: Release | undefined; loses?: string | undefined; canSkip: boolean };

export const hookReplaces: Check<'hook-replaces', Replaced> = {
  code: 'hook-replaces',
  severity: 'refuse',
  rule: {
    release(run) {
      // What is adopted, or marked for another release, has the finding loses-adopted.
      const hooks = collidingHooks(run).filter(
        (hook) => isCrd(hook) || !(protectedOwner(hook, hook.live.metadata, run) || isAdoptedBeside(hook, run)),
      );
      return each(hooks, (hook): [AdoptionStep, Found<Replaced>][] => {
        const isHook = hook.live.metadata.annotations?.[HOOK] !== undefined;
        const of = isHook ? otherReleaseOf(hook, run) : undefined;
        if (isHook && !of) return [];
        const loses = lossBy(hook, run);
        return [
          [hook, { of, loses, canSkip: run.canSkipHooks, severity: loses && runsNow(hook, run) ? undefined : 'warn' }],
        ];
      }).flat();
    },
  },
  message: ({ of, loses }) =>
    `${of ? `Helm will delete and replace the live object of this name, which is a hook of ${describeRelease(of)}` : 'Helm will delete and replace the live object of this name, which is not a hook'}${loses ? `, and with it ${loses}` : ''}`,
  remedy: ({ canSkip }, refused) => [withoutHook(refused, canSkip)],
};

/** Helm puts no marks on a hook. One that no other release has is taken for this release's, which may have been uninstalled. */
function otherReleaseOf(hook: AdoptionStep, run: RunFacts): Release | undefined {
  if (!run.records || run.history?.revisions.some((revision) => !revision.isDamaged && revision.hasHook(hook)))
    return undefined;
  const others = run.releasesIn(hook.namespace || run.policy.release.namespace) ?? [];
  return others.find(
    ({ release, latest }) => release.name !== run.policy.release.name && !latest.isDamaged && latest.hasHook(hook),
  )?.release;
}

function lossBy(hook: AdoptionStep, run: RunFacts): string | undefined {
  if (isClaim(hook) || isVolume(hook)) return 'its volume and data';
  if (isNamespace(hook)) return 'all that is in it';
  // Helm deletes no CRD for a hook. It fails on the live one, or applies the hook's schema over it.
  if (isCrd(hook)) return 'the schema of its resources';
  const live = isSecret(hook) ? run.read(hook) : undefined;
  if (!live) return undefined;
  const keys = lostAtAdoption(changedKeys(hook, live, contentAfter(hook))).map(({ place }) => place);
  return keys.length > 0 ? `the value of ${some(keys)}, which may be the only copy` : undefined;
}
