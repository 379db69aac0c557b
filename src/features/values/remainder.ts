/** What is left to differ under the values that were found. */

import { changesOf } from '../../adopt/changes.js';
import { detailsOf } from '../../adopt/checks/findings.js';
import { leftBehind } from '../../adopt/checks/left-behind.js';
import { contentAfter } from '../../adopt/checks/outlook.js';
import { isWritten, liveOnlyOf, supersededOf } from '../../adopt/plan/step.js';
import { liveOnlyFields } from '../../objects/compare/fields.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { isCrd, keyOf, nameOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { isService, isWorkload } from '../../objects/workloads/workloads.js';
import type { FieldChange } from '../../report/changes.js';
import type { ValuesOutcome } from './outcome.js';
import { serviceBehaviour, workloadBehaviour } from './plan/behaviour.js';
import { idOf } from './plan/objects.js';
import type { Behaviour, Difference } from './schema.js';

export function remainderOf({ tried: { planned }, state }: ValuesOutcome): Difference[] {
  const { steps, dropped } = planned;
  const resembled = new Map([...state.pairs].map(([object, live]) => [keyOf(object), live]));
  const ofSteps = steps.flatMap((step): Difference[] => {
    const { action, changes } = changesOf(step);
    const live = resembled.get(keyOf(step));
    if (action === 'create') return [{ ...refOf(step), type: 'created', ...(live && { resembles: nameOf(live) }) }];
    const effect = step.prediction?.effect;
    // The search knows which fields are defaults or a controller's, and the prediction which of the others stay.
    const missing = state.gaps.filter((gap) => gap.type === 'missing' && gap.object === live).map(({ id }) => id);
    const stays = effect
      ? liveOnlyFields(step, effect.before, contentOf(step, effect.write.desired), effect.changes, effect.write.schema)
      : [];
    const liveOnly = stays.filter(({ path }) => missing.some((id) => id.startsWith(idOf({ object: step, path }))));
    const byExact = liveOnlyOf(step).map(({ path }) => formatPath(path));
    const typeOfChange = ({ path, rendered }: FieldChange) =>
      rendered === undefined && byExact.includes(path) ? 'live-only' : 'changed';
    return [
      ...changes.map((change): Difference => ({ ...refOf(step), type: typeOfChange(change), ...change })),
      ...changesOf(step, liveOnly).liveOnly.map(
        (field): Difference => ({ ...refOf(step), type: 'live-only', ...field }),
      ),
    ];
  });
  const left = steps.flatMap(({ findings }) => detailsOf(leftBehind, findings).flatMap(({ objects }) => objects));
  return [
    ...ofSteps,
    ...dropped
      .filter(({ deleted }) => deleted)
      .map((step): Difference => {
        const successor = supersededOf(step)?.successor;
        return successor
          ? { ...refOf(step), type: 'left-behind', successor: nameOf(successor) }
          : { ...refOf(step), type: 'deleted' };
      }),
    ...left.map((object): Difference => ({ ...refOf(object), type: 'left-behind' })),
  ];
}

export function unmatchedOf({ state }: ValuesOutcome): ObjectRef[] {
  const renamed = [...state.pairs].flatMap(([object, live]) => (object.name === live.name ? [] : [live]));
  return [...renamed, ...state.unrendered].filter(isWorkload).map(refOf);
}

export function behaviourOf({ tried: { planned }, state, live }: ValuesOutcome): Behaviour[] {
  const rendered = planned.steps
    .filter((step) => isWritten(step) && !isCrd(step))
    .map((step) => ({ ...step, content: contentAfter(step) }));
  const before = live.map((object) => ({ ...refOf(object), content: object.live }));
  const gone = new Set([...rendered, ...planned.dropped.filter(({ deleted }) => deleted)].map(keyOf));
  const after = [...rendered, ...before.filter((object) => !gone.has(keyOf(object)))];
  const formerOf = (next: ObjectRef) => {
    const twin = planned.dropped.find(
      (step) => isWorkload(step) && keyOf(supersededOf(step)?.successor ?? step) === keyOf(next),
    );
    const key = keyOf(twin ?? [...state.pairs].find(([object]) => keyOf(object) === keyOf(next))?.[1] ?? next);
    return before.find((object) => keyOf(object) === key);
  };
  return rendered.flatMap((next) => {
    const old = isWorkload(next) || isService(next) ? formerOf(next) : undefined;
    if (!old) return [];
    return isService(next) ? serviceBehaviour(old, next) : workloadBehaviour(old, next, before, after);
  });
}
