/** What a deploy does if Helm fails. Whatever happens, one version is left serving, and the report says which. */

import type { TargetRelease } from '../../helm/cluster.js';
import { historyIfReadable } from '../../helm/cluster.js';
import { readObject } from '../../kube/objects.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { locatedOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { isOwnedBy } from '../../objects/marks.js';
import { isRollingWorkload, podTemplateOf } from '../../objects/workloads/workloads.js';
import { isGuarded } from '../../ownership/guard.js';
import type { Plan, RestoreGuards, RollBack } from '../../plan/plan.js';
import { withoutIdle } from '../../plan/plan.js';
import { mapLimited } from '../../system/async.js';
import { SETTLE } from '../as-found/forget.js';
import type { PlannerOptions } from '../planning.js';
import type { AdoptionStep, DroppedStep, LiveStep, Planned } from './step.js';

export async function planFailure(
  target: TargetRelease,
  { steps, dropped, helmStart }: Planned,
  options: PlannerOptions,
): Promise<Plan> {
  const { mode, route } = options;
  const applied = steps.filter(isPresent).filter(({ state }) => state !== 'skipped');
  const workloads = applied
    .filter((step) => isRollingWorkload(step) && touchesPodTemplate(step.prediction?.effect?.changes ?? []))
    .map((step) => ({ ...locatedOf(step), template: podTemplateOf(step, step.prediction?.effect?.before) }));
  const cleared = applied.filter(({ replacement, merged }) => replacement || merged);
  // Going back after a migration is a risk of its own, so a new version that runs stays, unless Helm was told to be atomic.
  const mayStay =
    !mode.atomic && workloads.length > 0 && !cleared.some((step) => step.replacement && !isRollingWorkload(step));
  const isOurs = helmStart?.rollsBack || (!mode.atomic && cleared.length > 0);
  // Helm 3's own rollback fails on a live object that the failed revision has dropped.
  const helmCannot = mode.atomic && dropped.some(({ deleted }) => !deleted) && (await mode.major()) < 4;
  const rollBack: RollBack = {
    type: 'roll-back',
    summary: mayStay
      ? 'roll back, unless the new version has rolled out in'
      : `roll back${isOurs ? '' : ', if Helm could not'}`,
    objects: mayStay ? workloads : [],
  };
  return withoutIdle([
    // Helm may have ended before it superseded our revision, or left its own rollback pending.
    ...(helmStart?.verb === 'install' || route.goesBack ? [SETTLE] : []),
    {
      type: 'restore-guards',
      summary: 'restore the guard',
      objects: await guardedObjects(target, [...steps, ...dropped], options),
    },
    ...((isOurs || helmCannot) && helmStart?.canGoBack && !route.goesBack ? [rollBack] : []),
    { type: 'read-versions', summary: 'say which version runs in', objects: workloads },
  ]);
}

/** Helm 4.2, rolling back client-side to an object that the failed upgrade dropped, removes its live-only fields too. */
export async function guardedObjects(
  target: TargetRelease,
  steps: (AdoptionStep | DroppedStep)[],
  { mode, guard = true }: PlannerOptions,
): Promise<RestoreGuards['objects']> {
  const { client } = target.cluster;
  const history = (await historyIfReadable(target)) ?? undefined;
  const guarded = steps.filter((step): step is LiveStep | DroppedStep => {
    if (step.state === 'adoptable' || ('preexisting' in step && step.preexisting)) return guard;
    return (
      step.live !== undefined &&
      isOwnedBy(step.live.metadata, target.release) &&
      isGuarded(step, step.live.metadata, history)
    );
  });
  return mapLimited(guarded, client.concurrency, async (step) => {
    const leaves = step.reason.code === 'dropped' || step.reason.code === 'left-out';
    const whole = mode.atomic && leaves ? await readObject(client, step, 'whole') : undefined;
    return { ...locatedOf(step), live: whole ?? step.live, whole };
  });
}
