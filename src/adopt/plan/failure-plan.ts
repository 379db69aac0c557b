/** What a deploy does if Helm fails. Whatever happens, one version is left serving, and the report says which. */

import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { locatedOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { isOwnedBy } from '../../objects/marks.js';
import { isRollingWorkload, isStatefulSet, podTemplateOf } from '../../objects/workloads/workloads.js';
import { isGuarded } from '../../ownership/guard.js';
import { type Plan, type RestoreGuards, type RollBack, SETTLE, withoutIdle } from '../../plan/plan.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import {
  type AdoptionStep,
  type DroppedStep,
  isCleared,
  isWritten,
  type LiveStep,
  type Planned,
  replacementOf,
  supersededOf,
} from './step.js';

export function planFailure(facts: Facts, { steps, dropped, helmStart }: Planned): Plan {
  const { mode, route } = facts.options;
  const applied = steps.filter(isPresent).filter(isWritten);
  const workloads = applied
    .filter((step) => isRollingWorkload(step) && touchesPodTemplate(step.prediction?.effect?.changes ?? []))
    .map((step) => ({ ...locatedOf(step), template: podTemplateOf(step, step.prediction?.effect?.before) }));
  const cleared = applied.filter(isCleared);
  const hasMadeRoom = dropped.some((step) => supersededOf(step)?.isEarly);
  // Going back after a migration is a risk of its own, so a new version that runs stays, unless Helm was told to be atomic.
  const mayStay =
    !mode.atomic &&
    !hasMadeRoom &&
    workloads.length > 0 &&
    !cleared.some((step) => replacementOf(step) && !isRollingWorkload(step));
  const isOurs = helmStart?.rollsBack || (!mode.atomic && (cleared.length > 0 || hasMadeRoom));
  // Client-side, Helm's own rollback may fail on a live object that the failed revision has dropped.
  const failsOnKept = mode.atomic && dropped.some(({ deleted }) => !deleted) && mode.actual() === 'client';
  // It also leaves a StatefulSet's broken pod, and then waits for that in vain.
  const helmCannot = failsOnKept || (mode.atomic && workloads.some(isStatefulSet));
  const rollBack: RollBack = {
    type: 'roll-back',
    summary: mayStay
      ? 'roll back, unless the new version has rolled out in'
      : `roll back${isOurs ? '' : ', if Helm could not'}`,
    objects: mayStay ? workloads : [],
  };
  return withoutIdle([
    // Helm may have ended before it superseded our revision, or left its own rollback pending.
    ...(helmStart?.verb === 'install' || route === 'rollback' ? [SETTLE] : []),
    {
      type: 'restore-guards',
      summary: 'restore the guard',
      objects: guardedObjects(facts, [...steps, ...dropped]),
    },
    ...((isOurs || helmCannot) && helmStart?.canGoBack && route !== 'rollback' ? [rollBack] : []),
    { type: 'read-versions', summary: 'say which version runs in', objects: workloads },
  ]);
}

/** Helm 4.2, rolling back client-side to an object that the failed upgrade dropped, removes its live-only fields too. */
export function guardedObjects(facts: Facts, steps: (AdoptionStep | DroppedStep)[]): RestoreGuards['objects'] {
  const { release, history } = facts;
  const { mode, guard = true } = facts.options;
  const guarded = steps.filter((step): step is LiveStep | DroppedStep => {
    if (step.state === 'adoptable' || ('preexisting' in step && step.preexisting)) return guard;
    return (
      step.live !== undefined && isOwnedBy(step.live.metadata, release) && isGuarded(step, step.live.metadata, history)
    );
  });
  return each(guarded, (step) => {
    const leaves = step.reason.code === 'dropped' || step.reason.code === 'left-out';
    const whole = mode.atomic && leaves ? facts.whole(step) : undefined;
    return { ...locatedOf(step), live: whole ?? step.live, whole };
  });
}
