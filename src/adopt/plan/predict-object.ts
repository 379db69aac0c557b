import { isDeepStrictEqual } from 'node:util';
import { foundDetails } from '../../helm/releases/as-found.js';
import { currentRevision } from '../../helm/releases/history.js';
import { ApiError, hasCode } from '../../kube/api-error.js';
import { readMany } from '../../kube/read-many.js';
import { hasAddresses } from '../../objects/apps/addresses.js';
import { differences } from '../../objects/compare/compare.js';
import { immutableFields } from '../../objects/compare/immutable.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import type { Prediction } from '../../objects/compare/prediction.js';
import { isRejected } from '../../objects/compare/prediction.js';
import type { FieldsEntry, StringMap } from '../../objects/kubernetes.js';
import { holdsData, isConfiguration, isSecret } from '../../objects/kubernetes.js';
import { readHead, topLevelSections } from '../../objects/manifests/head.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { FIELD_MANAGER, formerUids, HELM_FIELD_MANAGER, helmMarks, RECORD } from '../../objects/marks.js';
import { mayHoldPassword } from '../../objects/secrets/password-text.js';
import { renamedContainers } from '../../objects/workloads/containers.js';
import {
  isAutoscaler,
  isRollingWorkload,
  isService,
  isWorkload,
  podLabelsOf,
  selectorOf,
  selectsAny,
  selectsPods,
} from '../../objects/workloads/workloads.js';
import { isHeld } from '../../plan/hold.js';
import { warning, withFindings } from '../../util/findings.js';
import { revises } from '../as-found/decision.js';
import { isAdopting } from '../as-found/objects.js';
import type { WayThrough } from '../checks/facts.js';
import type { Planning } from '../planning.js';
import { seesRelease } from '../planning.js';
import { dryRun } from '../read/dry-run.js';
import { withRecreate } from '../replace/recreate.js';
import { withStatefulSetWork } from '../replace/stateful-set.js';
import { restoresWhole, tryExact, withExact } from './exact.js';
import { withRotationReleased } from './rotation.js';
import type { AdoptionStep, LiveStep } from './step.js';

/** Predicts what Helm does to one object, under --exact and --recreate where those apply. */
export async function predictObject(planning: Planning, step: AdoptionStep, runAdopts = false): Promise<AdoptionStep> {
  const { options, overrides, predictor } = planning;
  if (step.state === 'skipped') return step;
  if (!isPresent(step)) {
    // A post-renderer leaves what is wrong with a new object to Helm, and foresees only what the cluster denies an adoption.
    const leavesToHelm = options.route.stores === 'record';
    if (!options.route.wholeRelease || (leavesToHelm && !runAdopts)) return step;
    const prediction = await predictor.create(step);
    const failures = prediction.failures.filter(({ cause }) => !leavesToHelm || cause === 'denied');
    return withPrediction({ ...step, prediction: { ...prediction, failures } });
  }

  const stored = currentRevision(planning.history)?.copiesOf(step).at(-1);
  const isListed = stored?.asFound !== undefined && !options.route.goesBack;
  const exact =
    overrides.wantsExact(step, isBeingAdopted(planning, step)) ||
    restoresWhole(planning, step) ||
    (isListed && revises(options) && foundDetails(stored).exact === true);
  // What is stored as found is read whole.
  const mayBeStored =
    isListed || (storesAdopted(planning) && isAdopting(step) && ['adoptable', 'owned'].includes(step.state));
  if (!exact && !mayBeStored && !needsPrediction(planning, step)) return step;

  const merges =
    options.mode.replaces || isWorkload(step) || isService(step) || (isAdopting(step) && mayLoseByMerge(step));
  const question = {
    effect: Boolean(options.detail || exact || merges || mayBeStored || mayRecreate(planning, step)),
    released: step.released,
    stamps: step.state === 'adoptable' && options.route.stamps,
    onlyIfChanged: !step.firstWrite && !options.detail && !options.mode.replaces,
  };
  const first = { ...step, prediction: await predictor.update(step, question) };
  const plain = await withStampTried(planning, await withRotationReleased(planning, first, question));
  const isReplaced = (one: LiveStep) =>
    mayRecreate(planning, step) && one.prediction && needsRecreate(planning, one.prediction);
  let predicted = exact && !isReplaced(plain) ? await withExact(planning, plain) : plain;
  // To remove an immutable field takes a new object too.
  if (isReplaced(predicted))
    predicted = await withRecreate(planning, { ...plain, prediction: predicted.prediction }, exact);
  predicted = withFormerLabels(planning, await withStatefulSetWork(planning, predicted));
  return withPrediction({ ...predicted, way: await findWayThrough(planning, predicted, exact) });
}

/** Most ConfigMaps hold no password, and a run that stores nothing need not read those whole. */
function mayLoseByMerge(step: LiveStep): boolean {
  if (step.kind === 'ConfigMap') return mayHoldPassword(step.rendered.document.text);
  return isSecret(step) || holdsData(step) || hasAddresses(step) || selectsPods(step) || isAutoscaler(step);
}

export function storesAdopted({ options: { route, guard = true } }: Planning): boolean {
  return guard && route.stamps && route.stores !== 'nothing';
}

/** A Service that goes back may select by a label that the running pods have lost. */
function withFormerLabels(planning: Planning, step: LiveStep): LiveStep {
  const effect = step.prediction?.effect;
  if (!effect || step.replacement || !isRollingWorkload(step) || !restoresWhole(planning, step)) return step;
  const [now, former] = [podLabelsOf(step, effect.before), podLabelsOf(step, effect.after)];
  const selectors = planning.source.objects.filter(isService).map((service) => selectorOf(service.content()));
  const lost = selectors
    .filter((selector) => selectsAny(selector, [former]))
    .flatMap((selector) => Object.entries(selector))
    .filter(([key]) => !(key in now));
  return lost.length > 0 ? { ...step, podLabels: Object.fromEntries(lost) as StringMap } : step;
}

/** The prediction needs these adopted objects whole, and one list is quicker than many reads. */
export async function withWholeObjects(planning: Planning, steps: AdoptionStep[]): Promise<AdoptionStep[]> {
  const { client } = planning.target.cluster;
  const wanted = steps.filter(
    (step) =>
      step.firstWrite &&
      ['adoptable', 'owned'].includes(step.state) &&
      !step.whole &&
      (storesAdopted(planning) || isWorkload(step) || isService(step)),
  );
  const found = await readMany(client, wanted, 'whole');
  return steps.map((step) => {
    const live = found.get(step);
    return live && live.metadata.resourceVersion === step.live?.metadata.resourceVersion
      ? { ...step, live, whole: live }
      : step;
  });
}

/** The bare command knows no manifest. It finishes for an object that it has stamped and that Helm has not yet written. */
function isBeingAdopted({ options }: Planning, { firstWrite, state, live: { metadata } }: LiveStep): boolean {
  if (firstWrite || options.route.wholeRelease || state !== 'owned') return firstWrite;
  return (
    metadata.annotations?.[RECORD] !== undefined &&
    !metadata.managedFields?.some(({ manager }) => manager === HELM_FIELD_MANAGER)
  );
}

/** A rollback replaces a workload, which keeps its pods, and anything that `--recreate` has replaced before. */
function mayRecreate({ options, overrides }: Planning, step: LiveStep): boolean {
  const {
    rendered,
    live: { metadata },
  } = step;
  // A chart may have made it immutable.
  const mayBeFrozen = rendered.asFound !== undefined && isConfiguration(step);
  const wasReplaced = () =>
    formerUids(metadata).length > 0 || (rendered.asFound && foundDetails(rendered).uid !== metadata.uid);
  const goesBack =
    options.route.goesBack && (isRollingWorkload(step) || mayBeFrozen || (Boolean(wasReplaced()) && !holdsData(step)));
  return goesBack || overrides.names('recreate', step);
}

function needsPrediction(planning: Planning, step: LiveStep): boolean {
  const { options, overrides, history } = planning;
  if (!options.route.stamps || (options.detail && step.state === 'owned')) return true;
  if (step.state !== 'adoptable' && step.state !== 'owned') return false;
  if (step.firstWrite || overrides.names('recreate', step)) return true;
  if (!seesRelease(planning)) return false;

  // A routine upgrade costs no request for an object that is rendered as before, and that nobody else has written to.
  const isForeign = ({ manager, subresource }: FieldsEntry) =>
    subresource !== 'status' && manager !== HELM_FIELD_MANAGER && manager !== FIELD_MANAGER;
  const stored = currentRevision(history)?.copiesOf(step).at(-1);
  const { metadata } = step.live;
  // After a failed revision, the object may be as either revision has it.
  if (!stored || options.mode.replaces || options.route.goesBack || history?.latest.status === 'failed') return true;
  if (isHeld(metadata) || metadata.managedFields?.some(isForeign)) return true;
  if (isWrittenAlike(stored, step.rendered)) return false;
  return differences(contentOf(step, stored.content()), contentOf(step, step.rendered.content())).length > 0;
}

function needsRecreate({ options }: Planning, prediction: Prediction): boolean {
  return (options.preflight === false || isRejected(prediction)) && immutableFields(prediction).length > 0;
}

/** A webhook that edits the pod template of every update would make a stamp restart the pods, so a dry run comes first. */
async function withStampTried({ options, target }: Planning, step: LiveStep): Promise<LiveStep> {
  const [action] = step.actions.stamp ?? [];
  const write = step.prediction?.effect?.write;
  if (!write || !isWorkload(step)) return step;
  const adopts = action?.type === 'patch' || (!options.route.stamps && step.state === 'adoptable');
  if (!adopts) return step;
  const body = action?.type === 'patch' ? action.patch : { metadata: helmMarks(target.release) };
  const request = { type: 'merge', body, query: { fieldManager: FIELD_MANAGER }, depth: 'whole' } as const;
  const reply =
    options.preflight === false
      ? undefined
      : await dryRun(target.cluster.client, step, request).catch((error: unknown) => {
          // The prediction has already warned of a webhook that cannot be reached.
          if (action || !hasCode(error, 500)) throw error;
          return undefined;
        });
  const isComparable =
    reply && !(reply instanceof ApiError) && reply.metadata.resourceVersion === write.live.metadata.resourceVersion;
  const spec = (isComparable ? reply : write.live).spec;
  const stampChanges = differences({ spec: write.live.spec }, { spec }, write.schema).map(({ path }) =>
    formatPath(path),
  );
  return {
    ...step,
    stampChanges,
    actions: action?.type === 'patch' ? { ...step.actions, stamp: [{ ...action, preserves: { spec } }] } : step.actions,
  };
}

function withPrediction(step: AdoptionStep): AdoptionStep {
  const { findings = [], stale = [] } = step.prediction ?? {};
  const notUpdated = `Helm will not update this custom resource, so these fields keep their live values: ${stale.join(', ')}. \`kubectl adopt upgrade\` applies them`;
  return withFindings(step, ...findings, stale.length > 0 && warning('not-applied', notUpdated, { fields: stale }));
}

/** The flag that may end a refusal. `ways.ts` then tries the whole run with it. */
async function findWayThrough(
  planning: Planning,
  step: LiveStep,
  triedExact: boolean,
): Promise<WayThrough | undefined> {
  const { prediction } = step;
  if (!prediction) return undefined;
  const rejected = isRejected(prediction);
  if (rejected && immutableFields(prediction).length > 0) return step.replacement ? undefined : 'recreate';
  const doubles =
    (step.firstWrite || step.preexisting) && prediction.effect && renamedContainers(prediction.effect).length > 0;
  const trial =
    !triedExact && !planning.options.route.goesBack && (rejected || doubles) && (await tryExact(planning, step));
  return trial && trial.failures.length === 0 && renamedContainers(trial.effect).length === 0 ? 'exact' : undefined;
}

/** The guard makes a stored document differ in its marks, which is no reason to parse megabytes of CRDs. */
function isWrittenAlike(one: Rendered, other: Rendered): boolean {
  if (one.document.text.trim() === other.document.text.trim()) return true;
  const [first, second] = [one, other].map(({ document: { text }, inList }) => {
    const [head, metadata] = [readHead(text), topLevelSections(text)?.get('metadata')];
    const body = metadata && text.slice(metadata.end).trim() + text.slice(0, metadata.start).trim();
    return head && !inList ? [body, contentOf({ ...one, namespace: '' }, head)] : undefined;
  });
  return first !== undefined && isDeepStrictEqual(first, second);
}
