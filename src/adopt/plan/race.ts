/** Decides again about an object that has changed since the plan was made, and stops the run if the plan no longer fits. */

import { differences } from '../../objects/compare/compare.js';
import { nameOf } from '../../objects/kubernetes.js';
import { RECORD } from '../../objects/marks.js';
import { Failure, Refusal } from '../../util/errors.js';
import { type Finding, isWarning, withFindings } from '../../util/findings.js';
import { dig, toJson } from '../../util/json.js';
import { checkObject } from '../checks/findings.js';
import { runFacts } from '../checks/run-facts.js';
import type { Facts } from '../facts.js';
import { afterSwap } from './before-helm.js';
import { chartCrdSteps } from './chart-crds.js';
import { decide } from './decide.js';
import { withClearingWrite } from './exact.js';
import { predictObject, storesAdopted } from './predict-object.js';
import {
  type AdoptionStep,
  blockIfRefused,
  chartCrdOf,
  isAdopting,
  isRefused,
  replacementOf,
  stampOf,
} from './step.js';

export function decideAgain(facts: Facts, before: AdoptionStep): AdoptionStep {
  const decided = chartCrdOf(before)
    ? (chartCrdSteps(facts).find(({ name }) => name === before.name) ?? before)
    : predictObject(facts, decide(facts, { ...before, whole: undefined }));
  const step = { ...decided, listedAs: before.listedAs };
  const findings = facts.overrides.applyOverrides(step, [
    ...step.findings,
    ...checkObject(step, runFacts(facts, [step], [])),
  ]);
  const again = withClearingWrite(facts, blockIfRefused({ ...step, findings }), afterSwap(facts));
  requireSamePlan(facts, before, again);
  if (again.state === 'owned' && hasOwnStamp(before)) return { ...again, state: 'adopted', reason: before.reason };
  if (again.state !== before.state) return again;
  // What this run has written already no longer shows as a change, and the report must still say it.
  const isMissed = (found: Finding) => isWarning(found) || !findings.some(({ code }) => code === found.code);
  return withFindings(again, ...before.findings.filter(isMissed));
}

/** This run has stamped it, also where the reply was lost and the retry met that very write. */
function hasOwnStamp(step: AdoptionStep): boolean {
  const record = dig(stampOf(step)?.patch, 'metadata', 'annotations', RECORD);
  const isLive =
    step.state === 'adoptable' && record !== undefined && record === step.live?.metadata.annotations?.[RECORD];
  return isLive || step.state === 'adopted';
}

function requireSamePlan(facts: Facts, before: AdoptionStep, again: AdoptionStep): void {
  const { options } = facts;
  // The plan holds the old object's content, and would create that again.
  const outgrowsReplacement = replacementOf(before) && doesMore(again, before);
  // The revision "as found" holds the object as we first read it, or lacks it where Helm was to change nothing.
  const isStored = storesAdopted(facts) && isAdopting(before) && !options.approved;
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
  const changesOf = ({ prediction }: AdoptionStep) =>
    (prediction?.effect?.changes ?? []).map((change) => toJson(change));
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
