/** Whether a plan still fits an object that has changed since the plan was made. */

import { differences } from '../../objects/compare/compare.js';
import { nameOf } from '../../objects/kubernetes.js';
import { Failure, Refusal } from '../../util/errors.js';
import { toJson } from '../../util/json.js';
import { isAdopting } from '../as-found/objects.js';
import type { Planning } from '../planning.js';
import { storesAdopted } from './predict-object.js';
import type { AdoptionStep } from './step.js';
import { isRefused } from './step.js';

export function requireSamePlan(planning: Planning, before: AdoptionStep, again: AdoptionStep): void {
  const { options } = planning;
  // The plan holds the old object's content, and would create that again.
  const outgrowsReplacement = before.replacement && doesMore(again, before);
  // The revision "as found" holds the object as we first read it, or lacks it where Helm was to change nothing.
  const isStored = storesAdopted(planning) && isAdopting(before) && !options.approved;
  if (outgrowsReplacement || (isStored && !isRefused(again) && outgrows(again, before)))
    throw new Failure(`${nameOf(again)} changed while this run was writing`, 'Run the same command again.');
  if (options.approved && !isRefused(again) && doesMore(again, before))
    throw new Refusal(
      `${nameOf(again)} changed while this run was writing, and no longer fits --plan`,
      'Make a new dry run, and have that approved.',
    );
}

function doesMore(again: AdoptionStep, approved: AdoptionStep): boolean {
  const uidOf = ({ prediction, live }: AdoptionStep) => (prediction?.effect?.write.live ?? live)?.metadata.uid;
  return uidOf(again) !== uidOf(approved) || changesMore(again, approved);
}

function changesMore(again: AdoptionStep, first: AdoptionStep): boolean {
  const changesOf = ({ prediction }: AdoptionStep) => prediction?.effect?.changes.map((change) => toJson(change)) ?? [];
  const known = changesOf(first);
  return changesOf(again).some((change) => !known.includes(change));
}

/** A rollback would not bring back what Helm now changes, or would remove a field that has come since. */
function outgrows(again: AdoptionStep, first: AdoptionStep): boolean {
  const [was, now] = [first, again].map(({ prediction }) => prediction?.effect?.before);
  return (
    changesMore(again, first) || Boolean(was && now && differences(was, now).some(({ before }) => before === undefined))
  );
}
