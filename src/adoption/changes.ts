import { remediesFor } from '../checks/remedies.js';
import { sayFailure } from '../cli/prose/findings.js';
import type { Result } from '../cli/reports/result.js';
import { showChange, showValue, willRestart } from '../compare/fields.js';
import { formatPath } from '../compare/path.js';
import type { DiffStep } from '../features/diff/run.js';
import type { Wording } from '../model/wording.js';
import { STATES } from '../ownership/states.js';
import { buildReport, countStates, reportedObject, warningLines } from '../report/build.js';
import type { DiffObject, DiffReport } from '../report/changes.js';
import type { AdoptionOutcome } from '../report/outcome.js';
import { type AdoptionStep, type DroppedStep, refusedAmong } from './step.js';

export function diffObject(step: AdoptionStep & Partial<DiffStep>): DiffObject {
  const object = reportedObject(step);
  const effect = step.prediction?.effect;
  const failures = step.findings.flatMap((found) => (found.code === 'helm-fails' ? found.failures : []));
  const changes = effect?.changes ?? [];
  const cannotBeStamped = step.state === 'blocked' && step.reason.code !== 'findings';
  return {
    ...object,
    action: step.state === 'absent' || step.creates ? 'create' : changes.length > 0 ? 'update' : 'none',
    changes: changes.map((change) => showChange(step, change)),
    liveOnly: (step.liveOnly ?? []).map(({ path, before }) => ({
      path: formatPath(path),
      live: showValue(step, path, before),
    })),
    restarts: effect !== undefined && willRestart(step, effect.after, changes),
    failures: [...(cannotBeStamped ? [object.reason] : []), ...failures.map(sayFailure)],
  };
}

export function droppedObject(step: DroppedStep): DiffObject {
  const action = step.deleted ? 'delete' : 'none';
  return { ...reportedObject(step), action, changes: [], liveOnly: [], restarts: false, failures: [] };
}

/** What the upgrade drops is among `objects` too, after the render. */
export function diffResult(outcome: AdoptionOutcome, wording: Wording): Result<DiffReport> {
  const [rendered, dropped] = [outcome.steps.map(diffObject), outcome.dropped.map(droppedObject)];
  const objects = [...rendered, ...dropped];
  const total = (matches: (object: DiffObject) => boolean) => objects.filter(matches).length;
  const summary = {
    ...countStates(STATES, rendered),
    create: total(({ action }) => action === 'create'),
    update: total(({ action }) => action === 'update'),
    delete: total(({ action }) => action === 'delete'),
    restart: total(({ restarts }) => restarts),
    fail: total(({ failures }) => failures.length > 0),
    liveOnly: total(({ liveOnly }) => liveOnly.length > 0),
  };
  const remedy = remediesFor(refusedAmong(outcome), { ...wording, deploys: true }).join('\n\n');
  return {
    report: { ...buildReport(outcome, summary, objects), dropped },
    // The view shows each deletion.
    warnings: warningLines(objects, ({ code }) => code !== 'delete'),
    advice: remedy || undefined,
  };
}
