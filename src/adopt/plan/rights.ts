/** What keeps a run from writing: a right that it lacks, or a lock. */

import { keyOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { decided } from '../../ownership/reason.js';
import { needsOf } from '../../plan/needs.js';
import type { Plan } from '../../plan/plan.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { type AdoptionStep, withStamp } from './step.js';

export function requireRights(facts: Facts, plan: Plan): void {
  const { route, dryRun, preflight = true } = facts.options;
  const needs = needsOf(plan);
  const missing = needs.length > 0 && can(route, 'write') && facts.missingRights(needs);
  // A dry run without the preflight sends no write at all, so it can go on. The reader has said what a real run lacks.
  if (missing && (!dryRun || preflight)) throw missing;
}

/** Blocks each step that `changesOwner`, and that a lock holds. */
export function withLocked(
  facts: Facts,
  steps: AdoptionStep[],
  changesOwner: (step: AdoptionStep) => unknown,
): AdoptionStep[] {
  const suspects = steps.filter(isPresent).filter(changesOwner);
  const locked = new Set(suspects.length > 0 ? facts.locked(suspects) : []);
  return steps.map((step) =>
    locked.has(keyOf(step)) && changesOwner(step)
      ? { ...withStamp(step, undefined), ...decided('blocked', { code: 'locked' }), actions: {} }
      : step,
  );
}
