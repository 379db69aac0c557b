/** Predicts a replacement. `plan.ts` plans its writes. */

import { differences } from '../../objects/compare/compare.js';
import {
  creatable,
  hasNodePorts,
  immutableFields,
  SAYS_IMMUTABLE,
  withImmutables,
} from '../../objects/compare/immutable.js';
import { merge } from '../../objects/compare/merge.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { type HelmFailure, mergeRules, sayFailure } from '../../objects/compare/prediction.js';
import { isServerDefault } from '../../objects/defaults.js';
import { groupOf, isConfiguration, isCustomResource, locatedOf, nameOf, RBAC_GROUP } from '../../objects/kubernetes.js';
import { RECREATED } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { metadataOf, workloadSpec } from '../../objects/typed.js';
import { renamedContainers } from '../../objects/workloads/containers.js';
import { withLabels, withPodLabels } from '../../objects/workloads/labels.js';
import { claimTemplatesOf } from '../../objects/workloads/set-claims.js';
import {
  allContainers,
  isJob,
  isRollingWorkload,
  isService,
  isWorkload,
  podLabelsOf,
  podSelectorsOf,
  podSpecOf,
  podTemplateOf,
  runsOnce,
  selectorKeys,
  selects,
  selectsPods,
} from '../../objects/workloads/workloads.js';
import { notice, withFindings } from '../../util/findings.js';
import { asMap, type JsonMap, overlay, without } from '../../util/json.js';
import { some } from '../../util/text.js';
import { all } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { exactContentOf, exactDrops } from '../plan/exact.js';
import { type LiveStep, stampedMetadata, stampOf } from '../plan/step.js';
import { creationFailures } from './creatable.js';
import { successorOf, uidsAfter } from './swap.js';

/** What the server would refuse in a new object with this content. */
function tryCreate(facts: Facts, step: LiveStep, content: JsonMap): HelmFailure[] {
  const body = successorOf(locatedOf(step), content, stampedMetadata(step));
  return creationFailures(facts, step, body, step.prediction?.effect?.before ?? {});
}

/**
 * The new object keeps the live-only fields, as after any adoption, unless merging them does harm or is invalid: then it is
 * as --exact would make it.
 */
export function withRecreate(facts: Facts, step: LiveStep, exact: boolean): LiveStep {
  const { prediction } = step;
  if (!prediction?.effect) return step;
  const { write, before } = prediction.effect;
  const desired = contentOf(step, write.desired);
  const base = isRollingWorkload(step)
    ? withNewSelector(facts, step, before, desired)
    : withAddress(step, before, desired);

  const attempt = (content: JsonMap) => {
    const after = creatable(step, content);
    const changes = differences(before, after, write.schema).filter(
      (change) => change.after !== undefined || !isServerDefault(step, before, change.path),
    );
    return { effect: { write, before, after, changes }, failures: tryCreate(facts, step, after) };
  };
  const previous = write.method === 'replace' ? base : write.previous && contentOf(step, write.previous);
  const rules = { ...mergeRules(write), offline: { builtIn: !isCustomResource(step) } };
  // A Job runs once, so nothing of the old one is worth keeping.
  const merged = attempt(runsOnce(step) ? desired : merge(base, desired, previous, rules));
  const isSound = merged.failures.length === 0 && renamedContainers(merged.effect).length === 0;
  const drops = !runsOnce(step) && (exact || !isSound);
  const live = { ...base, metadata: write.live.metadata };
  const { effect, failures } = drops ? attempt(exactContentOf(facts, step, { ...write, live })) : merged;

  const dropped = differences(merged.effect.after, effect.after, write.schema)
    .filter(({ path, after }) => after === undefined && !isServerDefault(step, merged.effect.after, path))
    .map(({ path }) => formatPath(path));
  const goesBack = facts.options.route === 'rollback';
  const interim = interimOf(facts, step, base, effect.after);
  const [ofChart = [], ofInterim = [], ofOriginal = []] = all(
    // We drop the addresses that a new Service cannot have, and Helm will not.
    () =>
      isService(step) && !goesBack && failures.length === 0
        ? creationFailures(facts, step, write.desired, before)
        : undefined,
    () => (interim && failures.length === 0 ? tryCreate(facts, step, interim) : undefined),
    () => (goesBack || runsOnce(step) ? undefined : tryCreate(facts, step, before)),
  );
  const { finalizers = [] } = metadataOf(before);
  const denials = ofInterim.map((failure): HelmFailure => ({ cause: 'denied', detail: sayUncreatable(step, failure) }));
  const replaced: LiveStep = {
    ...step,
    prediction: {
      stampChanges: prediction.stampChanges,
      effect,
      failures: [...failures, ...ofChart, ...denials, ...prediction.failures.filter(outlastsReplacement)],
      findings: [],
    },
    treatment: {
      type: 'replace',
      stamp: stampOf(step),
      interim,
      irreversible: denials.length === 0 && failures.length === 0 ? ofOriginal.map(sayFailure)[0] : undefined,
      merged: drops ? merged.effect.after : undefined,
      // Helm creates such an object, and `verify` must still know it for the old one's successor.
      renderEdit: interim ? undefined : { metadata: { annotations: { [RECREATED]: uidsAfter(step.live.metadata) } } },
    },
  };
  return withFindings(
    replaced,
    notice(
      'as-asked',
      `is replaced, and gets a new uid, to change ${some(immutableFields(prediction))}; ${costOf(step)}`,
    ),
    finalizers.length > 0 &&
      notice(
        'as-asked',
        `its deletion waits for the finalizer ${some(finalizers)}, and it cannot be created again before that is done`,
        { finalizers },
      ),
    dropped.length > 0 &&
      !goesBack &&
      (exact
        ? exactDrops(dropped)
        : notice(
            'as-asked',
            `its live fields cannot be merged with the chart's, so it is recreated without: ${some(dropped, 10)}`,
            { fields: dropped },
          )),
  );
}

/** A headless Service can have no node port, so it gets an address unless the chart says otherwise. */
function withAddress(ref: ObjectRef, before: JsonMap, desired: JsonMap): JsonMap {
  const spec = asMap(before.spec);
  const needsOne = isService(ref) && spec.clusterIP === 'None' && hasNodePorts(asMap(desired.spec));
  return needsOne ? { ...before, spec: without(spec, ['clusterIP', 'clusterIPs']) } : before;
}

export function sayUncreatable(ref: ObjectRef, failure: HelmFailure): string {
  return `once ${nameOf(ref)} is deleted, it could not be created again with the version that runs now: ${sayFailure(failure)}`;
}

/** A dry run of the new object shows what is wrong with its fields, but not what is wrong with Helm's own request. */
function outlastsReplacement(failure: HelmFailure): boolean {
  return failure.cause !== 'rejected' || (failure.fields.length === 0 && !SAYS_IMMUTABLE.test(failure.detail));
}

function costOf(ref: ObjectRef): string {
  if (isRollingWorkload(ref)) return 'its pods stay, and then roll';
  if (isJob(ref)) return 'its pods and their logs are deleted, and it runs again';
  if (isWorkload(ref)) return 'its pods end, and Helm creates it anew after its hooks';
  if (isService(ref)) return 'it is missing for a moment, and its address and load balancer may change';
  if (groupOf(ref.apiVersion) === RBAC_GROUP) return "its subjects lose the old role before Helm's hooks run";
  if (isCustomResource(ref)) return 'its controller sees a deletion, and may delete what the object stands for';
  return isConfiguration(ref)
    ? 'it is missing for a moment, and running pods keep the old content until they are replaced'
    : 'it is missing for a moment';
}

/** The old workload under the chart's selector, with each label by which the chart's objects select its pods. */
function withNewSelector(
  { source, release, options }: Facts,
  step: LiveStep,
  before: JsonMap,
  desired: JsonMap,
): JsonMap {
  const labels = podLabelsOf(step, desired);
  const { selector } = workloadSpec(desired);
  const others = source.objects
    .filter(
      (object) => selectsPods(object) && !object.hook && (object.namespace ?? release.namespace) === step.namespace,
    )
    .flatMap((object) => podSelectorsOf(object, object.content()))
    .filter((other) => selects(other, labels));
  const needed = [selector, ...others].flatMap(selectorKeys).map((key) => [key, labels[key] ?? null]);
  // On the way back, the labels that a replacement has added go at once. Helm's write would roll the pods to remove them.
  const previous = podLabelsOf(step, step.prediction?.effect?.write.previous);
  const added =
    options.route === 'rollback' ? [...selectorKeys(workloadSpec(before).selector), ...Object.keys(previous)] : [];
  const gone = added.filter((key) => !(key in labels)).map((key) => [key, null]);
  const template = withPodLabels(
    podTemplateOf(step, before),
    withLabels(podLabelsOf(step, before), Object.fromEntries([...gone, ...needed])),
  );
  return { ...before, spec: { ...asMap(before.spec), selector, template } };
}

/** The old version with the new immutable fields, as far as such a thing exists. Helm's write then brings the new version. */
function interimOf(facts: Facts, step: LiveStep, old: JsonMap, wanted: JsonMap): JsonMap | undefined {
  if (isRollingWorkload(step)) return withVolumesOfLostTemplates(step, withImmutables(old, wanted), old, wanted);
  if (isWorkload(step)) return undefined;
  const { selector, ports } = asMap(old.spec);
  const interim = isService(step)
    ? { ...wanted, spec: { ...asMap(wanted.spec), selector, ports } }
    : isConfiguration(step) && { ...without(old, ['immutable']), type: wanted.type };
  return interim && tryCreate(facts, step, interim).length === 0 ? interim : wanted;
}

/** A mount needs its volume. Where that came from a claim template which goes, the chart's own volume takes its place. */
function withVolumesOfLostTemplates(ref: ObjectRef, interim: JsonMap, old: JsonMap, wanted: JsonMap): JsonMap {
  const [pod, next] = [podSpecOf(ref, interim), podSpecOf(ref, wanted)];
  const has = (name?: string) => [...claimTemplatesOf(wanted), ...(pod.volumes ?? [])].some((one) => one.name === name);
  const lost = claimTemplatesOf(old).filter(({ name }) => !has(name));
  if (lost.length === 0) return interim;
  const mounts = [...(next.containers ?? []), ...(next.initContainers ?? [])].flatMap((one) => one.volumeMounts ?? []);
  for (const container of allContainers(pod))
    container.volumeMounts &&= container.volumeMounts.flatMap((mount) => {
      if (!lost.some(({ name }) => name === mount.name)) return [mount];
      const successor = mounts.find(({ mountPath }) => mountPath === mount.mountPath);
      const volume = next.volumes?.find(({ name }) => name === successor?.name);
      if (volume && !has(volume.name)) pod.volumes = [...(pod.volumes ?? []), volume];
      return successor ?? [];
    });
  return overlay(interim, { spec: { template: { spec: pod } } });
}
