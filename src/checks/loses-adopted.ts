import { controllerOf, holdsOthers, keyOf, type LiveMetadata, someNames } from '../model/kubernetes.js';
import { describeRelease, HOOK, markedRelease, matchesRelease } from '../model/marks.js';
import type { ObjectRef, Release } from '../model/refs.js';
import { isHelmRecord } from '../ownership/generated.js';
import { isGuarded } from '../ownership/guard.js';
import { keepRunning } from './advice.js';
import type { Check, Found } from './check.js';
import type { CheckedObject, DroppedObject, RunFacts } from './facts.js';

/** `owner` is set when the object is another release's. */
type Loss = { by: 'drop' | 'hook'; owner?: Partial<Release> } | { by: 'cascade'; victims: ObjectRef[] };

export const losesAdopted: Check<'loses-adopted', Loss> = {
  code: 'loses-adopted',
  severity: 'refuse',
  rule: { rendered: replacedByHook, deleted: lostByDrop },
  message(loss) {
    if (loss.by === 'cascade')
      return `the upgrade would delete it, and with it what was adopted or is another release's: ${someNames(loss.victims)}`;
    const whose = loss.owner ? `it belongs to ${describeRelease(loss.owner)}` : 'it was adopted';
    return loss.by === 'hook'
      ? `a hook of the same name would delete and recreate it, and ${whose}`
      : `the upgrade would delete it, since it is no longer rendered and has no keep, and ${whose}`;
  },
  remedy: ({ by }, refused) => [
    by === 'hook'
      ? { text: 'Give the hook another name in the chart, or leave it out with:', paste: [refused.each('skip')] }
      : keepRunning(refused),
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

/** Helm deletes the live object of a hook's name before it runs the hook. */
function replacedByHook(hook: CheckedObject, run: RunFacts): Found<Loss>[] {
  const { hookEvent } = run;
  const whose = hook.reason.code === 'hook' && hookEvent && hook.live && protectedOwner(hook, hook.live.metadata, run);
  if (!whose) return [];
  const events = String(hook.rendered.annotations[HOOK] ?? `pre-${hookEvent}`).split(',');
  const runsNow = events.some((event) => event.trim().toLowerCase().endsWith(`-${hookEvent}`));
  return [{ by: 'hook', ...whose, severity: runsNow ? undefined : 'warn' }];
}

async function lostByDrop(object: DroppedObject, run: RunFacts): Promise<Loss[]> {
  const whose = protectedOwner(object, object.live.metadata, run);
  if (whose) return [{ by: 'drop', ...whose }];
  if (!holdsOthers(object)) return [];
  const adopting = new Set(
    run.objects.filter((other) => other.firstWrite || other.preexisting || other.reason.code === 'left-out').map(keyOf),
  );
  // Controllers copy annotations to what they create, our record and Helm's marks among them.
  const victims = (await run.contentsOf(object)).objects.filter(
    (inner) =>
      adopting.has(keyOf(inner)) || (!controllerOf(inner.metadata) && protectedOwner(inner, inner.metadata, run)),
  );
  return victims.length > 0 ? [{ by: 'cascade', victims }] : [];
}
