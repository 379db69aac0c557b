/** Puts the steps' writes in order, with what must be confirmed about them. */

import { existingOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { describeRelease } from '../../objects/marks.js';
import { namedRelease } from '../../ownership/classify.js';
import {
  type ConfirmNotDeletable,
  eventFor,
  type Operation,
  type Plan,
  type WriteStage,
  withoutIdle,
} from '../../plan/plan.js';
import { copyingMarks, hasActions, stageOf } from '../../plan/step.js';
import { groupBy } from '../../util/collections.js';
import { toJson } from '../../util/json.js';
import type { Enclosing } from '../as-found/plan.js';
import type { Planning } from '../planning.js';
import { backUpReplaced } from '../replace/plan.js';
import type { AdoptionStep } from './step.js';

export function writeStages(steps: AdoptionStep[], event?: WriteStage['event']): WriteStage[] {
  const writing = steps.filter(hasActions);
  return [
    stageOf(writing, 'crds', "release the former applier's claims on the chart's crds/", { precedesHelm: true }),
    stageOf(writing, 'namespace', "create the release's Namespace", { skipsChanged: true }),
    protectionStage(writing),
    stageOf(writing, 'stamp', "write Helm's marks and the guard", { event }),
  ];
}

/** Many objects share one Namespace or CRD, and it is written once. */
function protectionStage(steps: AdoptionStep[]): WriteStage {
  const stage = stageOf(steps, 'protect', 'keep the former manager from deleting the Namespace or CRD');
  return { ...stage, actions: groupBy(stage.actions, toJson).map(([first]) => first) };
}

/** The old release must forget an object before this one gets it, so the `moves` come before the stamps. */
export async function adoptionPlan(
  planning: Planning,
  steps: AdoptionStep[],
  moves: Plan,
  way: Plan,
  { opening, closing }: Enclosing,
): Promise<Plan> {
  const { target, policy, author } = planning;
  const adopting = steps.filter(isPresent).filter(({ state }) => state === 'adoptable');
  const [reason, what] = adopting.length > 0 ? ['Adopted', 'Adopted into'] : ['Guarded', 'Guard restored for'];
  const stamps = steps.some(({ actions }) => actions.stamp?.length);
  const stages = writeStages(
    steps,
    stamps ? eventFor(reason, what, target.release, (await author()).attribution) : undefined,
  );
  const confirmations = policy.fromReleases.map(
    (release): ConfirmNotDeletable => ({
      type: 'confirm-not-deletable',
      summary: `confirm that ${describeRelease(release)} cannot delete`,
      objects: adopting.filter(({ owners }) => namedRelease(owners?.release, policy) === release).map(existingOf),
      release,
    }),
  );
  return withoutIdle([
    ...stages.slice(0, 1),
    ...backUpReplaced(planning, steps),
    ...opening,
    ...moves,
    ...stages.slice(1),
    ...confirmations,
    copyingMarks(
      steps.filter(({ actions }) => actions.stamp?.length),
      2,
    ),
    ...way,
    ...closing,
  ]);
}

/** Helm reads its history and installs `crds/` before it renders, so this part of a plan runs before Helm starts. */
export function precedesHelm(operation: Operation): boolean {
  return operation.type === 'write' && Boolean(operation.precedesHelm);
}
