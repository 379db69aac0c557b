import { isSecret } from '../../objects/kubernetes.js';
import { isKubectl, isReleased, orOwnEntry } from '../../objects/managed-fields.js';
import { patchMetadata } from '../../plan/action.js';
import { asMap, dig } from '../../util/json.js';
import type { Planning } from '../planning.js';
import type { Question } from '../read/predict.js';
import type { LiveStep } from './step.js';
import { stampedMetadata } from './step.js';

/**
 * One rotation with kubectl makes kubectl the manager of that value, and a server-side Helm would then fail on each later
 * rotation through the chart. `secret-overwrite` judges whether the value may change, so that claim can go.
 */
export async function withRotationReleased(planning: Planning, step: LiveStep, question: Question): Promise<LiveStep> {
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
  const mend = asMap(dig(step.actions.stamp?.[0], 'patch', 'metadata'));
  const patch = { ...mend, managedFields: orOwnEntry(kept, step.resource.apiVersion) };
  return {
    ...step,
    released,
    prediction: await planning.predictor.update(step, { ...question, released }),
    actions: planning.options.route.stamps ? { ...step.actions, stamp: [patchMetadata(step, patch)] } : step.actions,
  };
}
