/** What the run creates in the place of a live object that has another name or namespace. */

import type { Whole } from '../../objects/kubernetes.js';
import { isClaim, isSecret, keyOf, locatedOf } from '../../objects/kubernetes.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { containersOf, isRollingWorkload, isWorkload, programOf } from '../../objects/workloads/workloads.js';
import type { CheckedObject, RunFacts } from './facts.js';
import { contentAfter, oncePerRun } from './outlook.js';

export interface Succession {
  /** Whole. */
  old: Whole;
  successor: CheckedObject;
  /** The old one is of a release that objects are taken from. Otherwise this release drops it. */
  isTaken: boolean;
}

export const successions = oncePerRun(async (run): Promise<Succession[]> => {
  const created = run.objects.filter(({ state }) => state === 'absent');
  if (created.length === 0) return [];
  const ofDropped = run.dropped.filter(runsForGood).map(async (object): Promise<Succession[]> => {
    const live = await run.read(object);
    const alike = created.filter((other) => other.namespace === object.namespace && runsSame(object, live, other));
    const successor = alike.find(({ name }) => name === object.name) ?? alike[0];
    return live && successor ? [{ old: { ...locatedOf(object), live }, successor, isTaken: false }] : [];
  });
  const ofReleases = run.policy.fromReleases.map((release) => takenFrom(release, created, run));
  return (await Promise.all([...ofDropped, ...ofReleases])).flat();
});

export function runsForGood(ref: ObjectRef): boolean {
  return isRollingWorkload(ref) || (isWorkload(ref) && ref.kind === 'CronJob');
}

function runsSame(ref: ObjectRef, live: unknown, other: CheckedObject): boolean {
  if (!runsForGood(other) || isRollingWorkload(ref) !== isRollingWorkload(other)) return false;
  const [main] = containersOf(ref, live).map(programOf);
  const programs = containersOf(other, contentAfter(other)).map(programOf);
  return other.name === ref.name || programs.some((program) => program === main);
}

/** Charts build names from the release's, and nothing moves an object to another namespace. */
async function takenFrom(release: Release, created: CheckedObject[], run: RunFacts): Promise<Succession[]> {
  const latest = (await run.historyOf(release, run.objects))?.latest;
  if (!latest || latest.isDamaged) return [];
  const rendered = new Set(run.objects.map(keyOf));
  const found = created
    .filter((object) => isSecret(object) || isClaim(object) || runsForGood(object))
    .map(async (successor): Promise<Succession[]> => {
      const { name, kind } = successor;
      const names = [name, name.replace(run.policy.release.name, release.name)];
      const stored = latest.objects.find((object) => object.kind === kind && names.includes(object.name));
      const old = stored && { ...locatedOf(successor), name: stored.name, namespace: latest.namespaceOf(stored) };
      const live = old && !rendered.has(keyOf(old)) ? await run.read(old) : undefined;
      return old && live ? [{ old: { ...old, live }, successor, isTaken: true }] : [];
    });
  return (await Promise.all(found)).flat();
}
