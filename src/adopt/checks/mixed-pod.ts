import { isDeepStrictEqual } from 'node:util';
import { differences } from '../../objects/compare/compare.js';
import type { Effect } from '../../objects/compare/prediction.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { Container, PodSpec } from '../../objects/typed.js';
import { renamedContainers } from '../../objects/workloads/containers.js';
import { programOf } from '../../objects/workloads/images.js';
import { CONTAINER_LISTS, containersOf, isWorkload, podSpecOf } from '../../objects/workloads/workloads.js';
import { adviceOnFlag } from './advice.js';
import type { Check } from './check.js';
import { onAdoption } from './outlook.js';

export const mixedPod: Check<'mixed-pod', { mixes: string[] }> = {
  code: 'mixed-pod',
  severity: 'warn',
  rule: {
    rendered: (object) =>
      onAdoption(object, (effect) => {
        // A renamed container has a finding of its own.
        const mixes = isWorkload(object) && renamedContainers(effect).length === 0 ? mixesIn(object, effect) : [];
        return mixes.length > 0 ? [{ mixes }] : [];
      }),
  },
  message: ({ mixes }) =>
    `its pods will be neither as they are now nor as the chart has them: ${mixes.join('; ')}. --exact drops the live-only fields`,
  remedy: (_, refused) => [adviceOnFlag('exact', refused)],
};

function mixesIn(ref: ObjectRef, { write, before, after }: Effect): string[] {
  const [old, merged] = [podSpecOf(ref, before), podSpecOf(ref, after)];
  const accountOf = (pod: PodSpec) => pod.serviceAccountName ?? 'default';
  const volumeIn = (pod: PodSpec, name: string | undefined) => pod.volumes?.find((volume) => volume.name === name);

  const ofLeftover = ({ volumeMounts = [] }: Container) => [
    accountOf(old) !== accountOf(merged) &&
      `runs under the account "${accountOf(merged)}", and no longer "${accountOf(old)}"`,
    differences(old.securityContext ?? {}, merged.securityContext ?? {}).length > 0 &&
      "runs under the chart's securityContext",
    ...volumeMounts.map(
      ({ name }) =>
        !isDeepStrictEqual(volumeIn(old, name), volumeIn(merged, name)) && `gets the chart's volume "${name}"`,
    ),
  ];
  const ofShared = (now: Container, chart: Container, result: Container) =>
    (['command', 'args'] as const).map((kept) => {
      const other = kept === 'command' ? 'args' : 'command';
      const changed =
        programOf(now) !== programOf(result) ? 'image' : !isDeepStrictEqual(now[other], result[other]) && other;
      return (
        result[kept] !== undefined &&
        chart[kept] === undefined &&
        changed &&
        `keeps its live ${kept} beside the chart's ${changed}`
      );
    });

  return CONTAINER_LISTS.flatMap((list) =>
    containersOf(ref, after, list).flatMap((result) => {
      const [now, chart] = [before, write.desired].map((content) =>
        containersOf(ref, content, list).find(({ name }) => name === result.name),
      );
      const found = !now ? [] : chart ? ofShared(now, chart, result) : ofLeftover(result);
      return found.filter(Boolean).map((text) => `the ${chart ? '' : 'live-only '}container "${result.name}" ${text}`);
    }),
  );
}
