import type { Effect } from '../compare/prediction.js';
import type { Found } from './check.js';
import type { CheckedObject } from './facts.js';

/**
 * Applies a rule to Helm's first write of an adopted object. An object that had the release's marks already only gets a
 * warning: Helm would go on without us, so it is not our stamp that lets the harm happen.
 */
export function onAdoption<D>(object: CheckedObject, rule: (effect: Effect) => D[]): Found<D>[] {
  const { firstWrite, preexisting, prediction } = object;
  if (!prediction?.effect || !(firstWrite || preexisting)) return [];
  return rule(prediction.effect).map((details) => ({ ...details, severity: firstWrite ? undefined : 'warn' }));
}
