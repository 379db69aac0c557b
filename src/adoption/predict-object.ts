import { renamedContainers, restart, secretOverwrite } from '../checks/container-merge.js';
import { hookLoss } from '../checks/loses-adopted.js';
import { differences } from '../compare/compare.js';
import { contentOf } from '../compare/normalise.js';
import type { Prediction } from '../compare/prediction.js';
import { isRollingWorkload, isService, isWorkload } from '../compare/workloads.js';
import { isPresent, type Present } from '../manifests/observed.js';
import { type Fact, finding, type HelmFailure, type WayThrough } from '../model/finding.js';
import { dig } from '../model/json.js';
import { isCustomResource, isSecret } from '../model/kubernetes.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../model/marks.js';
import { immutableChanges } from '../plan/recreate.js';
import { currentRevision } from '../releases/history.js';
import { tryExact, withExact } from './exact.js';
import { checksAll, type Planning } from './planning.js';
import { resumeRecreate, withRecreate } from './recreate.js';
import type { AdoptionStep } from './step.js';

type LiveStep = AdoptionStep & Present;

/** Predicts what Helm does to one object, and adds what follows from that: findings, and the writes of --exact and --recreate. */
export async function checkObject(planning: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const { options, source, choices, predictor, history, target } = planning;
  if (step.state === 'skipped') {
    if (step.reason.code !== 'hook' || options.route === 'stamp' || source.skipsHooks || !isPresent(step)) return step;
    const verb = (source.installs ?? !history) ? 'install' : 'upgrade';
    return { ...step, findings: hookLoss(step, verb, { release: target.release, history }) };
  }
  if (!isPresent(step)) {
    if (!checksAll(options)) return step;
    const created = withFindings(planning, step, await predictor.create(step));
    return choices.names('recreate', step) ? resumeRecreate(planning, created) : created;
  }
  if (!needsPrediction(planning, step)) return step;

  const exact = choices.wantsExact(step, step.firstWrite);
  const merges = isWorkload(step) || isService(step) || (isSecret(step) && (step.firstWrite || step.preexisting));
  const prediction = await predictor.update(step, {
    effect: Boolean(options.detail || exact || merges),
    released: step.released,
    stamps: step.state === 'adoptable' && options.route !== 'diff',
    onlyIfChanged: !step.firstWrite && !options.detail && !options.mode.replaces,
  });
  let predicted: LiveStep = { ...preservingSpec(step, prediction), prediction };
  if (choices.names('recreate', step) && needsRecreate(planning, prediction))
    predicted = await withRecreate(planning, predicted, exact);
  else if (exact) predicted = await withExact(planning, predicted);
  return withWays(planning, withFindings(planning, predicted, predicted.prediction ?? prediction), exact);
}

function needsPrediction({ options, choices, history }: Planning, step: LiveStep): boolean {
  if (options.route === 'diff' || (options.detail && step.state === 'owned')) return true;
  if (step.state !== 'adoptable' && step.state !== 'owned') return false;
  if (step.firstWrite || choices.names('exact', step)) return true;
  if (!checksAll(options)) return false;
  // A routine upgrade costs no request for an object that is rendered as before, and that nobody else has written to.
  const isForeign = ({ manager, subresource }: { manager?: string; subresource?: string }) =>
    subresource !== 'status' && manager !== HELM_FIELD_MANAGER && manager !== FIELD_MANAGER;
  const stored = currentRevision(history)?.copiesOf(step).at(-1);
  if (!stored || options.mode.replaces || step.live.metadata.managedFields?.some(isForeign)) return true;
  if (stored.document.text.trim() === step.rendered.document.text.trim()) return false;
  return differences(contentOf(step, stored.content()), contentOf(step, step.rendered.content())).length > 0;
}

function needsRecreate({ options }: Planning, { effect, failures }: Prediction): boolean {
  const rejected = options.preflight === false || failures.some(({ cause }) => cause === 'rejected');
  return rejected && effect !== undefined && immutableChanges(effect).length > 0;
}

/** A webhook that edits the pod template of every update would make a stamp restart the pods. */
function preservingSpec(step: LiveStep, { effect }: Prediction): LiveStep {
  const [action] = step.actions.stamp ?? [];
  if (!effect || !isWorkload(step) || action?.type !== 'patch') return step;
  return { ...step, actions: { ...step.actions, stamp: [{ ...action, preserves: { spec: effect.write.live.spec } }] } };
}

function withFindings<T extends AdoptionStep>(planning: Planning, step: T, given: Prediction): T {
  const prediction = { ...given, failures: [...serverFields(planning, step, given), ...given.failures] };
  const { failures, effect, notes } = prediction;
  const facts: Fact[] = failures.length > 0 ? [{ code: 'helm-fails', failures }] : [];
  const harms: Fact[] = [];
  if (effect && (step.firstWrite || step.preexisting)) {
    harms.push(...secretOverwrite(effect, planning.choices.names('exact', step)));
    const renamed = renamedContainers(effect);
    if (renamed.length > 0) harms.push({ code: 'container-merge', renamed });
  }
  // Helm would go on with an object that has its marks already, so there it is not our stamp that lets the harm happen.
  const weighed = harms.map((harm) =>
    step.firstWrite ? finding(harm) : { ...finding(harm), severity: 'warn' as const },
  );
  const findings = [
    ...step.findings,
    ...facts.map(finding),
    ...weighed,
    ...(effect ? restart(effect).map(finding) : []),
  ];
  return { ...step, prediction, findings, notes: [...step.notes, ...notes] };
}

/** A template that was pasted from `kubectl get`. Manifests that are only piped in may have these fields. */
function serverFields({ source, options }: Planning, step: AdoptionStep, { effect }: Prediction): HelmFailure[] {
  const fromHelm = source.origin === 'chart' || options.route === 'post-render';
  if (!fromHelm || options.preflight === false || !/resourceVersion|uid/.test(step.rendered.document.text)) return [];
  // Client-side, Helm sends nothing of a custom resource but what changed in the chart.
  if (isCustomResource(step) && effect?.write.method === 'client') return [];
  const { metadata } = step.rendered.content();
  const [version, uid] = [dig(metadata, 'resourceVersion'), dig(metadata, 'uid')];
  const isStale = version && (step.state !== 'owned' || version !== step.live?.metadata.resourceVersion);
  const fields = [isStale && 'resourceVersion', uid && step.live && uid !== step.live.metadata.uid && 'uid'];
  return fields.filter(Boolean).map((field) => ({ cause: 'server-field', field: `metadata.${field}` }));
}

/** Tries the ways through a refusal, so that its remedy names only one that works. */
async function withWays(planning: Planning, step: LiveStep, triedExact: boolean): Promise<AdoptionStep> {
  const { prediction } = step;
  const rejected = prediction?.failures.some(({ cause }) => cause === 'rejected');
  if (!prediction?.effect || (!rejected && !step.findings.some(({ code }) => code === 'container-merge'))) return step;
  let way: WayThrough | undefined;
  if (rejected && isRollingWorkload(step) && immutableChanges(prediction.effect).length > 0) {
    way = planning.choices.names('recreate', step) ? undefined : 'recreate';
  } else if (!triedExact) {
    const trial = await tryExact(planning, step);
    if (trial && trial.failures.length === 0 && renamedContainers(trial.effect).length === 0) way = 'exact';
  }
  const findings = step.findings.map((found) =>
    found.code === 'helm-fails' || found.code === 'container-merge' ? { ...found, way } : found,
  );
  return { ...step, findings };
}
