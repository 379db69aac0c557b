/** What the run creates in the place of a live object that has another name or namespace. */

import { isClaim, isSecret, keyOf, locatedOf, type Whole } from '../../objects/kubernetes.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { programOf } from '../../objects/workloads/images.js';
import { containersOf, isRollingWorkload, isWorkload } from '../../objects/workloads/workloads.js';
import type { JsonMap } from '../../util/json.js';
import { each, remembered } from '../../util/unread.js';
import type { AdoptionStep } from '../plan/step.js';
import { supersededOf } from '../plan/step.js';
import { contentAfter } from './outlook.js';
import type { RunFacts } from './run-facts.js';

export interface Succession {
  /** Whole. */
  old: Whole;
  successor: AdoptionStep;
  /** The old one is of a release that objects are taken from. Otherwise this release drops it. */
  isTaken: boolean;
  /** It was never the release's, and --prune deletes it. */
  isPruned?: boolean;
}

export const successions = remembered((run: RunFacts): Succession[] => {
  const created = run.objects.filter(({ state }) => state === 'absent');
  if (created.length === 0) return [];
  const ofDropped = each(run.dropped.filter(runsForGood), (object): Succession[] => {
    const live = run.read(object);
    const alike = created.filter((other) => other.namespace === object.namespace && runsSame(object, live, other));
    const named = supersededOf(object)?.successor;
    const successor = named
      ? created.find((other) => keyOf(other) === keyOf(named))
      : (alike.find(({ name }) => name === object.name) ?? alike[0]);
    return live && successor
      ? [{ old: { ...locatedOf(object), live }, successor, isTaken: false, isPruned: Boolean(named) }]
      : [];
  });
  const ofReleases = each(run.policy.fromReleases, (release) => takenFrom(release, created, run));
  return [...ofDropped, ...ofReleases].flat();
});

export function runsForGood(ref: ObjectRef): boolean {
  return isRollingWorkload(ref) || (isWorkload(ref) && ref.kind === 'CronJob');
}

function runsSame(ref: ObjectRef, live: JsonMap | undefined, other: AdoptionStep): boolean {
  if (!runsForGood(other) || isRollingWorkload(ref) !== isRollingWorkload(other)) return false;
  const [main] = containersOf(ref, live).map(programOf);
  const programs = containersOf(other, contentAfter(other)).map(programOf);
  return other.name === ref.name || programs.some((program) => program === main);
}

/** Charts build names from the release's, and nothing moves an object to another namespace. */
function takenFrom(release: Release, created: AdoptionStep[], run: RunFacts): Succession[] {
  const latest = run.historyOf(release, run.objects)?.latest;
  if (!latest || latest.isDamaged) return [];
  const rendered = new Set(run.objects.map(keyOf));
  return each(
    created.filter((object) => isSecret(object) || isClaim(object) || runsForGood(object)),
    (successor): Succession[] => {
      const { name, kind } = successor;
      const names = [name, name.replace(run.policy.release.name, release.name)];
      const stored = latest.objects.find((object) => object.kind === kind && names.includes(object.name));
      const old = stored && { ...locatedOf(successor), name: stored.name, namespace: latest.namespaceOf(stored) };
      const live = old && !rendered.has(keyOf(old)) ? run.read(old) : undefined;
      return old && live ? [{ old: { ...old, live }, successor, isTaken: true }] : [];
    },
  ).flat();
}
