import { lostAtAdoption } from '../../objects/apps/secret-values.js';
import { isClaim, isCrd, isNamespace, isSecret, isVolume } from '../../objects/kubernetes.js';
import { describeRelease, HOOK } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { some } from '../../util/text.js';
import type { Check, Found } from './check.js';
import type { CheckedObject, RunFacts } from './facts.js';
import { collidingHooks, isAdoptedBeside, runsNow, withoutHook } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';
import { contentAfter } from './outlook.js';
import { changedKeys } from './secret-changes.js';

/** `of` is the release whose hook the live object is. `loses` is what would be gone for good. */
type Replaced = { of?: Release | undefined; loses?: string | undefined; canSkip: boolean };

export const hookReplaces: Check<'hook-replaces', Replaced> = {
  code: 'hook-replaces',
  severity: 'refuse',
  rule: {
    async release(run) {
      // What is adopted, or marked for another release, has the finding loses-adopted.
      const hooks = collidingHooks(run).filter(
        (hook) => isCrd(hook) || !(protectedOwner(hook, hook.live.metadata, run) || isAdoptedBeside(hook, run)),
      );
      const found = hooks.map(async (hook): Promise<[CheckedObject, Found<Replaced>][]> => {
        const isHook = hook.live.metadata.annotations?.[HOOK] !== undefined;
        const of = isHook ? await otherReleaseOf(hook, run) : undefined;
        if (isHook && !of) return [];
        const loses = await lossBy(hook, run);
        return [
          [hook, { of, loses, canSkip: run.canSkipHooks, severity: loses && runsNow(hook, run) ? undefined : 'warn' }],
        ];
      });
      return (await Promise.all(found)).flat();
    },
  },
  message: ({ of, loses }) =>
    `${of ? `Helm will delete and replace the live object of this name, which is a hook of ${describeRelease(of)}` : 'Helm will delete and replace the live object of this name, which is not a hook'}${loses ? `, and with it ${loses}` : ''}`,
  remedy: ({ canSkip }, refused) => [withoutHook(refused, canSkip)],
};

/** Helm puts no marks on a hook. One that no other release has is taken for this release's, which may have been uninstalled. */
async function otherReleaseOf(hook: CheckedObject, run: RunFacts): Promise<Release | undefined> {
  if (!run.knowsHistory || run.history?.revisions.some((revision) => !revision.isDamaged && revision.hasHook(hook)))
    return undefined;
  const others = (await run.releasesIn(hook.namespace || run.policy.release.namespace)) ?? [];
  return others.find(
    ({ release, latest }) => release.name !== run.policy.release.name && !latest.isDamaged && latest.hasHook(hook),
  )?.release;
}

async function lossBy(hook: CheckedObject, run: RunFacts): Promise<string | undefined> {
  if (isClaim(hook) || isVolume(hook)) return 'its volume and data';
  if (isNamespace(hook)) return 'all that is in it';
  // Helm deletes no CRD for a hook. It fails on the live one, or applies the hook's schema over it.
  if (isCrd(hook)) return 'the schema of its resources';
  const live = isSecret(hook) ? await run.read(hook) : undefined;
  if (!live) return undefined;
  const keys = lostAtAdoption(changedKeys(hook, live, contentAfter(hook))).map(({ place }) => place);
  return keys.length > 0 ? `the value of ${some(keys)}, which may be the only copy` : undefined;
}
