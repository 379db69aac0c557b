import { isDeepStrictEqual } from 'node:util';
import { differences } from '../../objects/compare/compare.js';
import type { Effect } from '../../objects/compare/prediction.js';
import type { ObjectRef } from '../../objects/refs.js';
import { renamedContainers } from '../../objects/workloads/containers.js';
import { containersOf, isWorkload, podTemplateOf, programOf } from '../../objects/workloads/workloads.js';
import { asList, asMap, dig, type JsonMap } from '../../util/json.js';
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
  const [old, merged] = [before, after].map((content) => asMap(podTemplateOf(ref, content).spec)) as [JsonMap, JsonMap];
  const accountOf = (pod: JsonMap) => pod.serviceAccountName ?? 'default';
  const volumeIn = (pod: JsonMap, name: unknown) => asList(pod.volumes).find((volume) => dig(volume, 'name') === name);

  const ofLeftover = (container: JsonMap) => [
    accountOf(old) !== accountOf(merged) &&
      `runs under the account "${accountOf(merged)}", and no longer "${accountOf(old)}"`,
    differences(old.securityContext ?? {}, merged.securityContext ?? {}).length > 0 &&
      "runs under the chart's securityContext",
    ...asList(container.volumeMounts)
      .map((mount) => dig(mount, 'name'))
      .map(
        (name) =>
          !isDeepStrictEqual(volumeIn(old, name), volumeIn(merged, name)) && `gets the chart's volume "${name}"`,
      ),
  ];
  const ofShared = (now: JsonMap, chart: JsonMap, result: JsonMap) =>
    [
      ['command', 'args'],
      ['args', 'command'],
    ].map(([kept = '', other = '']) => {
      const changed =
        programOf(now) !== programOf(result) ? 'image' : !isDeepStrictEqual(now[other], result[other]) && other;
      return (
        result[kept] !== undefined &&
        chart[kept] === undefined &&
        changed &&
        `keeps its live ${kept} beside the chart's ${changed}`
      );
    });

  return ['initContainers', 'containers'].flatMap((list) =>
    containersOf(ref, after, list).flatMap((result) => {
      const [now, chart] = [before, write.desired].map((content) =>
        containersOf(ref, content, list).find(({ name }) => name === result.name),
      );
      const found = !now ? [] : chart ? ofShared(now, chart, result) : ofLeftover(result);
      return found.filter(Boolean).map((text) => `the ${chart ? '' : 'live-only '}container "${result.name}" ${text}`);
    }),
  );
}
