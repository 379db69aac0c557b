import { isSecret } from '../../objects/kubernetes.js';
import { isKubectl, isReleased, orOwnEntry } from '../../objects/managed-fields.js';
import { patchMetadata } from '../../plan/action.js';
import { asMap } from '../../util/json.js';
import type { Facts, Question } from '../facts.js';
import { can } from '../route.js';
import { type LiveStep, stampedMetadata, stampOf, withStamp } from './step.js';

/**
 * One rotation with kubectl makes kubectl the manager of that value, and a server-side Helm would then fail on each later
 * rotation through the chart. `secret-overwrite` judges whether the value may change, so kubectl can give that field up.
 */
export function withRotationReleased(facts: Facts, step: LiveStep, question: Question): LiveStep {
  const { effect, failures = [] } = step.prediction ?? {};
  const managers = failures.flatMap((failure) =>
    failure.cause === 'field-conflict' &&
    isKubectl(failure.manager) &&
    failure.fields.every((field) => field.startsWith('data.'))
      ? failure.manager
      : [],
  );
  if (!effect || !isSecret(step) || step.state !== 'owned' || managers.length === 0) return step;
  const released = [...step.released, ...managers];
  const { managedFields = [] } = stampedMetadata(step);
  const kept = managedFields.filter((entry) => !isReleased(entry, released));
  const upkeep = asMap(stampOf(step)?.patch.metadata);
  const patch = { ...upkeep, managedFields: orOwnEntry(kept, step.resource.apiVersion) };
  return {
    ...(can(facts.options.route, 'write') ? withStamp(step, patchMetadata(step, patch)) : step),
    released,
    prediction: facts.helmUpdates(step, { ...question, released }),
  };
}
