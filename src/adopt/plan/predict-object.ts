import { isDeepStrictEqual } from 'node:util';
import { foundDetails } from '../../helm/releases/as-found.js';
import { currentRevision } from '../../helm/releases/history.js';
import { ApiError, hasCode } from '../../kube/api-error.js';
import { hasAddresses } from '../../objects/apps/addresses.js';
import { differences } from '../../objects/compare/compare.js';
import { immutableFields } from '../../objects/compare/immutable.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { isRejected, type Prediction, type RemedyFlag } from '../../objects/compare/prediction.js';
import { mayBeUnsendable } from '../../objects/compare/sendable.js';
import {
  type FieldsEntry,
  holdsData,
  isConfiguration,
  isCustomResource,
  isSecret,
  keyOf,
} from '../../objects/kubernetes.js';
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
  isStatefulSet,
  isWorkload,
  selectsPods,
} from '../../objects/workloads/workloads.js';
import { isHeld } from '../../plan/hold.js';
import { Failure } from '../../util/errors.js';
import { withFindings } from '../../util/findings.js';
import { orFailure } from '../../util/unread.js';
import { revises } from '../as-found/decision.js';
import { type Facts, seesRelease } from '../facts.js';
import { withRecreate } from '../replace/recreate.js';
import { withClaimsGrown } from '../replace/stateful-set.js';
import { can } from '../route.js';
import { failedSinceDeploy, withDelivery } from './delivery.js';
import { restoresWhole, tryExact, withExact } from './exact.js';
import { withRotationReleased } from './rotation.js';
import {
  type AdoptionStep,
  isAdopted,
  isAdopting,
  isWritten,
  type LiveStep,
  replacementOf,
  stampOf,
  withStamp,
} from './step.js';

/** Predicts what Helm does to one object, under --exact and --recreate where those apply. */
export function predictObject(facts: Facts, step: AdoptionStep, runAdopts = false): AdoptionStep {
  const { options, overrides } = facts;
  if (step.state === 'skipped') return step;
  if (!isPresent(step)) {
    // A post-renderer leaves what is wrong with a new object to Helm, and foresees only what the cluster denies an adoption.
    const leavesToHelm = options.route === 'post-renderer';
    if (!can(options.route, 'see-release') || (leavesToHelm && !runAdopts)) return step;
    const prediction = facts.helmCreates(step);
    const failures = prediction.failures.filter(({ cause }) => !leavesToHelm || cause === 'denied');
    return withPrediction({ ...step, prediction: { ...prediction, failures } });
  }

  const stored = currentRevision(facts.history)?.copiesOf(step).at(-1);
  const isListed = stored?.asFound !== undefined && options.route !== 'rollback';
  const exact =
    overrides.wantsExact(step, isBeingAdopted(facts, step) || (can(options.route, 'follow-helm') && isAdopted(step))) ||
    restoresWhole(facts, step) ||
    (isListed && revises(options) && foundDetails(stored).exact === true);
  // What is stored as found is read whole.
  const mayBeStored =
    isListed || (storesAdopted(facts) && isAdopting(step) && ['adoptable', 'owned'].includes(step.state));
  if (!exact && !mayBeStored && !needsPrediction(facts, step)) return step;

  const merges =
    options.mode.replaces ||
    isWorkload(step) ||
    isService(step) ||
    isCustomResource(step) ||
    (isAdopting(step) && mayLoseByMerge(step));
  const question = {
    effect: Boolean(options.detail || exact || merges || mayBeStored || mayRecreate(facts, step)),
    released: step.released,
    stamps: step.state === 'adoptable' && can(options.route, 'write'),
    onlyIfChanged: !step.firstWrite && !options.detail && !options.mode.replaces,
  };
  const first = { ...step, prediction: facts.helmUpdates(step, question) };
  const plain = withStampTried(facts, withRotationReleased(facts, first, question));
  const isReplaced = (one: LiveStep) =>
    mayRecreate(facts, step) && one.prediction && needsRecreate(facts, one.prediction);
  let predicted = exact && !isReplaced(plain) ? withExact(facts, plain) : plain;
  // To remove an immutable field takes a new object too.
  if (isReplaced(predicted)) predicted = withRecreate(facts, { ...plain, prediction: predicted.prediction }, exact);
  if (['chart', 'manifests'].includes(facts.source.origin)) predicted = withDelivery(facts, predicted);
  const { prediction } = predicted;
  const flag = remedyFlagFor(facts, predicted, exact);
  return withPrediction({ ...withClaimsGrown(facts, predicted), prediction: prediction && { ...prediction, flag } });
}

/** Most ConfigMaps hold no password, and a run that stores nothing need not read those whole. */
function mayLoseByMerge(step: LiveStep): boolean {
  if (step.kind === 'ConfigMap') return mayHoldPassword(step.rendered.document.text);
  return isSecret(step) || holdsData(step) || hasAddresses(step) || selectsPods(step) || isAutoscaler(step);
}

export function storesAdopted({ options: { route, guard = true } }: Facts): boolean {
  return guard && can(route, 'write') && route !== 'rollback';
}

/** The prediction needs these objects whole, and one list is quicker than many reads. */
export function withWholeObjects(facts: Facts, steps: AdoptionStep[]): AdoptionStep[] {
  const wanted = steps.filter(
    (step) =>
      ['adoptable', 'owned'].includes(step.state) &&
      !step.whole &&
      (step.firstWrite ? storesAdopted(facts) || isWorkload(step) || isService(step) : mayStayDrifted(facts, step)),
  );
  const found = wanted.length > 0 ? facts.wholeObjects(wanted) : undefined;
  return steps.map((step) => {
    const live = isWritten(step) ? found?.get(keyOf(step)) : undefined;
    return live && live.metadata.resourceVersion === step.live?.metadata.resourceVersion
      ? { ...step, live, whole: live }
      : step;
  });
}

/** The bare command knows no manifest. It finishes for an object that it has stamped and that Helm has not yet written. */
function isBeingAdopted({ options }: Facts, { firstWrite, state, live: { metadata } }: LiveStep): boolean {
  if (firstWrite || can(options.route, 'see-release') || state !== 'owned') return firstWrite;
  return (
    metadata.annotations?.[RECORD] !== undefined &&
    !metadata.managedFields?.some(({ manager }) => manager === HELM_FIELD_MANAGER)
  );
}

/** A rollback replaces a workload, which keeps its pods, and anything that `--recreate` has replaced before. */
function mayRecreate({ options, overrides }: Facts, step: LiveStep): boolean {
  const {
    rendered,
    live: { metadata },
  } = step;
  // A chart may have made it immutable.
  const mayBeFrozen = rendered.asFound !== undefined && isConfiguration(step);
  const wasReplaced = () =>
    formerUids(metadata).length > 0 || (rendered.asFound && foundDetails(rendered).uid !== metadata.uid);
  const goesBack =
    options.route === 'rollback' &&
    (isRollingWorkload(step) || mayBeFrozen || (Boolean(wasReplaced()) && !holdsData(step)));
  return goesBack || overrides.names('recreate', step);
}

function needsPrediction(facts: Facts, step: LiveStep): boolean {
  const { options, overrides, history } = facts;
  if (!can(options.route, 'write') || (options.detail && step.state === 'owned')) return true;
  if (step.state !== 'adoptable' && step.state !== 'owned') return false;
  if (step.firstWrite || overrides.names('recreate', step)) return true;
  if (!seesRelease(facts)) return false;

  // A routine upgrade costs no request for an object that is rendered as before, and that nobody else has written to.
  const isForeign = ({ manager, subresource }: FieldsEntry) =>
    subresource !== 'status' && manager !== HELM_FIELD_MANAGER && manager !== FIELD_MANAGER;
  const stored = currentRevision(history)?.copiesOf(step).at(-1);
  const { metadata } = step.live;
  // After a failed revision, the object may be as either revision has it.
  if (!stored || options.mode.replaces || options.route === 'rollback' || failedSinceDeploy(history).length > 0)
    return true;
  if (isHeld(metadata) || metadata.managedFields?.some(isForeign) || mayBeUnsendable(step.rendered)) return true;
  // Only its status tells whether a pod is stuck on an earlier template.
  if (isStatefulSet(step) || mayStayDrifted(facts, step)) return true;
  if (isWrittenAlike(stored, step.rendered)) return false;
  return differences(contentOf(step, stored.content()), contentOf(step, step.rendered.content())).length > 0;
}

/** A field that was removed by hand leaves no trace in the metadata, and a client-side Helm does not put it back. */
function mayStayDrifted(facts: Facts, step: AdoptionStep): boolean {
  return (
    isCustomResource(step) && step.state === 'owned' && seesRelease(facts) && facts.options.mode.actual() === 'client'
  );
}

function needsRecreate({ options }: Facts, prediction: Prediction): boolean {
  return (options.preflight === false || isRejected(prediction)) && immutableFields(prediction).length > 0;
}

/** A webhook that edits the pod template of every update would make a stamp restart the pods, so a dry run comes first. */
function withStampTried({ options, release, dryRun }: Facts, step: LiveStep): LiveStep {
  const [stamp, { prediction }] = [stampOf(step), step];
  const adopts = stamp || (!can(options.route, 'write') && step.state === 'adoptable');
  if (!prediction?.effect || !isWorkload(step) || !adopts) return step;
  const { live, schema } = prediction.effect.write;
  const body = stamp?.patch ?? { metadata: helmMarks(release) };
  const request = { type: 'merge', body, query: { fieldManager: FIELD_MANAGER }, depth: 'whole' } as const;
  const answer = orFailure(() => ({ reply: options.preflight === false ? undefined : dryRun(step, request) }));
  // The prediction has already warned of a webhook that cannot be reached.
  if (answer instanceof Failure && (stamp || !hasCode(answer, 500))) throw answer;
  const reply = 'reply' in answer ? answer.reply : undefined;
  const isComparable =
    reply && !(reply instanceof ApiError) && reply.metadata.resourceVersion === live.metadata.resourceVersion;
  const { spec } = isComparable ? reply : live;
  const stampChanges = differences({ spec: live.spec }, { spec }, schema).map(({ path }) => formatPath(path));
  return withStamp(
    { ...step, prediction: { ...prediction, stampChanges } },
    stamp && { ...stamp, preserves: { spec } },
  );
}

function withPrediction(step: AdoptionStep): AdoptionStep {
  return withFindings(step, ...(step.prediction?.findings ?? []));
}

/** The flag that may end a refusal. `trials.ts` then tries the whole run with it. */
function remedyFlagFor(facts: Facts, step: LiveStep, triedExact: boolean): RemedyFlag | undefined {
  const { prediction } = step;
  if (!prediction) return undefined;
  const rejected = isRejected(prediction);
  if (rejected && immutableFields(prediction).length > 0) return replacementOf(step) ? undefined : 'recreate';
  const doubles =
    (step.firstWrite || step.preexisting) && prediction.effect && renamedContainers(prediction.effect).length > 0;
  const trial = !triedExact && facts.options.route !== 'rollback' && (rejected || doubles) && tryExact(facts, step);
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
