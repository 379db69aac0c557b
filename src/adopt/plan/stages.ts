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
import { copyingMarks, type Step, stageOf } from '../../plan/step.js';
import { groupBy } from '../../util/collections.js';
import { toJson } from '../../util/json.js';
import type { AroundWrites } from '../as-found/plan.js';
import { crdStages } from '../crds/upgrade.js';
import type { Facts } from '../facts.js';
import { backUpReplaced } from '../replace/plan.js';
import { type AdoptionStep, stampOf, writesOf } from './step.js';

export function writeStages(steps: AdoptionStep[], event?: WriteStage['event']): WriteStage[] {
  const writing = steps.map((step) => ({ actions: writesOf(step) }));
  return [
    stageOf(writing, 'crds', "release the former applier's claims on the chart's crds/", { precedesHelm: true }),
    stageOf(writing, 'namespace', "create the release's Namespace", { skipsChanged: true }),
    protectionStage(writing),
    stageOf(writing, 'stamp', "write Helm's marks and the guard", { event }),
  ];
}

/** Many objects share one Namespace or CRD, and it is written once. */
function protectionStage(steps: Pick<Step, 'actions'>[]): WriteStage {
  const stage = stageOf(steps, 'protect', 'keep the former manager from deleting the Namespace or CRD');
  return { ...stage, actions: groupBy(stage.actions, toJson).map(([first]) => first) };
}

/** The old release must forget an object before this one gets it, so the `moves` come before the stamps. */
export function adoptionPlan(
  facts: Facts,
  steps: AdoptionStep[],
  moves: Plan,
  beforeHelm: Plan,
  { opening, closing }: AroundWrites,
): Plan {
  const { release, policy, author } = facts;
  const adopting = steps.filter(isPresent).filter(({ state }) => state === 'adoptable');
  const [reason, what] = adopting.length > 0 ? ['Adopted', 'Adopted into'] : ['Guarded', 'Guard restored for'];
  const stamps = steps.some(stampOf);
  const stages = writeStages(steps, stamps ? eventFor(reason, what, release, author().attribution) : undefined);
  const confirmations = policy.fromReleases.map(
    (former): ConfirmNotDeletable => ({
      type: 'confirm-not-deletable',
      summary: `confirm that ${describeRelease(former)} cannot delete`,
      objects: adopting.filter(({ owners }) => namedRelease(owners?.release, policy) === former).map(existingOf),
      release: former,
    }),
  );
  return withoutIdle([
    ...stages.slice(0, 1),
    ...crdStages(steps),
    ...backUpReplaced(facts, steps),
    ...opening,
    ...moves,
    ...stages.slice(1),
    ...confirmations,
    copyingMarks(steps.filter(stampOf), 2),
    ...beforeHelm,
    ...closing,
  ]);
}

/** Helm reads its history and installs `crds/` before it renders, so this part of a plan runs before Helm starts. */
export function precedesHelm(operation: Operation): boolean {
  return operation.type === 'await-crds' || (operation.type === 'write' && Boolean(operation.precedesHelm));
}
