import { POD_SELECTORS, podLabelsOf, podSelectorsOf, selects } from '../compare/workloads.js';
import type { Existing } from '../model/kubernetes.js';
import { keyOf, refOf, someNames } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Check } from './check.js';
import type { CheckedObject, RunFacts } from './facts.js';
import { effectOn, listOrWarn, losesPodLabels } from './pod-changes.js';

export const unselected: Check<'unselected', { by: ObjectRef[] }> = {
  code: 'unselected',
  severity: 'warn',
  rule: {
    async release(run) {
      const found = run.objects
        .filter(losesPodLabels)
        .map(async (workload): Promise<[CheckedObject, { by: ObjectRef[] }]> => {
          const lists = await Promise.all(
            POD_SELECTORS.map((type) => listOrWarn(run, type, workload.namespace, 'unselected')),
          );
          return [
            workload,
            {
              by: lists
                .flatMap((list) => list ?? [])
                .filter((other) => stopsSelecting(other, workload, run))
                .map(refOf),
            },
          ];
        });
      return (await Promise.all(found)).filter(([, { by }]) => by.length > 0);
    },
  },
  message: ({ by }) => `its pods lose labels, so ${someNames(by)} will no longer select them`,
  remedy: () => [
    { text: "Give the pods those labels in the chart too, or change the selectors to the chart's labels." },
  ],
};

function stopsSelecting(other: Existing, workload: CheckedObject, run: RunFacts): boolean {
  if (run.dropped.some((object) => object.deleted && keyOf(object) === keyOf(other))) return false;
  const rendered = run.objects.find((object) => object.state !== 'skipped' && keyOf(object) === keyOf(other));
  const { before, after } = effectOn(workload) ?? {};
  const matches = (selecting: unknown, content: unknown) =>
    podSelectorsOf(other, selecting).filter((selector) => selects(selector, podLabelsOf(workload, content))).length;
  // A network policy has several selectors, and may select the pods with more than one.
  return (
    matches(rendered?.rendered.content() ?? other.live, after) <
    (rendered ? Math.min(1, matches(other.live, before)) : matches(other.live, before))
  );
}
