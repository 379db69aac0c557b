import type { WayThrough } from '../checks/facts.js';
import { differences } from '../compare/compare.js';
import { renamedContainers } from '../compare/containers.js';
import { contentOf } from '../compare/normalise.js';
import { isRejected, type Prediction } from '../compare/prediction.js';
import { isRollingWorkload, isService, isWorkload } from '../compare/workloads.js';
import { isPresent } from '../manifests/observed.js';
import { type FieldsEntry, isSecret } from '../model/kubernetes.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../model/marks.js';
import { immutableChanges } from '../plan/recreate.js';
import { withWarnings } from '../plan/step.js';
import { currentRevision } from '../releases/history.js';
import { tryExact, withExact } from './exact.js';
import type { Planning } from './planning.js';
import { resumeRecreate, withRecreate } from './recreate.js';
import type { AdoptionStep, LiveStep } from './step.js';

/** Predicts what Helm does to one object, and adds the writes of --exact and --recreate. */
export async function predictObject(planning: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const { options, overrides, predictor } = planning;
  if (step.state === 'skipped') return step;
  if (!isPresent(step)) {
    if (!options.route.checksAll) return step;
    const created = withPrediction({ ...step, prediction: await predictor.create(step) });
    return overrides.names('recreate', step) ? resumeRecreate(planning, created) : created;
  }
  if (!needsPrediction(planning, step)) return step;

  const exact = overrides.wantsExact(step, step.firstWrite);
  const merges = isWorkload(step) || isService(step) || (isSecret(step) && (step.firstWrite || step.preexisting));
  const prediction = await predictor.update(step, {
    effect: Boolean(options.detail || exact || merges),
    released: step.released,
    stamps: step.state === 'adoptable' && options.route.stamps,
    onlyIfChanged: !step.firstWrite && !options.detail && !options.mode.replaces,
  });
  let predicted: LiveStep = { ...preservingSpec(step, prediction), prediction };
  if (overrides.names('recreate', step) && needsRecreate(planning, prediction))
    predicted = await withRecreate(planning, predicted, exact);
  else if (exact) predicted = await withExact(planning, predicted);
  return withPrediction({ ...predicted, way: await findWayThrough(planning, predicted, exact) });
}

function needsPrediction({ options, overrides, history }: Planning, step: LiveStep): boolean {
  if (!options.route.stamps || (options.detail && step.state === 'owned')) return true;
  if (step.state !== 'adoptable' && step.state !== 'owned') return false;
  if (step.firstWrite || overrides.names('exact', step)) return true;
  if (!options.route.checksAll) return false;
  // A routine upgrade costs no request for an object that is rendered as before, and that nobody else has written to.
  const isForeign = ({ manager, subresource }: FieldsEntry) =>
    subresource !== 'status' && manager !== HELM_FIELD_MANAGER && manager !== FIELD_MANAGER;
  const stored = currentRevision(history)?.copiesOf(step).at(-1);
  if (!stored || options.mode.replaces || step.live.metadata.managedFields?.some(isForeign)) return true;
  if (stored.document.text.trim() === step.rendered.document.text.trim()) return false;
  return differences(contentOf(step, stored.content()), contentOf(step, step.rendered.content())).length > 0;
}

function needsRecreate({ options }: Planning, prediction: Prediction): boolean {
  const { effect } = prediction;
  return (
    (options.preflight === false || isRejected(prediction)) &&
    effect !== undefined &&
    immutableChanges(effect).length > 0
  );
}

/** A webhook that edits the pod template of every update would make a stamp restart the pods. */
function preservingSpec(step: LiveStep, { effect }: Prediction): LiveStep {
  const [action] = step.actions.stamp ?? [];
  if (!effect || !isWorkload(step) || action?.type !== 'patch') return step;
  return { ...step, actions: { ...step.actions, stamp: [{ ...action, preserves: { spec: effect.write.live.spec } }] } };
}

function withPrediction(step: AdoptionStep): AdoptionStep {
  const { warnings = [], stale = [] } = step.prediction ?? {};
  const notUpdated = `Helm will not update this custom resource, so these fields keep their live values: ${stale.join(', ')}. \`kubectl adopt upgrade\` applies them`;
  return withWarnings(step, ...warnings, ...(stale.length > 0 ? [notUpdated] : []));
}

/** Tries the flags that may end a refusal, so that its remedy names only one that works. */
async function findWayThrough(
  planning: Planning,
  step: LiveStep,
  triedExact: boolean,
): Promise<WayThrough | undefined> {
  const { prediction } = step;
  if (!prediction?.effect) return undefined;
  const rejected = isRejected(prediction);
  if (rejected && isRollingWorkload(step) && immutableChanges(prediction.effect).length > 0)
    return planning.overrides.names('recreate', step) ? undefined : 'recreate';
  const doubles = (step.firstWrite || step.preexisting) && renamedContainers(prediction.effect).length > 0;
  const trial = !triedExact && (rejected || doubles) && (await tryExact(planning, step));
  return trial && trial.failures.length === 0 && renamedContainers(trial.effect).length === 0 ? 'exact' : undefined;
}
