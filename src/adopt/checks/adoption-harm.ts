import type { Effect } from '../../objects/compare/prediction.js';
import type { CheckedObject } from './facts.js';

/** Applies a rule to Helm's first write of an adopted object. */
export function onAdoption<D>(object: CheckedObject, rule: (effect: Effect) => D[]): D[] {
  const { firstWrite, preexisting, prediction } = object;
  return prediction?.effect && (firstWrite || preexisting) ? rule(prediction.effect) : [];
}
