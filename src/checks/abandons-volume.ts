import {
  claimNamesOf,
  claimTemplatesOf,
  containersOf,
  isJob,
  isStatefulSet,
  isWorkload,
  podTemplateOf,
  programOf,
  replicasOf,
} from '../compare/workloads.js';
import type { JsonMap } from '../model/json.js';
import { asList, asText, dig } from '../model/json.js';
import { nameOf, refOf } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { some } from '../model/text.js';
import { currentRevision } from '../releases/history.js';
import type { Check, Found } from './check.js';
import type { CheckedObject } from './facts.js';
import { effectOn } from './pod-changes.js';

/** `formerly` is the StatefulSet whose claims they are, where a new one takes its place. */
type Abandoned = { claims: string[]; formerly?: ObjectRef };

export const abandonsVolume: Check<'abandons-volume', Abandoned> = {
  code: 'abandons-volume',
  severity: 'refuse',
  rule: {
    rendered(object) {
      const effect = effectOn(object);
      const claims =
        effect && isWorkload(object) && !isJob(object) ? abandoned(object, effect.before, effect.after) : [];
      if (!effect || claims.length === 0) return [];
      const byOurFlag =
        object.replacement || (object.merged && abandoned(object, effect.before, object.merged).length < claims.length);
      // The app ran without such a claim when it was found.
      return [{ claims, severity: byOurFlag && !object.rendered.asFound ? undefined : 'warn' }];
    },
    async release({ objects, dropped, history }) {
      const created = objects.filter((object) => object.state === 'absent' && isStatefulSet(object));
      return dropped.filter(isStatefulSet).flatMap((old): [CheckedObject, Found<Abandoned>][] => {
        const stored = currentRevision(history)?.copiesOf(old).at(-1)?.content();
        const claims = claimTemplatesOf(stored).map(({ name }) => `${name}-${old.name}-*`);
        const [program] = containersOf(old, stored).map(programOf);
        const successor = created.find(
          (set) =>
            set.namespace === old.namespace &&
            containersOf(set, set.rendered.content())
              .map(programOf)
              .includes(program ?? ''),
        );
        return successor && claims.length > 0 ? [[successor, { claims, formerly: refOf(old), severity: 'warn' }]] : [];
      });
    },
  },
  message: ({ claims, formerly }) =>
    `its new pods will not have the data in the claim ${some(claims)}${formerly ? `, which ${nameOf(formerly)} uses` : ''}`,
  remedy: () => [
    {
      text: 'Make the chart name the same claims, claim templates and StatefulSet as now. Many charts have a value such as existingClaim.',
    },
  ],
  allowWhen: 'where that data is no longer needed',
};

/** The claims that the pods have now, and that the new pods lack or no longer mount. */
function abandoned(ref: ObjectRef, before: JsonMap, after: JsonMap): string[] {
  const [old, next] = [claimUse(ref, before), claimUse(ref, after)];
  // With one pod, a claim template stands for one claim, which a volume may name as well.
  const spellings = (claim: string) => {
    const ofTemplates = [before, after].flatMap((set) =>
      replicasOf(before) > 1
        ? []
        : claimTemplatesOf(set).map(({ name }) => [`${name}-${ref.name}-*`, ...claimNamesOf(ref.name, set, name, 1)]),
    );
    return ofTemplates.find((same) => same.includes(claim)) ?? [claim];
  };
  return [...old]
    .filter(([claim, mounted]) => !spellings(claim).some((same) => next.has(same) && (!mounted || next.get(same))))
    .map(([claim]) => claim);
}

/** For each claim, whether a container mounts it. A claim template takes the place of a volume of its name. */
function claimUse(ref: ObjectRef, workload: JsonMap): Map<string, boolean> {
  const volumes = asList(dig(podTemplateOf(ref, workload), 'spec', 'volumes'));
  const claims = new Map([
    ...volumes.map(
      (volume) => [dig(volume, 'name'), asText(dig(volume, 'persistentVolumeClaim', 'claimName'))] as const,
    ),
    ...claimTemplatesOf(workload).map(({ name }) => [name, `${name}-${ref.name}-*`] as const),
  ]);
  const mounted = ['containers', 'initContainers']
    .flatMap((list) => containersOf(ref, workload, list))
    .flatMap((container) =>
      [...asList(container.volumeMounts), ...asList(container.volumeDevices)].map((mount) => dig(mount, 'name')),
    );
  return new Map([...claims].flatMap(([volume, claim]) => (claim ? [[claim, mounted.includes(volume)] as const] : [])));
}
