import { referencesOf } from '../../objects/apps/references.js';
import { dataOf } from '../../objects/apps/secret-values.js';
import { isClaim, isConfiguration, isSecret, keyOf, nameOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { type DataUse, isBound, type Mount, mountsOf, movedData, storageOf } from '../../objects/workloads/volumes.js';
import { allContainers, podSpecOf, replicasOf } from '../../objects/workloads/workloads.js';
import { groupBy } from '../../util/collections.js';
import { asMap, type JsonMap, mapValues } from '../../util/json.js';
import { some } from '../../util/text.js';
import { each } from '../../util/unread.js';
import { type AdoptionStep, effectOn, isWritten } from '../plan/step.js';
import type { Check, Found } from './check.js';
import { boundClaims, contentAfter } from './outlook.js';
import type { RunFacts } from './run-facts.js';
import { runsForGood, successions } from './successions.js';

/** `formerly` is the object whose data it is, where a new one takes its place. `moved` is set where it is still mounted. */
type Abandoned = { volumes: string[]; formerly?: ObjectRef | undefined; moved?: string | undefined };
type Finds = [AdoptionStep, Found<Abandoned>][];

export const abandonsVolume: Check<'abandons-volume', Abandoned> = {
  code: 'abandons-volume',
  severity: 'refuse',
  rule: {
    release(run) {
      const replaced = successions(run);
      const reconfigures = run.objects.some((object) => isConfiguration(object) && effectOn(object)?.changes.length);
      const changes = [
        ...run.objects.flatMap((object): Change[] => {
          const mayChange = runsForGood(object) && isWritten(object) && object.live;
          const effect = effectOn(object);
          // Its variables may come from configuration that changes.
          return mayChange && (effect?.changes.length || reconfigures)
            ? [{ old: object, before: effect?.before ?? contentAfter(object), object }]
            : [];
        }),
        ...replaced
          .filter(({ old }) => runsForGood(old))
          .map(({ old, successor }) => ({ old, before: old.live, object: successor })),
      ];
      const ofWorkloads = each(changes, (change) => abandonedBy(change, run)).flat();
      const isKnown = ({ name }: ObjectRef) => ofWorkloads.some(([, { volumes }]) => volumes.includes(name));
      const ofClaims = replaced.filter(({ old }) => isClaim(old) && isBound(old.live) && !isKnown(old));
      return [
        ...ofWorkloads,
        ...ofClaims.map(({ old, successor }): Finds[number] => [
          successor,
          { volumes: [old.name], formerly: refOf(old) },
        ]),
      ];
    },
  },
  message({ volumes, formerly, moved }) {
    if (formerly && isClaim(formerly)) return `it will be empty: the data is in ${nameOf(formerly)}`;
    const whose = formerly ? `, which ${nameOf(formerly)} uses` : '';
    return `its new pods will not find the data in ${some(volumes)}${whose}${moved ? `: ${moved}` : ''}`;
  },
  remedy: ({ moved }) => [
    {
      text: moved
        ? 'Make the chart mount the volume as it is mounted now, or move the data inside the volume first.'
        : 'Make the chart name the same claims, claim templates and StatefulSet as now, in the same namespace. Many charts have a value such as existingClaim.',
    },
  ],
  allowWhen: 'where that data is no longer needed, or the new version finds it',
};

interface Change {
  old: ObjectRef;
  before: JsonMap;
  object: AdoptionStep;
}

type Gap = { id: string; claimed: boolean; moved?: string };

function abandonedBy({ old, before, object }: Change, run: RunFacts): Finds {
  const after = contentAfter(object);
  // To scale down is to abandon nothing.
  const replicas = Math.max(1, replicasOf(before));
  const now = storageOf(old, before, replicas);
  if (now.size === 0) return [];
  const next = storageOf(object, after, Math.max(replicas, replicasOf(after)));
  const nextMounts = mountsOf(object, after);
  const howMoved = (mounts: Mount[], kept: Mount[], claimed: boolean): string | undefined => {
    const covered = mounts.find(
      ({ container, path }) =>
        container === mounts[0]?.container &&
        nextMounts.some((other) => other.container === container && other.path === path) &&
        !kept.some((other) => other.container === container),
    );
    if (covered) return `container "${covered.container}" gets another volume at ${covered.path}`;
    if (!claimed) return undefined;
    return movedData(useOf(old, before, mounts, run, 'before'), useOf(object, after, kept, run, 'after'));
  };
  const gaps = [...now].flatMap(([id, { isClaim: claimed, mounts }]): Gap[] => {
    const kept = old.namespace === object.namespace || !claimed ? next.get(id) : undefined;
    if (kept && (kept.mounts.length > 0 || mounts.length === 0)) {
      const moved = howMoved(mounts, kept.mounts, claimed);
      return moved ? [{ id, claimed, moved }] : [];
    }
    const isCovered = nextMounts.some(({ path }) => mounts.some((mount) => mount.path === path));
    const isLost = isCovered || (claimed && !isMountedByAnother(id, old, run));
    return isLost ? [{ id, claimed }] : [];
  });
  if (gaps.length === 0) return [];

  const holdsData = boundClaims(run, old.namespace);
  const lost = gaps.filter(({ id, claimed }) => !claimed || holdsData(id));
  const isGivenUp = (name: string) =>
    run.dropped.some((claim) => isClaim(claim) && claim.name === name && claim.deleted && run.allows('cascade', claim));
  return groupBy(lost, ({ moved }) => moved ?? '').map((same) => {
    const volumes = same.map(({ id }) => id);
    // The claim outlasts a rollback, and that revision has run as it is.
    const severity = run.goesBack || volumes.every(isGivenUp) ? 'warn' : undefined;
    return [object, { volumes, moved: same[0].moved, formerly: old === object ? undefined : refOf(old), severity }];
  });
}

function isMountedByAnother(claim: string, workload: ObjectRef, { objects }: RunFacts): boolean {
  return objects
    .filter((other) => isWritten(other) && runsForGood(other) && other.namespace === workload.namespace)
    .some((other) => storageOf(other, contentAfter(other)).get(claim)?.mounts.length);
}

/** Only the release's own configuration can change in this run. */
function useOf(ref: ObjectRef, workload: JsonMap, mounts: Mount[], run: RunFacts, when: 'before' | 'after'): DataUse {
  const used = new Set(referencesOf(ref, workload).filter(isConfiguration).map(keyOf));
  const configuration = run.objects
    .filter((object) => isWritten(object) && used.has(keyOf(object)))
    .map((object) => {
      const content = (when === 'before' && effectOn(object)?.before) || contentAfter(object);
      const data = isSecret(object) ? dataOf(content) : new Map(Object.entries(mapValues(asMap(content.data), String)));
      return { object, data };
    });
  return {
    mounts,
    containers: allContainers(podSpecOf(ref, workload)),
    files: configuration.flatMap(({ data }) => [...data.values()]),
    dataOf: ({ kind, name }) => configuration.find(({ object }) => object.kind === kind && object.name === name)?.data,
  };
}
