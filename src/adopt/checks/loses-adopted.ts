import { isHelmRecord } from '../../objects/generated.js';
import { controllerOf, holdsOthers, isCrd, keyOf, type LiveMetadata, someNames } from '../../objects/kubernetes.js';
import { describeRelease, markedRelease, matchesRelease } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { isGuarded } from '../../ownership/guard.js';
import { each } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, isAdopting, supersededOf } from '../plan/step.js';
import { keepRunning } from './advice.js';
import type { Check, Found } from './check.js';
import { collidingHooks, isAdoptedBeside, runsNow, withoutHook } from './hooks.js';
import type { RunFacts } from './run-facts.js';

/** `owner` is set when the object is another release's. */
type Loss = { canSkip?: boolean } & (
  | { by: 'drop' | 'hook'; owner?: Partial<Release> }
  | { by: 'cascade' | 'hook-cascade'; victims: ObjectRef[] }
);

export const losesAdopted: Check<'loses-adopted', Loss> = {
  code: 'loses-adopted',
  severity: 'refuse',
  rule: { release: lostToHooks, deleted: lostByDrop },
  message(loss) {
    if ('victims' in loss)
      return `${loss.by === 'cascade' ? 'the upgrade' : 'a hook of the same name'} would delete it, and with it what was adopted or is another release's: ${someNames(loss.victims)}`;
    const whose = loss.owner ? `it belongs to ${describeRelease(loss.owner)}` : 'it was adopted';
    return loss.by === 'hook'
      ? `a hook of the same name would delete and recreate it, and ${whose}`
      : `the upgrade would delete it, since it is no longer rendered and has no keep, and ${whose}`;
  },
  remedy: ({ by, canSkip = false }, refused) => [
    by === 'hook' || by === 'hook-cascade' ? withoutHook(refused, canSkip) : keepRunning(refused),
  ],
};

/** Set when the release may not delete the object: it is guarded, or `owner` has it. */
export function protectedOwner(
  ref: ObjectRef,
  metadata: LiveMetadata,
  run: RunFacts,
): { owner?: Partial<Release> } | undefined {
  const owner = isHelmRecord(ref, metadata)
    ? { name: metadata.labels?.name, namespace: ref.namespace }
    : markedRelease(metadata);
  if (!owner.name) return undefined;
  if (!matchesRelease(owner, run.policy.release)) return { owner };
  return isGuarded(ref, metadata, run.history) ? {} : undefined;
}

function lostToHooks(run: RunFacts): [AdoptionStep, Found<Loss>][] {
  const { canSkipHooks: canSkip } = run;
  // Helm never deletes a CRD that is a hook.
  return each(
    collidingHooks(run).filter((hook) => !isCrd(hook)),
    (hook): [AdoptionStep, Found<Loss>][] => {
      const severity = runsNow(hook, run) ? undefined : 'warn';
      const whose = protectedOwner(hook, hook.live.metadata, run) ?? (isAdoptedBeside(hook, run) && {});
      if (whose) return [[hook, { by: 'hook', ...whose, canSkip, severity }]];
      const victims = victimsIn(hook, run);
      return victims.length > 0 ? [[hook, { by: 'hook-cascade', victims, canSkip, severity }]] : [];
    },
  ).flat();
}

function lostByDrop(object: DroppedStep, run: RunFacts): Loss[] {
  const whose = !supersededOf(object) && protectedOwner(object, object.live.metadata, run);
  if (whose) return [{ by: 'drop', ...whose }];
  const victims = victimsIn(object, run);
  return victims.length > 0 ? [{ by: 'cascade', victims }] : [];
}

/** What a Namespace or CRD would take along, of the objects that the release may not delete. */
function victimsIn(object: ObjectRef, run: RunFacts): ObjectRef[] {
  if (!holdsOthers(object)) return [];
  const adopting = new Set(
    run.objects.filter((other) => isAdopting(other) || other.reason.code === 'left-out').map(keyOf),
  );
  // Controllers copy annotations to what they create, our record and Helm's marks among them.
  return run
    .contentsOf(object)
    .objects.filter(
      (inner) =>
        adopting.has(keyOf(inner)) || (!controllerOf(inner.metadata) && protectedOwner(inner, inner.metadata, run)),
    );
}
